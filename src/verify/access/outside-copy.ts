// A sandbox gets a copy of a folder outside the repository, so that it can neither change it nor read its credentials.
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256 } from "../../platform/digest.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { statsOf, walk } from "../../platform/folders.ts";

export const MAX_MIB = 1024;
const PRIVATE = /^\.(git|oms|env(\..*)?|envrc|npmrc|netrc|pypirc|claude|codex)$/;

/** Cargo's output, like any cache that carries this tag, can be made again. */
function isCopied(path: string): boolean {
  return !PRIVATE.test(basename(path)) && !existsSync(join(path, "CACHEDIR.TAG"));
}

/** Of the names, sizes and times of its files. Null when they hold more than the limit. */
export function digestOf(source: string): string | null {
  const files = ["", ...walk(source, (path) => isCopied(join(source, path)))]
    .map((path) => ({ path, stats: statsOf(join(source, path)) }))
    .filter(({ path, stats }) => !stats?.isDirectory() && !PRIVATE.test(basename(path)));
  if (files.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0) > MAX_MIB * 1024 * 1024) return null;
  return sha256(files.map(({ path, stats }) => `${path}\0${stats?.size}\0${stats?.mtimeMs}`).join("\0"));
}

export function copyOutside(source: string, target: string): void {
  const isPlain = (stats = statsOf(source)): boolean => !stats?.isSocket() && !stats?.isFIFO();
  mkdirSync(dirname(target), { recursive: true });
  cpSync(source, target, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    filter: (path) => path === source || (isCopied(path) && isPlain(statsOf(path))),
  });
}

/** Makes `target` a copy, unless it is one of these very files. Several workers share it. `drafts` is an empty folder. */
export function refreshCopy(
  { source, digest }: { source: string; digest: string },
  target: string,
  drafts: string,
): void {
  const stamp = `${target}.oms-digest`;
  const isFresh = (): boolean => readIfPresent(stamp) === digest && existsSync(target);
  if (isFresh()) return;
  copyOutside(source, join(drafts, "copy"));
  if (isFresh()) return;
  rmSync(target, { recursive: true, force: true });
  mkdirSync(dirname(target), { recursive: true });
  renameSync(join(drafts, "copy"), target);
  writeAtomic(stamp, digest);
}
