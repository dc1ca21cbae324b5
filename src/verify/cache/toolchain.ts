// Identifies the toolchains by the files that a sandbox can read of them. Shims and version managers choose by
// files and variables that are among those, so no program has to be started to see what one resolves to.
import { type Dirent, realpathSync, type Stats, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import layout from "../../../config/verify/installations.json" with { type: "json" };
import { sha256 } from "../../platform/digest.ts";
import { entriesOf } from "../../platform/folders.ts";

/** A toolchain may have 100,000 files. Installing or upgrading a package always shows in the levels nearest the top. */
const MAX_FILES_PER_FOLDER = 300;

/** Changes when a program on `path`, a readable installation, or a package of either is added, removed or replaced. */
export function toolchainDigest(path: string, readPaths: readonly string[]): string {
  const programs = path.split(delimiter).filter(isAbsolute).flatMap(resolved);
  const prefixes = new Set([...programs, ...readPaths].map(dirname));
  const installations = [...prefixes].flatMap((prefix) => [prefix, ...expand(prefix, layout.versions)]);
  const packages = [...installations, ...expand("/", layout.system)].flatMap((prefix) =>
    expand(prefix, layout.packages),
  );
  const roots = new Set([...programs, ...readPaths, ...packages, ...layout.systemFiles].flatMap(resolved));
  return sha256([...roots].flatMap(stampsUnder).join("\0"));
}

/** Goes down one whole level at a time, until it has seen enough files. */
function stampsUnder(root: string): string[] {
  const stamps: string[] = [];
  for (let level = [root]; level.length > 0; ) {
    const isLast = stamps.length > 0 && stamps.length + level.length > MAX_FILES_PER_FOLDER;
    level = level.flatMap((path) => {
      const stats = statsBehindLinks(path);
      // The time of a folder also moves for a lock file or a cache, so its content is used where possible.
      const opens = stats?.isDirectory() && !isLast;
      stamps.push(opens ? path : `${path} ${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`);
      return opens ? lastingEntries(path).map(({ name }) => join(path, name)) : [];
    });
  }
  return stamps;
}

function lastingEntries(folder: string): Dirent[] {
  return entriesOf(folder).filter(({ name }) => !name.startsWith(".") && name !== "__pycache__");
}

function expand(prefix: string, patterns: readonly string[]): string[] {
  const step = (folders: string[], part: string): string[] => {
    if (!part.includes("*")) return folders.map((folder) => join(folder, part));
    const matches = picomatch(part);
    return folders.flatMap((folder) =>
      entriesOf(folder).flatMap(({ name }) => (matches(name) ? join(folder, name) : [])),
    );
  };
  return patterns.flatMap((pattern) => pattern.split("/").reduce(step, [prefix]));
}

function resolved(path: string): string[] {
  return statsBehindLinks(path) ? [realpathSync.native(path)] : [];
}

function statsBehindLinks(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
