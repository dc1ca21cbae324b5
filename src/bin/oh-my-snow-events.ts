export { handleHook } from "../plugin/hooks/handler.ts";
