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
  return sha256([process.env.OMS_IMAGE ?? "", ...[...roots].flatMap(stampsUnder)].join("\0"));
}

/** Stamps what `root` holds, and each further level for as long as the whole of it fits. */
function stampsUnder(root: string): string[] {
  const stamps: string[] = [];
  for (let level = [root]; level.length > 0; ) {
    const stats = level.map(statsBehindLinks);
    const room = stamps.length === 0 ? Number.POSITIVE_INFINITY : MAX_FILES_PER_FOLDER - stamps.length - level.length;
    const next = contentsOf(
      level.filter((_, index) => stats[index]?.isDirectory()),
      room,
    );
    stamps.push(...level.map((path, index) => stampOf(path, stats[index])));
    level = next ?? [];
  }
  return stamps;
}

/** A folder is known by when it was made, since its other times move for every lock file and cache inside it. */
function stampOf(path: string, stats: Stats | undefined): string {
  // In CI each job has a new machine, on which the same files have other inodes and times. The image's name stands for those.
  if (process.env.OMS_IMAGE) return `${path} ${stats?.isDirectory() || stats?.size}`;
  return `${path} ${stats?.ino} ${stats?.isDirectory() ? stats.birthtimeMs : `${stats?.size} ${stats?.mtimeMs}`}`;
}

/** Null when the folders hold more than `room` entries. */
function contentsOf(folders: readonly string[], room: number): string[] | null {
  const paths: string[] = [];
  for (const folder of folders) {
    for (const { name } of lastingEntries(folder)) paths.push(`${folder}/${name}`);
    if (paths.length > room) return null;
  }
  return paths;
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
