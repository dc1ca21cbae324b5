import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { writeAtomic } from "../../platform/files.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { statePath } from "../places.ts";
import { runChecks } from "../project/checks.ts";
import type { Project } from "../project/project.ts";
import { listed } from "../project/questions.ts";
import { reviewBase, sealOf } from "../project/seal.ts";
import { describeDeferrals, describeStory, describeTasks, describeVerification } from "../session/describe.ts";
import { readScorecard } from "../session/gates.ts";
import { fileReview, obstacleToReview, requestReview } from "../session/reviews.ts";
import { ledgerKey } from "../session/state.ts";
import type { PrdArgs } from "./prd-args.ts";
import { needed } from "./tool.ts";

export async function requestVerification(project: Project, args: PrdArgs): Promise<string> {
  const { scope = args.storyId ? "story" : "completion" } = args;
  if (scope === "task-complete" || scope === "task-reconcile")
    throw new OmsError(`${scope} needs no reviewer.`, 'Use "submit-gate".');
  const subject = { scope, storyId: scope === "story" ? needed(args.storyId, "storyId") : null };
  let moment = await project.look();
  // The checks go first, so that no review is spent on files that fail them.
  if (scope !== "story" && !obstacleToReview(moment.session, subject, moment.tree)) {
    await runChecks(project, moment.session, moment.tree, { retry: true });
    moment = await project.look();
  }
  const base = await reviewBase(project, await sealOf(project, moment.session, moment.tree));
  project.changeSession((session) => requestReview(session, subject, moment));
  writeAtomic(statePath(project.root, "review.diff"), `${await project.files.diff(base, moment.tree, "--patch")}\n`);
  const isLarge = (await project.files.changed(base, moment.tree)).length > defaults.architectAboveFiles;
  const reviewer = scope !== "completion" ? "oms_reviewer" : isLarge ? "oms_architect" : "oms_critic";
  return guidance(project.host, "review-requested", {
    requestId: moment.id,
    subject: ledgerKey(subject),
    reviewer,
    call: project.host.agentCall(reviewer),
    stat: clip(await project.files.diff(base, moment.tree, "--stat"), 3000) || "No file has changed.",
  });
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
  const { review, stage } = project.changeSession((session) => fileReview(session, filing, moment));
  if (verdict === "rejected")
    return `The rejection is recorded, and the stage is ${stage}. Deal with each finding, then ask again.`;
  const next =
    review?.scope === "story"
      ? `call "mark-passes" for ${review.storyId}`
      : review?.scope === "completion"
        ? "move to done"
        : "request the completion review";
  return `The approval is recorded for the files as they are. Next: ${next}.`;
}
