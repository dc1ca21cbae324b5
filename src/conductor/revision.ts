// The operator's review of a result: a campaign that answers their notes on the same branch, to the same criteria.
import { existsSync } from "node:fs";
import type { Accepted, GoalRequest, Revision } from "../campaign/goal/events.ts";
import { everyCampaign, latestResults } from "../campaign/goal/history.ts";
import { type Campaign, goalTicket, type State } from "../campaign/state.ts";
import { type Goal, passed } from "../campaign/ticket/state.ts";
import { must, OmsError } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import { controlFolder } from "../runtime/paths.ts";
import type { Services } from "../runtime/services.ts";
import { changeOf } from "../status/ending.ts";
import { keepCommit } from "../workspace/operator.ts";
import { Worktree } from "../workspace/worktree.ts";
import { attachmentsFrom, inheritanceFrom, replayCampaign } from "./inherit.ts";
import { listNoticed } from "./noticed.ts";
import { termsToResume } from "./resume.ts";

const LISTED_RESULTS = 10;

/** The result on `branch`. With none named it is the last one, unless a goal has been given since that could be meant. */
export function resultToRevise(state: State, branch: string | undefined): { id: string; branch: string } {
  const results = latestResults(state);
  const { campaign } = state;
  const isPlain = campaign?.id === results[0]?.id || Boolean(campaign?.answer);
  const result = branch === undefined ? isPlain && results[0] : results.find((one) => one.branch === branch);
  if (result) return result;
  if (results.length === 0) throw new OmsError("No goal has left a result to revise.", "Give a new goal instead.");
  const known = results.slice(0, LISTED_RESULTS).map((one) => `${one.branch} (${oneLine(one.title, 60)})`);
  throw new OmsError(`Which result is meant? The latest are on: ${known.join(", ")}.`, "Call again with its `branch`.");
}

export async function termsToRevise(services: Services, request: GoalRequest): Promise<Partial<Accepted>> {
  const { branch, notes } = must(request.revises, "notes");
  const { last, removed } = replayCampaign(services, resultToRevise(services.facts.state(), branch).id);
  const ticket = must(goalTicket(last), "ticket of a result");
  // A conversation that has seen an attachment would send it again.
  const worker = removed.length === 0 && canResumeWorker(services, last) ? last.worker : null;
  const noticedIds = listNoticed(last).map(({ id }) => id);
  const revision = { notes, noticed: last.noticed, noticedIds, worker, followed: precedingGoal(services, last) };
  if (ticket.pull)
    return { ...(await termsToResume(services, ticket.pull.number, request)), revision: { ...revision, result: null } };
  if (last.end?.ending !== "completed" && !last.revision)
    throw new OmsError(
      `${branch} holds only a part of its goal.`,
      "Revive that goal's blocked ticket, or give a new goal.",
    );

  const head = await services.git.optional(["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`]);
  if (!head) throw new OmsError(`The branch ${branch} no longer exists.`, "Give the notes as a new goal instead.");
  await keepCommit(services.git, `${request.id}/revised`, head);
  const start = (await services.git.isAncestor(last.base, head)) ? last : { base: head, unmergedFrom: undefined };
  return {
    ...{ goal: last.goal, branch, base: start.base, unmergedFrom: start.unmergedFrom, plan: last.plan },
    attachments: attachmentsFrom(last, ticket, removed),
    revision: { ...revision, result: resultOn(last, ticket, head) },
  };
}

function precedingGoal(services: Services, last: Campaign): Revision["followed"] {
  const all = everyCampaign(services.facts.state());
  const before = all[all.findIndex(({ id }) => id === last.id) - 1];
  if (!last.followsUp || !before) return last.revision?.followed;
  const { goal, answer } = replayCampaign(services, before.id).last;
  return { goal, answer: answer?.text ?? null };
}

function resultOn(last: Campaign, ticket: Goal, head: string): Revision["result"] {
  const earlier = last.revision?.result;
  const change = changeOf(last, ticket);
  const pass = ticket.attempts.findLast(passed);
  const hadProof = pass ? Boolean(pass.verification?.proof?.redGreen.length) : earlier?.hadProof === true;
  // What the operator has committed to the branch is their own, so no worker is judged on it.
  const isAsDelivered = head === ticket.branchAt;
  return {
    ...inheritanceFrom(last, ticket, head),
    title: change?.title ?? ticket.title,
    description: change?.description ?? earlier?.description ?? "",
    base: isAsDelivered ? must(ticket.base, "base") : head,
    hasOtherCommits: !isAsDelivered || earlier?.hasOtherCommits === true,
    hadProof: hadProof && isAsDelivered,
    ...{ approved: last.approved, notWaived: last.notWaived, declined: last.corrections.declined },
  };
}

/** The conversation must be about the work that the branch holds. It needs its control folder, and its worktree's path. */
function canResumeWorker({ repository }: Services, { worker, end }: Campaign): boolean {
  if (!worker || end?.ending !== "completed" || !existsSync(controlFolder(repository, worker.folder))) return false;
  return !existsSync(new Worktree(repository, worker.worktree).path);
}
