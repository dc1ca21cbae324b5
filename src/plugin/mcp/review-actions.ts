import { OmsError } from "../../platform/errors.ts";
import { guidance } from "../content.ts";
import { advance, beginReview, finish } from "../project/advance.ts";
import type { Project } from "../project/project.ts";
import { listed } from "../project/questions.ts";
import { reviewBase, sealOf } from "../project/seal.ts";
import { describeDeferrals, describeStory, describeTasks, describeVerification } from "../session/describe.ts";
import { readScorecard, submitGate } from "../session/gates.ts";
import { fileReview } from "../session/reviews.ts";
import { ledgerKey } from "../session/state.ts";
import type { PrdArgs } from "./prd-args.ts";
import { needed, withNext } from "./tool.ts";

export async function submitScorecard(project: Project, args: PrdArgs): Promise<string> {
  const { scope } = args;
  if (scope !== "task-complete" && scope !== "task-reconcile") {
    throw new OmsError(
      "submit-gate takes only task-complete and task-reconcile.",
      'The other scopes need a reviewer: use "request-verification".',
    );
  }
  const moment = await project.look();
  const scorecard = readScorecard(args.scorecard);
  project.changeSession((session) => submitGate(session, scope, scorecard, moment));
  const passed = `${scope} is approved for the files as they are.`;
  if (scope === "task-reconcile") return withNext(project, passed, await advance(project));
  if (!scorecard.goalMet) return withNext(project, `${passed} The stage is now verifying.`);
  const reconciled = { pass: true, summary: scorecard.goalMet, evidence: scorecard.evidence };
  project.changeSession((session) => submitGate(session, "task-reconcile", reconciled, moment));
  return withNext(project, `${passed} So is task-reconcile.`, await advance(project));
}

export async function requestVerification(project: Project, args: PrdArgs): Promise<string> {
  const { scope = args.storyId ? "story" : "completion" } = args;
  if (scope === "task-complete" || scope === "task-reconcile")
    throw new OmsError(`${scope} needs no reviewer.`, 'Use "submit-gate".');
  const storyId = scope === "story" ? needed(args.storyId, "storyId") : null;
  return withNext(project, await beginReview(project, { scope, storyId }));
}

/** Reviewers read their brief here, so that the lead whose work they judge does not get to write it. */
export async function pendingReview(project: Project): Promise<string> {
  const { session, tree } = await project.look();
  const { review, prd } = session;
  if (review?.status !== "pending")
    return `No review is pending.${review ? ` The last, ${review.requestId}, was ${review.status}.` : ""}`;
  if (review.tree !== tree) return `Request ${review.requestId} has lapsed: the files changed after it was made.`;
  const stories = prd?.stories.filter(({ id }) => review.storyId === null || id === review.storyId) ?? [];
  const seal = await sealOf(project, session, tree);
  const inherited = await project.files.changed(await reviewBase(project, seal), seal.tree);
  return guidance(project.host, "review-brief", {
    inherited: listed(inherited) || "none",
    proof:
      (seal.plan.proof ?? "gate") === "gate" && review.scope !== "story" ? guidance(project.host, "proof-rule") : "",
    requestId: review.requestId,
    subject: ledgerKey(review),
    goal: session.goal,
    work: [describeTasks(session.tasks), ...stories.map(describeStory)].join("\n"),
    deferred: describeDeferrals(session),
    checks: session.checkRun?.tree === tree ? session.checkRun.report : describeVerification(session),
    unsealed: session.consent.unsealed.join(", ") || "none",
    earlier: session.rejections.findLast(({ key }) => key === ledgerKey(review))?.text ?? "none",
  });
}

export async function submitApproval(project: Project, args: PrdArgs): Promise<string> {
  const verdict = needed(args.verdict, "verdict");
  const filing = {
    requestId: needed(args.requestId, "requestId"),
    verdict,
    feedback: args.feedback ?? "",
    reviewerAgentId: needed(args.reviewerAgentId, "reviewerAgentId"),
    criticTier: args.criticTier,
    scorecard: verdict === "approved" && args.scorecard ? readScorecard(args.scorecard) : null,
  };
  const moment = await project.look();
  const { stage } = project.changeSession((session) => fileReview(session, filing, moment));
  if (verdict === "rejected") return withNext(project, `The rejection is recorded, and the stage is ${stage}.`);
  const followed = stage === "done" ? await finish(project) : await advance(project);
  return withNext(project, "The approval is recorded for the files as they are.", followed);
}
