import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { codeOf } from "./errors.ts";

/** Readers see the old content or the new, never a part, and the new survives a power cut. */
export function writeAtomic(path: string, content: string | Uint8Array, mode = 0o600): void {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true });
  const draft = join(folder, `.${basename(path)}.${process.pid}.tmp`);
  try {
    writeFileSync(draft, content, { mode });
    syncToDisk(draft, "r+");
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  // Windows cannot open a folder to sync it.
  if (process.platform !== "win32") syncToDisk(folder, "r");
}

function syncToDisk(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return null;
    throw error;
  }
}

/** Windows PowerShell and Notepad write UTF-16. The byte order mark is dropped, and invalid bytes throw. */
export function readUnicode(path: string): string {
  const bytes = readFileSync(path);
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Whether links take `path` out of `folder`. A repository's link must not make OMS read a file of the operator's. */
export function leadsOutside(folder: string, path: string): boolean {
  return existsSync(path) && !isInside(realpathSync(path), realpathSync(folder));
}

/** `path`, and each folder above it. */
export function upFrom(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...upFrom(dirname(path))];
}

/** The folders on the way to a relative path, outermost first. */
export function ancestors(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) folders.push(path.slice(0, end));
  return folders;
}
