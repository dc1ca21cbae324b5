// What the host runs for every hook. It is bundled as CommonJS, and loads the journal's code only on demand.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadCompiled } from "../plugin/hooks/compiled.ts";

const guard = loadCompiled<typeof import("./oh-my-snow-guard.ts")>(join(__dirname, "oh-my-snow-guard.cjs"), require);

const loadHandler = async (): Promise<typeof import("./oh-my-snow-events.ts").handleHook> =>
  (await import(pathToFileURL(join(__dirname, "oh-my-snow-events.js")).href)).handleHook;

void guard.exports.runHook(process.argv.slice(2), loadHandler).then(({ code, active }) => {
  process.exitCode = code;
  if (active) guard.keep(guard.exports.warmUp);
});
