// The plan's `pass_env` and `read_home`: what the checks get from the operator's environment and home folder.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { isInside } from "../../platform/files.ts";
import { redact } from "../../platform/redact.ts";
import { shellWord } from "../../platform/text.ts";
import { SECRETS } from "./toolchains.ts";

const SENSITIVE_NAME =
  /token|secret|pass|pwd|cred|auth|key|private|cookie|session|salt|cert|sign|licen[cs]e|dsn|hook|(^|_)(pin|pat|pw|otp)($|_)/i;
/** A short word, a small number, a time zone, or a loopback address with nothing that could be a login. */
const PLAIN_VALUE =
  /^([A-Z_]{0,12}|[A-Z]?[a-z_-]{0,12}|[\d.]{1,5}|[A-Z][a-z]+\/[A-Za-z_]+|([a-z+]+:\/\/)?(localhost|127\.0\.0\.1)(:\d+)?(\/[a-z_]{0,20}\d?)?)$/;

export interface Supplies {
  env: Record<string, string>;
  /** Each `read_home` path, and where it really is. */
  home: { path: string; source: string }[];
  /** Why the plan's wishes cannot be met. */
  obstacle: string | null;
}

/** Errs towards yes: nothing that passes this test is given to the repository's code unasked, or shown in a log. */
export function mayBeSecret(name: string, value: string): boolean {
  return hasSensitiveName(name) || redact(value) !== value || !PLAIN_VALUE.test(value);
}

export const hasSensitiveName = (name: string): boolean => SENSITIVE_NAME.test(name);

/** Whether a path from the home folder holds, or lies in, a store of logins or one of `hidden`. Links are followed. */
export function isOffLimits(path: string, hidden: readonly string[]): boolean {
  const real = (one: string): string => (existsSync(one) ? realpathSync(one) : one);
  const source = real(join(homedir(), path));
  return [...SECRETS.map((name) => join(homedir(), name)), ...hidden]
    .map(real)
    .some((closed) => isInside(source, closed) || isInside(closed, source));
}

export function readSupplies({ passEnv = [], readHome = [] }: Plan, hidden: readonly string[]): Supplies {
  const supplies: Supplies = { env: {}, home: [], obstacle: null };
  for (const name of passEnv) {
    const value = process.env[name];
    if (value !== undefined) supplies.env[name] = value;
    else
      supplies.obstacle ??= `${name} is named by "pass_env", but is not set. Export it and start again, or remove the name.`;
  }
  for (const path of readHome) {
    const named = `~/${path} is named by "read_home", but`;
    if (!existsSync(join(homedir(), path)))
      supplies.obstacle ??= `${named} does not exist. Create it, or remove the name.`;
    else if (isOffLimits(path, hidden))
      supplies.obstacle ??= `${named} overlaps your logins or this repository. Name something narrower.`;
    else supplies.home.push({ path, source: realpathSync(join(homedir(), path)) });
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
