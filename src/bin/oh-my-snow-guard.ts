export { runHook } from "../plugin/hooks/entry.ts";
export { warmUp } from "../plugin/hooks/warm-up.ts";
