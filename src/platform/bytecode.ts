// Compiling a bundle takes longer than running it, and Node 20 has no cache of its own for that.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";

/** Runs a CommonJS bundle. V8 compiles it as usual when `cachedData` is missing, or from another version or other options. */
export function runBundle<Exports>(
  path: string,
  load: NodeJS.Require,
  cachedData?: Buffer,
): { exports: Exports; script: Script } {
  const script = new Script(`(function (module, require, __filename) {${readFileSync(path, "utf8")}\n})`, {
    filename: path,
    cachedData,
  });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, load, path);
  return { exports: module.exports, script };
}

/** Runs a bundle from the bytecode that the build saved beside it. */
export function runSaved<Exports>(path: string, load: NodeJS.Require): Exports {
  return runBundle<Exports>(path, load, readFileSync(`${path}.bytecode`)).exports;
}
