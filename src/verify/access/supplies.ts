// The plan's `pass_env`, `read_home` and `forward_ports`: what the checks get from the operator's machine.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Wish } from "../../campaign/checks/wishes.ts";
import type { Plan } from "../../campaign/verification.ts";
import { isInside } from "../../platform/files.ts";
import { redact } from "../../platform/redact.ts";
import { shellWord } from "../../platform/text.ts";
import { type Gate, wishFor } from "./gate.ts";
import { isOffLimits, resolveLinks } from "./off-limits.ts";

const SENSITIVE_NAME =
  /token|secret|pass|pwd|cred|auth|key|private|cookie|session|salt|cert|sign|licen[cs]e|dsn|hook|(^|_)(pin|pat|pw|otp)($|_)/i;
/** A short word, a small number, a time zone, or a loopback address with nothing that could be a login. */
const PLAIN_VALUE =
  /^([A-Z_]{0,12}|[A-Z]?[a-z_-]{0,12}|[\d.]{1,5}|[A-Z][a-z]+\/[A-Za-z_]+|([a-z+]+:\/\/)?(localhost|127\.0\.0\.1)(:\d+)?(\/[a-z_]{0,20}\d?)?)$/;

/** The lists of a plan that name something of the operator's. */
export type Wanted = Pick<Plan, "passEnv" | "readHome" | "forwardPorts" | "copy">;

export interface Supplies {
  env: Record<string, string>;
  /** Each `read_home` path, and where it really is. */
  home: { path: string; source: string }[];
  ports: number[];
  /** Why what was granted cannot be given. */
  obstacle: string | null;
}

/** Errs towards yes: a value that passes this test is never shown in a log. */
export function mayBeSecret(name: string, value: string): boolean {
  return hasSensitiveName(name) || redact(value) !== value || !PLAIN_VALUE.test(value);
}

export const hasSensitiveName = (name: string): boolean => SENSITIVE_NAME.test(name);

export const variableWish = (name: string): Wish => wishFor(`the variable ${name}`, "the checks");
export const portWish = (port: number): Wish =>
  wishFor(`the service on port ${port} of this machine`, "set-up and the checks");

export function homeWish(path: string): Wish {
  const source = resolveLinks(join(homedir(), path));
  const target =
    source === join(resolveLinks(homedir()), path) || !existsSync(source) ? "" : `, which leads to ${source}`;
  return wishFor(`~/${path}${target}`, "the checks to read");
}

export function readSupplies(wanted: Wanted, own: Wanted, gate: Gate, hidden: readonly string[]): Supplies {
  const ports = wanted.forwardPorts.filter((port) =>
    gate.allows(portWish(port), { isOwn: own.forwardPorts.includes(port) }),
  );
  const supplies: Supplies = { env: {}, home: [], ports, obstacle: null };
  for (const name of wanted.passEnv ?? []) {
    if (!gate.allows(variableWish(name), { isOwn: own.passEnv?.includes(name) })) continue;
    const value = process.env[name];
    if (value !== undefined) supplies.env[name] = value;
    else
      supplies.obstacle ??= `${name} is named by "pass_env", but is not set. Export it and start again, or remove the name.`;
  }
  for (const path of wanted.readHome ?? []) {
    if (!gate.allows(homeWish(path), { isOwn: own.readHome?.includes(path) })) continue;
    const named = `~/${path} is named by "read_home", but`;
    const source = resolveLinks(join(homedir(), path));
    if (!existsSync(source)) supplies.obstacle ??= `${named} does not exist. Create it, or remove the name.`;
    else if (isOffLimits(source, hidden))
      supplies.obstacle ??= `${named} overlaps your logins or this repository. Name something narrower.`;
    else supplies.home.push({ path, source });
  }
  return supplies;
}

/** Links each path into a sandbox's HOME. It runs in the sandbox, since that HOME may be an overlay. */
export function linkCommand({ home }: Supplies): string {
  const inHome = (path: string): string => `"$HOME"/${shellWord(path)}`;
  return home
    .filter(({ path }) => !home.some((other) => other.path !== path && isInside(path, other.path)))
    .map(
      ({ path, source }) =>
        `mkdir -p ${inHome(dirname(path))} && rm -rf ${inHome(path)} && ln -s ${shellWord(source)} ${inHome(path)}`,
    )
    .join("\n");
}
