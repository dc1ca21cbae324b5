import { posix } from "node:path";
import { ancestors } from "../../platform/files.ts";
import { matcher } from "../../platform/glob.ts";
import type { Change } from "./change.ts";

/**
 * The files that each `--unseal` names, read from the repository's root and from `folder`. A file's exact path is never
 * read as a glob. A folder or a glob stands for the changed files in it, so the tests beside them must still run.
 */
export function unsealedBy(glob: string, { base, candidate }: Change, folder: string): string[] {
  const readings = [glob, posix.join(folder, glob)].map((path) => posix.normalize(path).replace(/(.)\/$/, "$1"));
  const exact = readings.find((path) => base.files.has(path) || candidate.files.has(path));
  if (exact) return [exact];
  const matches = matcher(readings.map((path) => (path === "." ? "**" : path)));
  return base
    .differences(candidate)
    .filter((path) => [path, ...ancestors(path)].some((part) => matches(part) || readings.includes(part)));
}
