// Why GitHub rejected a push. It says so only in prose, with one list item for each rule that was broken.
import type { Git } from "../workspace/git.ts";

const ABOUT_THE_CHANGE =
  /cannot contain secrets|secrets? detected|commit message|file (path|extension|size)|large files detected/i;
const ABOUT_THE_OPERATOR = /verified signatures|e-?mail address|branch name|being restricted/i;

/** Whether a new commit on `parents`, with other files or another message, could be accepted. */
export async function isWorkersToFix(git: Git, said: string, parents: readonly string[]): Promise<boolean> {
  if (!ABOUT_THE_CHANGE.test(said) || ABOUT_THE_OPERATOR.test(said)) return false;
  // The push also carries any commits of the operator's that GitHub lacks, and no worker can change those.
  for (const commit of new Set(said.match(/\b[0-9a-f]{40,64}\b/g)))
    for (const parent of parents)
      if ((await git.attempt(["merge-base", "--is-ancestor", commit, parent])).ok) return false;
  return true;
}
