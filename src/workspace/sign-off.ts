// The Signed-off-by line of the Developer Certificate of Origin.
import { type CommitRequest, commitTree } from "./commit.ts";
import type { Git } from "./git.ts";

const RECENT_COMMITS = 20;

/** As `commitTree`, for a commit that may be delivered: it is signed off where the operator or the project does that. */
export async function commitForDelivery(git: Git, request: CommitRequest): Promise<string> {
  const [parent = ""] = request.parents;
  const format = "--format=%ae%n%an%n%(trailers:key=Signed-off-by)";
  const [identity, setting, log] = await Promise.all([
    git.optional(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]),
    git.optional(["config", "--type=bool", "format.signOff"]),
    git.list(["log", "-z", "--no-merges", "--no-show-signature", `-${RECENT_COMMITS}`, format, parent, "--"]),
  ]);
  // It is a person's statement, so OMS makes none under its own name.
  const [, operator, email = ""] = /^(.* <(.*)>)/.exec(identity ?? "") ?? [];
  const wanted = operator !== undefined && (setting === null ? isUsual(log, email) : setting === "true");
  const message = wanted ? `${request.message.trimEnd()}\n\nSigned-off-by: ${operator}\n` : request.message;
  return commitTree(git, { ...request, message });
}

/** Whether most recent commits have one, or most of the operator's. Bots sign off in any project. */
function isUsual(log: readonly string[], operatorEmail: string): boolean {
  const commits = log
    .map((entry) => entry.split("\n"))
    .filter(([, name]) => !name?.endsWith("[bot]"))
    .map(([email, , trailer]) => ({ email, signed: Boolean(trailer) }));
  return [commits, commits.filter(({ email }) => email === operatorEmail)].some(
    (some) => some.filter(({ signed }) => signed).length * 2 > some.length,
  );
}
