// What commands have changed in the tracked files of a checkout.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { borrowingEnv } from "./checkout.ts";
import { withFilters } from "./filters.ts";
import { Git } from "./git.ts";
import type { Tree } from "./tree.ts";

const DIFF = ["-c", "core.fileMode=false", "diff", "--no-renames", "--ignore-submodules", "--no-ext-diff"];

/**
 * Call this before any command runs. The function that it returns gives a patch for each tracked file whose content
 * is no longer the tree's. Commands can write the checkout's own .git, so it works from a copy, kept in `folder`.
 */
export function watchEdits(
  tree: Tree,
  checkout: string,
  workTree: string,
  folder: string,
): () => Promise<Map<string, string>> {
  // By the index's own time, Git knows which files may have changed within the second in which they were written.
  cpSync(join(workTree, ".git"), folder, {
    recursive: true,
    preserveTimestamps: true,
    filter: (path) => !/\/\.git\/(objects\/pack|refs)\/./.test(path.slice(workTree.length)),
  });
  const git = withFilters(tree, checkout, new Git(folder));
  const options = { workTree, env: borrowingEnv(tree) };
  return async () => {
    const names = await git.attempt([...DIFF, "--name-only", "-z"], options);
    if (!names.ok) return new Map([[".", names.stderr]]);
    const paths = names.stdout.toString().split("\0").filter(Boolean);
    if (paths.length === 0) return new Map();
    const { stdout, stderr } = await git.attempt([...DIFF, "--unified=1"], options);
    // A file that became a link has two patches under one heading.
    const patches = new Map<string, string>();
    for (const patch of stdout.toString().split(/(?<=\n)(?=diff --git )/)) {
      const heading = patch.slice(0, patch.indexOf("\n"));
      patches.set(heading, (patches.get(heading) ?? "") + patch);
    }
    const inOrder = [...patches.values()];
    return new Map(paths.map((path, index) => [path, inOrder[index] || stderr]));
  };
}
