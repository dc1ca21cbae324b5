// Whether the operator has taken a commit's work, by a merge, a rebase or a squash.
import type { Git } from "./git.ts";

/** The operator's own branches. OMS's hold only what OMS put there, and so do their copies on a remote. */
const THEIRS = ["--exclude=oms[/-]*", "--branches", "--exclude=*/oms[/-]*", "--remotes"];
const MAX_SUSPECTS = 20;

/** False whenever Git cannot tell. */
export async function isMerged(git: Git, commit: string): Promise<boolean> {
  const own = await git.optional(["rev-list", "-1", commit, "--not", ...THEIRS]);
  if (!own) return own === "";
  const [path] = (await git.optional(["diff", "--name-only", "-z", `${commit}^`, commit]))?.split("\0") ?? [];
  if (!path) return false;
  // A squash or a rebase left a commit that touches the same file, and to which this one would add nothing.
  const log = ["--literal-pathspecs", "log", "--no-show-signature", "--reverse", "--format=%H %T"];
  const touching = (await git.optional([...log, ...THEIRS, `^${commit}`, "--", path]))?.split("\n") ?? [];
  for (const [id, tree] of touching.slice(0, MAX_SUSPECTS).map((line) => line.split(" ")))
    if (id && (await git.optional(["merge-tree", "--write-tree", id, commit])) === tree) return true;
  return false;
}
