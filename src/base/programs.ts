import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Where PATH finds a program. Relative entries are passed over, so that a repository cannot supply one. */
export function findProgram(name: string): string | null {
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    try {
      accessSync(join(folder, name), constants.X_OK);
      if (statSync(join(folder, name)).isFile()) return join(folder, name);
    } catch {}
  }
  return null;
}

/** Negative when the first dotted number in `text` is older than `other`, positive when it is newer. */
export function compareVersion(text: string, other: string): number {
  return (/\d+(\.\d+)+/.exec(text)?.[0] ?? "0").localeCompare(other, "en", { numeric: true });
}
