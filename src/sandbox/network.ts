// Gives a sandbox the network without this machine's loopback, where databases and desktops trust whoever connects.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, readFileSync } from "node:fs";
import type { Duplex, Readable } from "node:stream";
import { attempt } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { findProgram } from "../platform/programs.ts";
import { waitFor } from "../platform/watch.ts";

/** These addresses are reserved for documentation, so they shadow no real network. slirp4netns answers DNS at .3. */
const SUBNET = "192.0.2";
const START_TIMEOUT_MS = 60_000;

export const SHARED_LOOPBACK =
  "Set-up can reach the services on this machine's loopback, because slirp4netns is missing or cannot open /dev/net/tun.";

/** Null where it cannot work. */
export function findSlirp(): string | null {
  const canOpenTunnel = attempt(() => accessSync("/dev/net/tun", constants.R_OK | constants.W_OK)) !== null;
  return canOpenTunnel ? findProgram("slirp4netns") : null;
}

/**
 * Connects the namespace that bubblewrap reports on `info`, until `launcher` ends. Bubblewrap waits for its
 * resolv.conf on `resolver`, so sending that last keeps the command from starting before the network is up.
 * Returns what slirp4netns said if it failed, and otherwise null.
 */
export async function connectNamespace(
  slirp: string,
  launcher: ChildProcess,
  info: Readable,
  resolver: Duplex,
): Promise<string | null> {
  const pid = await childPidOn(info);
  if (!pid) return null;
  // Bubblewrap fails if slirp4netns brings the loopback up before it does. A namespace that has gone ends the wait too.
  const hasLoopback = (): boolean =>
    attempt(() => readFileSync(`/proc/${pid}/net/fib_trie`))?.includes("127.0.0.1") ?? true;
  await waitFor(hasLoopback, { timeoutMs: START_TIMEOUT_MS, everyMs: 2 });
  const options = ["--configure", "--mtu=65520", `--cidr=${SUBNET}.0/24`, "--disable-host-loopback"];
  // It ends when descriptor 4 closes, which also happens if this process is killed.
  const helper = spawn(slirp, [...options, "--ready-fd=3", "--exit-fd=4", pid, "tap0"], {
    env: {},
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
  });
  let said = "";
  helper.stderr?.on("data", (chunk) => {
    said += chunk;
  });
  launcher.on("exit", () => helper.kill());
  const isReady = await Promise.race([
    once(helper.stdio[3] as Readable, "data").then(() => true),
    once(helper, "close").then(() => false),
  ]).catch(() => false);
  if (!isReady) {
    launcher.kill("SIGKILL");
    resolver.destroy();
    return said.trim() || "it did not start";
  }
  const kept = (readIfPresent("/etc/resolv.conf") ?? "").replace(/^\s*nameserver.*\n?/gm, "");
  resolver.end(`nameserver ${SUBNET}.3\n${kept}`);
  return null;
}

async function childPidOn(info: Readable): Promise<string | null> {
  let text = "";
  for await (const chunk of info.iterator({ destroyOnReturn: false })) {
    text += chunk;
    const pid = text.match(/"child-pid": (\d+)\D/)?.[1];
    if (pid) {
      info.resume();
      return pid;
    }
  }
  return null;
}
