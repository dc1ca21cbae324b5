import { basename, join } from "node:path";
import { writeAtomic } from "../platform/files.ts";
import type { Tree } from "./tree.ts";

/**
 * The untracked files of `checkout` that `base` ignores and the checkout's present rules do not. A branch that drops a
 * line of .gitignore must not thereby take in the operator's .env. `scratch` is an empty folder.
 */
export async function ignoredOnlyByBase(base: Tree, checkout: string, scratch: string): Promise<string[]> {
  const untracked = await base.git.list(["ls-files", "-z", "--others", "--exclude-standard"], { workTree: checkout });
  if (untracked.length === 0) return [];
  const rules = await base.texts(base.paths.filter((path) => basename(path) === ".gitignore"));
  for (const [path, text] of rules) writeAtomic(join(scratch, path), text);
  const input = untracked.map((path) => `./${path}\0`).join("");
  const ignored = await base.git.optional(["check-ignore", "--no-index", "-z", "--stdin"], {
    workTree: scratch,
    input,
  });
  return (ignored ?? "").split("\0").flatMap((path) => path.slice("./".length) || []);
}
