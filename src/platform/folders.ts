// File operations on folders that untrusted code has written: none of them follows a link.
import {
  type Dirent,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { codeOf, OmsError } from "./errors.ts";
import { ancestors } from "./files.ts";
import { statFields } from "./proc.ts";

/** Also removes read-only folders, which Go's module cache and overlayfs leave. */
export async function removeFolder(folder: string): Promise<void> {
  if (statsOf(folder)?.isFile()) return rmSync(folder, { force: true });
  const remove = (): Promise<{ failed: boolean }> => execa("rm", ["-rf", "--", folder], { reject: false });
  if (!(await remove()).failed) return;
  await execa("chmod", ["-R", "u+rwX", folder], { reject: false });
  await remove();
}

/** Whether a name starts with the id of a process that has gone. */
export function isLeftOver(name: string): boolean {
  try {
    const pid = Number.parseInt(name, 10);
    process.kill(pid, 0);
    // A process that has ended still takes signals until it is reaped, which a container may never do.
    return statFields(pid)[0] === "Z";
  } catch (error) {
    return codeOf(error) !== "EPERM";
  }
}

export async function copyPath(source: string, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  const clone = process.platform === "linux" ? ["--reflink=auto"] : [];
  const result = await execa("cp", ["-a", ...clone, source, target], { reject: false });
  if (result.failed) throw new OmsError(`Cannot copy ${source}: ${result.stderr}`, "Free some disk space, then retry.");
}

/** Of the link itself, for a link. Undefined for what is missing or out of reach. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Whether every folder on the way to `path` is a real one or is absent, so that writing there stays under `root`. */
export function isDirectPath(root: string, path: string): boolean {
  return ancestors(path).every((folder) => statsOf(join(root, folder))?.isDirectory() ?? true);
}

/** Makes `path` a real folder, removing any link or file in the way. */
export function forceFolder(root: string, path: string): void {
  for (const folder of [...ancestors(path), path].map((part) => join(root, part))) {
    if (statsOf(folder)?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
}

/** Null for a link, a pipe, a missing file or one past `maxBytes`. */
export function readPlainFile(path: string, maxBytes = 64 * 1024 * 1024): string | null {
  const stats = statsOf(path);
  return stats?.isFile() && stats.mode & 0o400 && stats.size <= maxBytes ? readFileSync(path, "utf8") : null;
}

/** Tells whether a file has been read since this call. Where access times are not kept, the answer is always yes. */
export function watchReads(path: string): () => boolean {
  const forget = (): void => utimesSync(path, 0, statsOf(path)?.mtime ?? new Date());
  forget();
  readFileSync(path);
  if (statsOf(path)?.atimeMs === 0) return () => true;
  forget();
  // A reader can put the access time back, but not without moving the time of change.
  const changedMs = statsOf(path)?.ctimeMs;
  return () => statsOf(path)?.atimeMs !== 0 || statsOf(path)?.ctimeMs !== changedMs;
}

/** Tells whether this same folder is still there. It is held open, so that a new one cannot get its inode. */
export function holdFolder(path: string): () => boolean {
  const { ino } = fstatSync(openSync(path, "r"));
  return () => statsOf(path)?.ino === ino;
}

/** Paths under `root`, relative to it. A folder that `enter` refuses is listed, and its content is not. */
export function walk(root: string, enter: (path: string) => boolean, from = ""): string[] {
  return entriesOf(join(root, from)).flatMap((entry) => {
    const path = from ? `${from}/${entry.name}` : entry.name;
    return entry.isDirectory() && enter(path) ? walk(root, enter, path) : [path];
  });
}

/** Empty for a folder that is missing or unreadable. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
