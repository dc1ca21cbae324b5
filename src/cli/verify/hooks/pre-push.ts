// Git's pre-push hook: every branch that is being pushed must pass.
import { OmsError } from "../../../platform/errors.ts";
import { oneLine } from "../../../platform/text.ts";
import { findBase } from "../../../workspace/base.ts";
import { Git } from "../../../workspace/git.ts";
import { findRepository } from "../../../workspace/repository.ts";
import { errorLine } from "../judge.ts";
import { EXIT_CODES, type Options } from "../result.ts";
import { run } from "../run.ts";
import { readHookInput } from "./input.ts";

/** The local name is whatever the user typed, such as `HEAD@{1 day ago}`. */
const LINE = /^.+ ([\da-f]{40,64}) (\S+) ([\da-f]{40,64})$/;
const ABSENT = /^0+$/;

export async function answerPrePush(options: Options): Promise<number> {
  const code = await judgePushes(options).catch((error) => {
    console.error(errorLine(error));
    return EXIT_CODES.error;
  });
  const when = code === EXIT_CODES.ask ? "No answer is stored, so if the change is what you meant" : "To push anyway";
  if (code !== 0) console.error(`\nNothing was pushed. ${when}, run "git push --no-verify".`);
  return code;
}

async function judgePushes(options: Options): Promise<number> {
  const lines = (await readHookInput()).split(/\r?\n/).filter(Boolean);
  const git = new Git(findRepository(process.cwd()).gitDir);
  for (const line of lines) {
    const [, commit, remoteRef = "", remoteCommit = ""] = LINE.exec(line) ?? [];
    if (!commit)
      throw new OmsError(
        `This is not a line that Git gives a pre-push hook: ${oneLine(line, 200)}`,
        "Leave --hook out.",
      );
    if (ABSENT.test(commit) || /^refs\/(tags|notes)\//.test(remoteRef)) continue;
    const base = options.base ?? (await baseOfPush(git, commit, remoteCommit));
    const code = await run({ ...options, ref: commit, ...(base && { base }) });
    if (code !== 0) return code;
  }
  return 0;
}

/** Null for the usual base, which is the one that CI will use. */
async function baseOfPush(git: Git, commit: string, remoteCommit: string): Promise<string | null> {
  // A first commit has no base, so its own checks are run.
  if (!/^parent /m.test((await git.text(["cat-file", "commit", commit])).split("\n\n")[0] ?? "")) return commit;
  if (!(await git.isAncestor(remoteCommit, commit))) return null;
  // With no copy of the remote's default branch here, the usual base can lie among the commits that are being pushed.
  const usual = await findBase(git, commit, false);
  return usual.commit !== remoteCommit && (await git.isAncestor(remoteCommit, usual.commit)) ? remoteCommit : null;
}
