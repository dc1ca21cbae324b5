// How to find a repository's tmux server without starting a process.
import { lstatSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { OmsError } from "../base/errors.ts";
import { readIfPresent } from "../base/files.ts";
import type { Repository } from "../workspace/repository.ts";

/** Short and the same from every shell: a socket's path holds 107 bytes, and TMPDIR and TMUX_TMPDIR vary. */
export function socketPath({ id }: Repository): string {
  return `/tmp/oms-${process.getuid?.()}/${id}`;
}

export function makeSocketFolder(repository: Repository): void {
  const folder = dirname(socketPath(repository));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return;
  throw new OmsError(`${folder} is not a folder that only you can use.`, "Remove it, then run oms again.");
}

export function serverPidFile({ home }: Repository): string {
  return join(home, "tmux.pid");
}

export function isSessionLive(repository: Repository): boolean {
  try {
    const pid = readIfPresent(serverPidFile(repository));
    return pid !== null && (readIfPresent(`/proc/${pid}/cmdline`)?.includes(socketPath(repository)) ?? false);
  } catch {
    return false;
  }
}
