import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isInside } from "../../platform/files.ts";
import { omsHome } from "../../platform/package.ts";
import { SECRETS } from "./toolchains.ts";

/** Where a path leads once its links are followed. Unlike `realPathOf`, it leaves one that does not exist as it is. */
export const resolveLinks = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** Whether a path holds, or lies in, a store of logins or one of `hidden`. No grant opens such a path. */
export function isOffLimits(path: string, hidden: readonly string[]): boolean {
  const source = resolveLinks(path);
  return [...SECRETS.map((name) => join(homedir(), name)), omsHome(), "/proc", ...hidden]
    .map(resolveLinks)
    .some((closed) => isInside(source, closed) || isInside(closed, source));
}
