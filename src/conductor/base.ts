// The commit that a goal starts from, and for a review, the branch that it looks at.
import { resultOf } from "../campaign/goal/answer.ts";
import type { Accepted, GoalRequest } from "../campaign/goal/events.ts";
import { OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { commitOf, findBase } from "../workspace/base.ts";
import { Git } from "../workspace/git.ts";
import { commitCheckout, headCommit, keepCommit } from "../workspace/operator.ts";

type Start = Pick<Accepted, "base" | "unmergedFrom" | "question">;

/** `secrets` are the files that a commit of the checkout must leave out. */
export async function chooseStart(services: Services, request: GoalRequest, secrets: string[]): Promise<Start> {
  const start = await chooseBase(services, request.startFrom, secrets);
  const { question } = request;
  if (!question) return start;
  if (question.branch === undefined) return { ...start, question: { branch: null } };

  const git = new Git(services.repository.gitDir);
  const isCheckout = question.branch === "HEAD";
  const commit = isCheckout ? start.base : await commitOf(git, question.branch);
  const withEdits = isCheckout && request.startFrom === "uncommitted";
  const { commit: base, from } = await findBase(
    git,
    withEdits ? await headCommit(services.repository) : commit,
    withEdits,
    question.against,
  ).catch((error) => {
    if (!(error instanceof OmsError)) throw error;
    throw new OmsError(
      `No base was found for ${question.branch}. ${error.message}`,
      "Ask which branch to compare it with.",
    );
  });
  if (base === commit) throw new OmsError(`${question.branch} has no change from ${from}.`, "Ask what to review.");
  await keepCommit(git, `${request.id}/reviewed`, commit);
  return { base, question: { branch: { name: question.branch, commit } } };
}

async function chooseBase(
  { repository, git, facts }: Services,
  from: GoalRequest["startFrom"],
  secrets: string[],
): Promise<Start> {
  if (from === "uncommitted") return { base: await commitCheckout(repository, secrets) };
  const head = await headCommit(repository);
  if (from === "head") return { base: head };
  const last = facts.state().campaign;
  const result = last && resultOf(last);
  if (!last || !result)
    throw new OmsError("The last campaign left no result to build on.", "Start this goal from the checkout instead.");
  // Once the operator has merged it, their checkout is the newer of the two.
  if (await git.isAncestor(result, head)) return { base: head };
  const unmergedFrom = last.unmergedFrom ?? last.base;
  return { base: result, ...(unmergedFrom !== result && { unmergedFrom }) };
}
