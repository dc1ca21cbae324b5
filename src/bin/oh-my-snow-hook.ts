// Bundled as CommonJS, which Node starts faster, and apart from all that needs the journal.
import { pathToFileURL } from "node:url";
import { runHook } from "../plugin/hooks/entry.ts";

const loadHandler = async (): Promise<typeof import("./oh-my-snow-events.ts").handleHook> =>
  (await import(new URL("oh-my-snow-events.js", pathToFileURL(__filename)).href)).handleHook;

void runHook(process.argv.slice(2), loadHandler).then((code) => {
  process.exitCode = code;
});
