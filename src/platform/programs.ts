import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Environment variables. */
export type Env = Record<string, string>;

/** Where PATH finds a program. Relative entries are passed over, so that a repository cannot supply one. */
export function findProgram(name: string, path = process.env.PATH ?? ""): string | null {
  const candidates = path.split(delimiter).filter(isAbsolute);
  return candidates.map((folder) => join(folder, name)).find(isProgram) ?? null;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Negative when the first dotted number in `text` is older than `other`, positive when it is newer. */
export function compareVersion(text: string, other: string): number {
  return (/\d+(\.\d+)+/.exec(text)?.[0] ?? "0").localeCompare(other, "en", { numeric: true });
}
