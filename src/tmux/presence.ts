// Whether a person can see a process's terminal. OMS's own tmux counts any client as attached, even one that runs in a
// pane of the operator's tmux or screen which nobody is attached to.
import { readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { attempt } from "../platform/errors.ts";
import { procFile, statFields } from "../platform/proc.ts";

const LOOK_EVERY_MS = 1000;
const QUERY = { reject: false, stdin: "ignore", timeout: 5000 } as const;
/** The flag of a listening socket in /proc/net/unix. */
const LISTENING = "00010000";

const parentOf = (pid: number): number => Number(statFields(pid)[1]);
const terminalOf = (pid: number): number => Number(statFields(pid)[4]);

/** True wherever OMS cannot tell, such as in a plain terminal or beyond an SSH connection. */
export async function isWatched(pid: number, visited: readonly number[] = []): Promise<boolean> {
  // Sessions that only show each other have no person in front of them.
  if (visited.includes(pid)) return false;
  if (!terminalOf(pid)) return true;
  // The first ancestor on another terminal made this one. TMUX would not do: people unset it in order to nest.
  let leader = pid;
  while (terminalOf(parentOf(leader)) === terminalOf(pid)) leader = parentOf(leader);
  const owner = parentOf(leader);
  const name = procFile(owner, "comm").trim();
  if (/^screen/i.test(name)) return !(await isScreenDetached(owner));
  const clients = name.startsWith("tmux") ? await clientsShowing(owner, leader) : null;
  if (!clients) return true;
  const watched = await Promise.all(clients.map((client) => isWatched(client, [...visited, pid])));
  return watched.includes(true);
}

/** Resolves true once `isWatched` gives `wanted` for this process, and false if `signal` aborts first. */
export async function untilWatched(wanted: boolean, signal?: AbortSignal): Promise<boolean> {
  while (!signal?.aborted) {
    if ((await isWatched(process.pid)) === wanted) return true;
    await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  return false;
}

/** The clients of every session that holds the pane, or null if the server does not answer. */
async function clientsShowing(server: number, panePid: number): Promise<number[] | null> {
  const socket = socketOf(server);
  if (!socket) return null;
  const panes = ["list-panes", "-a", "-F", "pane #{pane_pid} #{session_id}"];
  // tmux still lists a client that was suspended with Ctrl-b Ctrl-z, although it shows nothing.
  const kind = "#{?#{m:*suspended*,#{client_flags}},suspended,client}";
  const clients = ["list-clients", "-F", `${kind} #{client_pid} #{session_id}`];
  // The server's own program is sure to speak its protocol, which the tmux on PATH may not.
  const { stdout } = await execa(`/proc/${server}/exe`, ["-S", socket, ...panes, ";", ...clients], QUERY);
  const rows = (stdout ?? "").split("\n").map((line) => line.split(" "));
  const sessions = rows.flatMap(([kind, pid, session]) => (kind === "pane" && Number(pid) === panePid ? session : []));
  if (sessions.length === 0) return null;
  return rows.flatMap(([kind, pid, session]) => (kind === "client" && sessions.includes(session) ? Number(pid) : []));
}

/** A path to the socket on which a process listens. */
function socketOf(pid: number): string | null {
  const folder = `/proc/${pid}/fd`;
  const open = (attempt(() => readdirSync(folder)) ?? []).map((name) =>
    attempt(() => readlinkSync(`${folder}/${name}`)),
  );
  for (const line of Buffer.from(procFile(pid, "net/unix"), "latin1").toString().split("\n")) {
    const [, flags, inode, path] = /^\S+ \S+ \S+ (\S+) \S+ \S+ +(\d+) (.+)$/.exec(line) ?? [];
    if (!path || flags !== LISTENING || !open.includes(`socket:[${inode}]`)) continue;
    return path.startsWith("/") ? path : `/proc/${pid}/cwd/${path}`;
  }
  return null;
}

/** screen does not say which process is attached, so what lies beyond it cannot be followed. */
async function isScreenDetached(server: number): Promise<boolean> {
  const { stdout } = await execa("screen", ["-ls"], QUERY);
  return new RegExp(`^\\s*${server}\\..*\\((Multi, )?detached\\)\\s*$`, "im").test(stdout ?? "");
}
