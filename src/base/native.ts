import { createRequire } from "node:module";
import { messageOf, OmsError } from "./errors.ts";

/** Loads a native module and exercises it with `probe`, since some only fail on first use. */
export function loadNative<Module>(name: string, probe: (module: Module) => void = () => {}): Module {
  try {
    const module: Module = createRequire(import.meta.url)(name);
    probe(module);
    return module;
  } catch (error) {
    throw new OmsError(
      `The native module ${name} is not built for this Node (${process.version}): ${messageOf(error).split("\n")[0]}`,
      "Install a compiler (sudo apt-get install build-essential python3), then run: " +
        "npm rebuild --global --allow-scripts=better-sqlite3,node-pty oh-my-super-agent better-sqlite3 node-pty",
      { cause: error },
    );
  }
}
