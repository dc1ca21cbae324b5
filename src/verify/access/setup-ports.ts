// The ports of this machine's loopback that set-up may reach, for a registry or a proxy that runs there.
import { basename } from "node:path";
import type { Texts } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { readIfPresent } from "../../platform/files.ts";
import { type Gate, SETUP, wishFor } from "./gate.ts";

const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)/g;
/** A row of /proc/net/tcp in the state 0A, which is LISTEN. */
const LISTENER = /:(\w{4}) \w+:0000 0A /g;

/** Those that the operator's own settings name, and those of the repository's that are in use and granted. */
export function setupPorts(ownSettings: string[], manifests: Texts, setup: string | null, gate: Gate): number[] {
  const own = portsIn(ownSettings);
  // The addresses in a manifest's scripts are those of the project's own servers.
  const withScripts = collect(({ commands }) => commands?.scripts?.manifest);
  const texts = [...manifests].flatMap(([path, text]) => (withScripts.includes(basename(path)) ? [] : text));
  const granted = portsIn([setup ?? "", ...texts]).filter(
    (port) =>
      !own.includes(port) &&
      isInUse(port) &&
      gate.allows(wishFor(`the service on port ${port} of this machine`, SETUP), { isOptional: true }),
  );
  return [...own, ...granted];
}

/** A sandbox has no privileges, so it cannot serve a port below 1024. */
function portsIn(texts: readonly string[]): number[] {
  const ports = texts.flatMap((text) => [...text.matchAll(LOOPBACK_PORT)].map(([, port]) => Number(port)));
  return [...new Set(ports)].filter((port) => port >= 1024 && port < 65_536);
}

/** It reads the kernel's table, because a repository's text must not make OMS connect to anything. */
function isInUse(port: number): boolean {
  const table = ["tcp", "tcp6"].map((name) => readIfPresent(`/proc/net/${name}`)).join("");
  return [...table.matchAll(LISTENER)].some(([, hex = ""]) => Number.parseInt(hex, 16) === port);
}
