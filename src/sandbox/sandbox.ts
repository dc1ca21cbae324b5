import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isInside } from "../platform/files.ts";
import type { Excess, Limits } from "./limits.ts";

/** The folders that a command may write. It starts in `work`. */
export const PLACES = ["work", "home", "tmp", "reports"] as const;
export type Places = Record<(typeof PLACES)[number], string>;

/** A cached folder that appears at `path` inside a place. Writes go to `changes`, never to `source`. */
export interface Layer {
  source: string;
  place: "work" | "home";
  path: string;
  changes: string;
}

export interface SandboxRequest {
  command: string;
  places: Places;
  /** The whole environment. */
  env: Readonly<Record<string, string>>;
  timeoutSeconds: number;
  /** Ends the command. The run then throws the signal's reason. */
  signal?: AbortSignal | undefined;
  limits?: Limits;
  onOutput?: ((text: string) => void) | undefined;
  network?: boolean;
  forwardPorts?: readonly number[];
  /** Readable, beside the system folders. */
  readPaths?: readonly string[];
  /** Unreadable, even inside a system folder. */
  hidden?: readonly string[];
  layers?: readonly Layer[];
  /** Writable folders or files, each at a path that is absolute or starts from `work`. */
  beside?: readonly { source: string; path: string }[];
}

export interface Outcome {
  /** Null when the command was ended. */
  exit: number | null;
  ended: "timeout" | "flood" | Excess | null;
  /** Standard output and error, interleaved. */
  output: string;
  durationMs: number;
  /** Whether processes outlived the command, and were ended. */
  leftProcesses: boolean;
  /** Whether a connection failed: on loopback because nothing listened, or to the outside. Absent if that was not seen. */
  failedConnections?: { refused: boolean; unroutable: boolean };
}

export interface Sandbox {
  /** What this sandbox fails to guarantee, for the evidence. */
  readonly note: string | null;
  /** The places as a command sees them. */
  inside(places: Places): Places;
  /** Whether `layers` work with their changes under `folder`. If not, the caller copies. */
  canLayer(folder: string): Promise<boolean>;
  /** Throws an `OmsError` when the sandbox itself fails. Leaves nothing running. */
  run(request: SandboxRequest): Promise<Outcome>;
}

export function createPlaces(folder: string): Places {
  const places = Object.fromEntries(PLACES.map((name) => [name, join(folder, name)])) as Places;
  for (const path of Object.values(places)) mkdirSync(path, { recursive: true });
  return places;
}

/** Readable in every sandbox. */
export const SYSTEM_FOLDERS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/libx32",
  "/etc",
  "/opt",
  "/nix",
  "/snap",
];

/** These may hold credentials. Root owns them, so dropping its capabilities does not hide them. */
const SYSTEM_SECRETS = [
  ...["shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "npmrc", "pip.conf", "environment"].map(
    (name) => `/etc/${name}`,
  ),
  ...["/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/usr/etc/npmrc", "/usr/local/etc/npmrc"],
];

/** What a sandbox must cover up inside the system folders: those files, the operator's HOME, and `hidden`. */
export function hiddenInSystem(hidden: readonly string[]): string[] {
  return [...SYSTEM_SECRETS, ...hidden, homedir()]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path))
    .filter((path) => SYSTEM_FOLDERS.some((folder) => path !== folder && isInside(path, folder)));
}
