// A review is opened for the files as they are, and the host's hook shows what the reviewer said.
// The lead's word can reject, but only the hook's can approve.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { clip } from "../../platform/text.ts";
import { flawIn, type Moment } from "./gates.ts";
import { findStory } from "./prd.ts";
import type { Event } from "./reducer.ts";
import { backToExecuting, type Decision, needGates, needPassingChecks, needStage, Refusal, refuse } from "./stages.ts";
import {
  GATES,
  type LedgerEntry,
  ledgerKey,
  type Review,
  type ReviewScope,
  type Scorecard,
  type Session,
  type Verdict,
} from "./state.ts";
import { verdictIn } from "./wording.ts";

const MAX_REPORT_CHARS = 10_000;

export interface Subject {
  scope: ReviewScope;
  storyId: string | null;
}

/** All that stands before a review, apart from the checks. */
export function obstacleToReview(session: Session, subject: Subject, tree: string): Decision | null {
  const { scope, storyId } = subject;
  const key = ledgerKey(subject);
  const run = session.checkRun;
  if (scope !== "story" && session.stage === "executing" && run?.tree === tree && !run.passed)
    throw new Refusal(`${run.report}\nThe stage is executing.`);
  needStage(session, [scope === "story" ? "executing" : "verifying"], `A ${scope} review`);
  if (scope === "story" && findStory(session, storyId).acceptanceCriteria.some(({ verified }) => !verified))
    throw new Refusal(`${storyId} has criteria that are not verified.`);
  const earlier = session.rejections.filter((rejection) => rejection.key === key);
  if (earlier.length >= defaults.maxRejections) return refuse(key, `${key} was rejected ${earlier.length} times.`);
  if (scope === "story") return null;
  if (earlier.some((rejection) => rejection.tree === tree))
    return refuse(
      key,
      "A reviewer has already rejected these very files. Another review of them needs a message from the user.",
    );
  return session.gatesRequired ? needGates(session, GATES.slice(0, GATES.indexOf(scope)), tree) : null;
}

/** The request that is open for the files as they are. */
export function openReview({ review, tree }: Session): Review | null {
  return review?.status === "pending" && review.tree === tree ? review : null;
}

/** One request is open at a time. Asking for it again changes nothing, and asking for another replaces it. */
export function requestReview(
  session: Session,
  subject: Subject,
  { tree, now, id }: Moment,
  reviewer: string,
): Decision {
  const refusal =
    obstacleToReview(session, subject, tree) ?? (subject.scope === "story" ? null : needPassingChecks(session, tree));
  const open = openReview(session);
  if (refusal || (open && ledgerKey(open) === ledgerKey(subject))) return refusal ?? { events: [] };
  const review: Review = {
    ...subject,
    requestId: id,
    status: "pending",
    requestedAt: now,
    tree,
    witnessed: [],
    reviewer,
  };
  return { events: [{ type: "review-requested", review }] };
}

/**
 * What follows from a sub-agent's last message, as the host's hook reported it. An approval that names the request is
 * filed at once. One that names none may be the late answer to an earlier request, so the lead has to file it.
 */
export function witness(
  session: Session,
  agent: string,
  report: string,
  { tree, now }: Moment,
  diffStat: string,
): Event[] {
  const review = session.review;
  if (review?.status !== "pending" || !defaults.reviewers.includes(agent)) return [];
  const verdict = verdictIn(report, review.requestId);
  const text = clip(report, MAX_REPORT_CHARS);
  const resolution = { reviewerAgentId: agent, reviewerFeedback: text, resolvedAt: now };
  if (verdict === "rejected") return rejection(session, review, resolution);
  if (!verdict || review.tree !== tree) return [];
  const witnessed: Event = { type: "approval-witnessed", agent, text };
  if (!report.toLowerCase().includes(review.requestId)) return [witnessed];
  const checks = session.checkRun?.tree === tree ? session.checkRun.report.split("\n", 1) : [];
  const scorecard = { pass: true, summary: `${agent} approved.`, evidence: [clip(report, 2000), ...checks], diffStat };
  return [witnessed, { type: "gate-resolved", entry: { ...entryFor(review, "approved", resolution), scorecard } }];
}

type Resolution = Pick<LedgerEntry, "reviewerAgentId" | "reviewerFeedback" | "resolvedAt">;

function entryFor(
  { scope, storyId, requestId, requestedAt, tree }: Review,
  status: Verdict,
  resolution: Resolution,
): LedgerEntry {
  return { scope, storyId, status, requestId, scorecard: null, ...resolution, requestedAt, tree };
}

function rejection(session: Session, review: Review, resolution: Resolution): Event[] {
  const story = session.prd?.stories.find(({ id }) => id === review.storyId);
  const summary = `${resolution.reviewerAgentId} rejected: ${clip(resolution.reviewerFeedback ?? "", 2000)}`;
  return [
    { type: "gate-resolved", entry: entryFor(review, "rejected", resolution) },
    { type: "gate-refused", scope: ledgerKey(review), summary },
    ...(story
      ? [{ type: "story-written", story: { ...story, passes: false, rejected: true } } as const]
      : backToExecuting(session)),
  ];
}

export interface Filing {
  requestId: string;
  verdict: Verdict;
  feedback: string;
  reviewerAgentId: string;
  criticTier: string | undefined;
  scorecard: Scorecard | null;
}

/** The current request, or an earlier one whose approval the hook has filed. */
function findRequest({ review, ledger }: Session, requestId: string): Review | undefined {
  if (review?.requestId === requestId) return review;
  const entry = Object.values(ledger).find((each) => each.requestId === requestId && each.status === "approved");
  return entry && { ...entry, witnessed: [{ agent: entry.reviewerAgentId ?? "", text: entry.reviewerFeedback ?? "" }] };
}

/** A filing that only repeats what the hook has filed is checked like any other, and adds the lead's scorecard. */
export function fileReview(session: Session, filing: Filing, { tree, now }: Moment): Decision {
  const { verdict, scorecard, criticTier } = filing;
  const review = findRequest(session, filing.requestId);
  if (!review) throw new Refusal(`${filing.requestId} is not the current request.`);
  if (review.status === "rejected" && verdict === "rejected") return { events: [] };
  if (review.status !== "pending" && review.status !== "approved")
    throw new Refusal(`This request was ${review.status}, and the stage is ${session.stage}.`);
  const key = ledgerKey(review);
  const isFiled = review.status === "approved";
  if (isFiled && session.ledger[key]?.requestId !== review.requestId)
    throw new Refusal(`This approval was withdrawn, and the stage is ${session.stage}.`);
  // A mistake in such a repeat is no failure of the gate, which stands.
  const decline = (problem: string): Decision =>
    isFiled ? { events: [], refusal: new Refusal(problem) } : refuse(key, problem);
  const agent = /^\W*(?:subagent-|oms:)?(.*?)\W*$/s.exec(filing.reviewerAgentId.toLowerCase())?.[1] ?? "";
  const resolution = { reviewerAgentId: agent, reviewerFeedback: filing.feedback, resolvedAt: now };
  if (isFiled && review.tree !== tree) return decline("The request has lapsed: the files changed after it was made.");
  if (verdict === "rejected") return { events: rejection(session, review, resolution) };

  if (!defaults.reviewers.includes(agent))
    return decline(`"${agent}" may not approve. The reviewers are ${defaults.reviewers.join(", ")}.`);
  if (review.tree !== tree) return decline("The request has lapsed: the files changed after it was made.");
  const report = review.witnessed.find((each) => each.agent === agent);
  if (!report) return decline(`The host has shown no approval of this request by ${agent}.`);
  const flaw = scorecard ? flawIn(scorecard) : review.scope === "story" ? null : "This gate needs a scorecard.";
  if (flaw) return decline(flaw);
  if (review.scope === "code-quality" && !scorecard?.diffStat) return decline("The scorecard has no diffStat.");
  const entry = { ...entryFor(review, "approved", resolution), reviewerFeedback: report.text, scorecard };
  return { events: [{ type: "gate-resolved", entry, criticTier }] };
}
