import { OMS_IDENTITY } from "./commit.ts";
import { conflictedTree } from "./snapshot.ts";
import type { Worktree } from "./worktree.ts";

export interface Merge {
  /** Where there are conflicts, its files carry the markers. */
  tree: string;
  conflicts: string[];
}

/** Merges `theirs` into `ours` in a worktree made for the purpose, since `git merge-tree` needs a newer Git. */
export async function mergeCommits(
  worktree: Worktree,
  ours: string,
  theirs: string,
  strategy: readonly string[] = [],
): Promise<Merge> {
  worktree.remove();
  try {
    await worktree.link(ours);
    await worktree.fill(ours);
    const { git, path: workTree } = worktree;
    // No commit is made, but Git wants an identity all the same.
    const env = OMS_IDENTITY;
    const flags = ["--no-commit", "--no-ff"];
    // The operator's sparse patterns would hide files, which would then be taken for deleted.
    const merge = ["-c", "core.sparseCheckout=false", "merge", ...flags, ...strategy, theirs];
    if ((await git.attempt(merge, { workTree, env })).ok)
      return { tree: await git.text(["write-tree"]), conflicts: [] };
    const conflicts = await git.list(["diff", "--name-only", "--diff-filter=U", "-z"], { workTree });
    // With no conflict to explain the failure, running it again throws Git's own message.
    if (conflicts.length === 0) await git.text(merge, { workTree, env });
    return { tree: await conflictedTree(git, workTree), conflicts };
  } finally {
    await worktree.recycle();
  }
}
