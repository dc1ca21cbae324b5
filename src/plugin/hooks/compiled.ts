// Compiling the shell parser takes longer than all else that the guard does, so V8's bytecode is kept between runs.
import { existsSync, readFileSync, statSync } from "node:fs";
import { runBundle } from "../../platform/bytecode.ts";
import { writeAtomic } from "../../platform/files.ts";
import { privatePath } from "../places.ts";

export interface Compiled<Exports> {
  exports: Exports;
  /** Saves the bytecode, unless it came from the cache. Only what has run is compiled, hence `warmUp`. */
  keep(warmUp: () => void): void;
}

/** Loads a CommonJS bundle. */
export function loadCompiled<Exports>(path: string, load: NodeJS.Require): Compiled<Exports> {
  const cachePath = privatePath("bytecode", `${process.version}-${process.arch}`);
  // V8 itself compares only the length of the source.
  const { size, ctimeMs } = statSync(path);
  const stamp = Buffer.from(`${path} ${size} ${ctimeMs}\n`);
  const saved = existsSync(cachePath) ? readFileSync(cachePath) : undefined;
  const cachedData = saved?.subarray(0, stamp.length).equals(stamp) ? saved.subarray(stamp.length) : undefined;
  const { exports, script } = runBundle<Exports>(path, load, cachedData);
  return {
    exports,
    keep(warmUp) {
      if (cachedData && !script.cachedDataRejected) return;
      try {
        warmUp();
        writeAtomic(cachePath, Buffer.concat([stamp, script.createCachedData()]));
      } catch {
        // The hook has already answered. With no cache, the next is only slower.
      }
    },
  };
}
