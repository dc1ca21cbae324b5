// Clean and smudge filters, such as Git LFS. A tree's .gitattributes can choose among the operator's, and define none.
import { copyFileSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Git } from "./git.ts";
import { commonDirOf } from "./repository.ts";
import type { Tree } from "./tree.ts";

/** Git on a folder that is not the operator's `checkout`, with the filters of that checkout. */
export class FilteredGit extends Git {
  constructor(checkout: string, gitDir: string, objectFolder?: string) {
    super(gitDir, objectFolder, checkout);
  }
}

/** Whether any attribute could choose a filter in a checkout of `tree`. */
function mayFilter(tree: Tree): boolean {
  return existsSync(ownAttributes(tree)) || tree.paths.some((path) => basename(path) === ".gitattributes");
}

export function ownAttributes({ git }: Tree): string {
  return join(commonDirOf(git.gitDir), "info", "attributes");
}

/** Git for a new checkout of `tree`, with the filters and attributes of the operator's `checkout`. */
export function withFilters(tree: Tree, checkout: string, git: Git): Git {
  if (existsSync(ownAttributes(tree))) copyFileSync(ownAttributes(tree), join(git.gitDir, "info", "attributes"));
  return mayFilter(tree) ? new FilteredGit(checkout, git.gitDir) : git;
}

/** No filter runs in a sandbox, so Git there would take every filtered file for modified. Call it before any command. */
export async function assumeFilteredUnchanged(tree: Tree, checkout: string, workTree: string): Promise<void> {
  if (!mayFilter(tree)) return;
  const git = new FilteredGit(checkout, join(workTree, ".git"));
  const ask = { workTree, input: tree.paths.join("\0") };
  const fields = (await git.text(["check-attr", "-z", "--stdin", "filter"], ask)).split("\0");
  const filtered = tree.paths.filter((path, at) => fields[at * 3 + 2] !== "unspecified" && !path.includes("\ufffd"));
  if (filtered.length === 0) return;
  await git.text(["update-index", "--assume-unchanged", "-z", "--stdin"], { workTree, input: filtered.join("\0") });
}
