// A sandbox gets a copy of a folder outside the repository, so that it can neither change it nor read its ignored files.
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { sha256 } from "../../platform/digest.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { isDirectPath, statsOf } from "../../platform/folders.ts";
import { Git } from "../../workspace/git.ts";
import { gitDirOf, realPathOf } from "../../workspace/repository.ts";

export const MAX_MIB = 1024;

export interface Listing {
  /** The folder or file, with its links resolved. */
  source: string;
  /** What is copied, from `source`. For a single file it is one empty name. */
  files: string[];
  /** Of the names, sizes and times of the files. */
  digest: string;
}

/** Null when the files hold more than the limit. `git` serves to read ignore rules in a folder that has no repository. */
export async function listFiles(source: string, git: Git): Promise<Listing | null> {
  const names = statsOf(source)?.isDirectory() ? await unignoredIn(source, git) : [""];
  const found = names.flatMap((path) => {
    const stats = isDirectPath(source, path) ? statsOf(join(source, path)) : undefined;
    return stats?.isFile() || stats?.isSymbolicLink() ? [{ path, stats }] : [];
  });
  if (found.reduce((sum, { stats }) => sum + stats.size, 0) > MAX_MIB * 1024 * 1024) return null;
  const digest = sha256(found.map(({ path, stats }) => `${path}\0${stats.size}\0${stats.mtimeMs}`).join("\0"));
  return { source, files: found.map(({ path }) => path), digest };
}

async function unignoredIn(folder: string, spare: Git): Promise<string[]> {
  // A folder above it may hold the rules, in a repository or not. Those of HOME are about dotfiles, and not projects.
  const isTop = (root: string): boolean =>
    gitDirOf(root) !== null || [homedir(), tmpdir(), "/"].map(realPathOf).includes(dirname(root));
  let root = folder;
  while (!isTop(root)) root = dirname(root);
  const gitDir = gitDirOf(root);
  const inner = relative(root, folder);
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", `:(literal)${inner || "."}`];
  const fromRoot = gitDir
    ? await new Git(gitDir).list(list, { workTree: root })
    : await spare.list(list, { workTree: root, indexFile: join(tmpdir(), `oms-index-${randomUUID()}`) });
  const listed = fromRoot.map((path) => relative(inner, path));
  const files: string[] = [];
  for (const path of new Set(listed)) {
    // Git lists a submodule or a nested repository as one entry, and that has ignore rules of its own.
    const isNested = path !== "" && statsOf(join(folder, path))?.isDirectory() && gitDirOf(join(folder, path));
    if (!isNested) files.push(path);
    else for (const nested of await unignoredIn(join(folder, path), spare)) files.push(join(path, nested));
  }
  return files;
}

export function copyOutside({ source, files }: Listing, target: string): void {
  mkdirSync(files[0] === "" ? dirname(target) : target, { recursive: true });
  for (const path of files)
    cpSync(join(source, path), join(target, path), { verbatimSymlinks: true, preserveTimestamps: true });
}

/** Makes `target` a copy, unless it is one of these very files. Several workers share it. `drafts` is an empty folder. */
export function refreshCopy(listing: Listing, target: string, drafts: string): void {
  const stamp = `${target}.oms-digest`;
  const isFresh = (): boolean => readIfPresent(stamp) === listing.digest && existsSync(target);
  if (isFresh()) return;
  copyOutside(listing, join(drafts, "copy"));
  if (isFresh()) return;
  rmSync(target, { recursive: true, force: true });
  mkdirSync(dirname(target), { recursive: true });
  renameSync(join(drafts, "copy"), target);
  writeAtomic(stamp, listing.digest);
}
