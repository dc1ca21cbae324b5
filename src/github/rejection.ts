// Why GitHub rejected a push. It says so only in prose, with one list item for each rule that was broken.
import type { Git } from "../workspace/git.ts";

/** A rule's list item, or the code of a refusal that has no list. GH013 only introduces the list. */
const COMPLAINT = /^(?:- |error: (?!GH013)(?=GH\d+))(.*)/gm;
/** Push protection is the heading for secrets, and for the rules on files' paths, extensions and sizes. */
const ABOUT_THE_CHANGE = /^(GITHUB PUSH PROTECTION|Commit message|File|GH001|GH009)\b/i;

/** Whether a new commit on `parents`, in place of `commit`, could be accepted. In doubt the operator is asked. */
export async function isWorkersToFix(
  git: Git,
  said: string,
  commit: string,
  parents: readonly string[],
): Promise<boolean> {
  const complaints = [...said.matchAll(COMPLAINT)].map(([, text = ""]) => text);
  if (complaints.length === 0 || !complaints.every((text) => ABOUT_THE_CHANGE.test(text))) return false;

  // The push also carries any commits of the operator's that GitHub lacks, and no worker can change those.
  const ours = await git.list(["log", "-z", "--no-show-signature", "--format=%H", commit, "--not", ...parents]);
  // Git adds a line of its own, which names the pushed commit whatever was wrong.
  const named = [...new Set(said.replace(/^.*\[remote rejected\].*$/m, "").match(/\b[0-9a-f]{40,64}\b/g))];
  for (const id of named) {
    if (!ours.includes(id) && (await git.isAncestor(id, commit))) return false;
  }
  if (named.some((id) => ours.includes(id))) return true;
  // A rule on files names the file and no commit.
  const log = ["log", "-z", "--no-show-signature", "--format=", "--name-only", "--no-renames"];
  const words = ` ${said.replace(/[\s:`'"]/g, " ")} `;
  return (await git.list([...log, commit, "--not", ...parents])).some((path) => words.includes(` ${path} `));
}
