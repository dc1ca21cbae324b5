// How to find a repository's tmux server without starting a process.
import { join } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { PRIVATE_TEMP } from "../platform/private-temp.ts";
import type { Repository } from "../workspace/repository.ts";

export function socketPath({ id }: Repository): string {
  return join(PRIVATE_TEMP, id);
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
