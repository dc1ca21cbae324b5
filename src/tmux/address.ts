// How to find a repository's tmux server without starting a process.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { PRIVATE_TEMP, privateTempFolder } from "../platform/private-temp.ts";
import { procFile } from "../platform/proc.ts";
import { waitFor } from "../platform/watch.ts";
import type { Repository } from "../workspace/repository.ts";

export function socketPath({ id }: Repository): string {
  return join(PRIVATE_TEMP, id);
}

export function serverPidFile({ home }: Repository): string {
  return join(home, "tmux.pid");
}

export function isSessionLive(repository: Repository): boolean {
  const pid = Number(readIfPresent(serverPidFile(repository)));
  return procFile(pid, "cmdline").includes(socketPath(repository));
}

/** A server outlives the cleaning of /tmp, but cannot be reached. On this signal it makes its socket again. */
export async function restoreSocket(repository: Repository): Promise<void> {
  const hasSocket = (): boolean => existsSync(socketPath(repository));
  if (hasSocket() || !isSessionLive(repository)) return;
  privateTempFolder();
  process.kill(Number(readIfPresent(serverPidFile(repository))), "SIGUSR1");
  await waitFor(hasSocket, { timeoutMs: 5000, everyMs: 20 });
}
