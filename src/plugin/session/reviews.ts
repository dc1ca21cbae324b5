// A review has three steps: the lead asks, the host's hook shows what the reviewer said, and the lead files it.
// The lead's word can reject, but only the hook's can approve.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { flawIn, type Moment } from "./gates.ts";
import { findStory } from "./prd.ts";
import type { Event } from "./reducer.ts";
import { backToExecuting, type Decision, needGates, needPassingChecks, needStage, refuse } from "./stages.ts";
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
  needStage(session, [scope === "story" ? "executing" : "verifying"], `A ${scope} review`);
  if (scope === "story" && findStory(session, storyId).acceptanceCriteria.some(({ verified }) => !verified)) {
    throw new OmsError(
      `${storyId} has criteria that are not verified.`,
      'Prove each one, and record it with "verify-criterion".',
    );
  }
  const earlier = session.rejections.filter((rejection) => rejection.key === key);
  if (earlier.length >= defaults.maxRejections) {
    return refuse(
      key,
      `${key} was rejected ${earlier.length} times.`,
      "Tell the user what the reviewers want, and end your turn.",
    );
  }
  if (scope === "story") return null;
  if (earlier.some((rejection) => rejection.tree === tree)) {
    const fix =
      "Go back to executing and deal with the findings. If they are wrong, ask the user, who can allow another review by answering.";
    return refuse(key, "A reviewer has already rejected these very files.", fix);
  }
  return session.gatesRequired ? needGates(session, GATES.slice(0, GATES.indexOf(scope)), tree) : null;
}

/** One request is open at a time, and a new one takes its place. */
export function requestReview(session: Session, subject: Subject, { tree, now, id }: Moment): Decision {
  const refusal =
    obstacleToReview(session, subject, tree) ?? (subject.scope === "story" ? null : needPassingChecks(session, tree));
  const review: Review = { ...subject, requestId: id, status: "pending", requestedAt: now, tree, witnessed: [] };
  return refusal ?? { events: [{ type: "review-requested", review }] };
}

/** What follows from a sub-agent's last message, as the host's hook reported it. */
export function witness(session: Session, agent: string, report: string, { tree, now }: Moment): Event[] {
  const review = session.review;
  if (review?.status !== "pending" || !defaults.reviewers.includes(agent)) return [];
  const verdict = verdictIn(report, review.requestId);
  const text = clip(report, MAX_REPORT_CHARS);
  if (verdict === "rejected")
    return rejection(session, review, { reviewerAgentId: agent, reviewerFeedback: text, resolvedAt: now });
  return verdict && review.tree === tree ? [{ type: "approval-witnessed", agent, text }] : [];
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

export function fileReview(session: Session, filing: Filing, { tree, now }: Moment): Decision {
  const { verdict, scorecard, criticTier } = filing;
  const review = session.review;
  const askAgain = 'Call prd with action "request-verification" when the work is ready.';
  if (review?.requestId !== filing.requestId)
    throw new OmsError(`${filing.requestId} is not the current request.`, askAgain);
  if (review.status === verdict) return { events: [] };
  if (review.status !== "pending") {
    throw new OmsError(
      `This request was ${review.status}, and the stage is ${session.stage}.`,
      `Deal with any findings. ${askAgain}`,
    );
  }
  const key = ledgerKey(review);
  const agent = /^\W*(?:subagent-|oms:)?(.*?)\W*$/s.exec(filing.reviewerAgentId.toLowerCase())?.[1] ?? "";
  const resolution = { reviewerAgentId: agent, reviewerFeedback: filing.feedback, resolvedAt: now };
  if (verdict === "rejected") return { events: rejection(session, review, resolution) };

  if (!defaults.reviewers.includes(agent))
    return refuse(key, `"${agent}" may not approve.`, `The reviewers are ${defaults.reviewers.join(", ")}.`);
  if (review.tree !== tree)
    return refuse(key, "The request has lapsed: the files changed after it was made.", askAgain);
  const report = review.witnessed.find((each) => each.agent === agent);
  if (!report) {
    const fix = `Run ${agent} as a sub-agent and wait for it. Its last line must be: VERDICT: APPROVED ${review.requestId}`;
    return refuse(key, `The host has shown no approval of this request by ${agent}.`, fix);
  }
  const flaw = scorecard ? flawIn(scorecard) : review.scope === "story" ? null : "This gate needs a scorecard.";
  const lack = review.scope === "code-quality" && !scorecard?.diffStat ? "The scorecard has no diffStat." : null;
  if (flaw ?? lack)
    return refuse(
      key,
      flaw ?? lack ?? "",
      "Submit again with a scorecard that has pass, summary, evidence and diffStat.",
    );
  const entry = { ...entryFor(review, "approved", resolution), reviewerFeedback: report.text, scorecard };
  return { events: [{ type: "gate-resolved", entry, criticTier }] };
}
