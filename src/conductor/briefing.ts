// What the conductor is told. It is short, and never holds an issue's or a review's own text.

import { describeAttachment } from "../campaign/attachment/state.ts";
import type { Order } from "../campaign/events.ts";
import { supportLines } from "../campaign/goal/answer.ts";
import { nextGoal } from "../campaign/goal/waiting.ts";
import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import { endingId, startId } from "../campaign/session/notices.ts";
import { type Campaign, findTicket, type State } from "../campaign/state.ts";
import { describeAnswer } from "../campaign/ticket/notes.ts";
import { firstOf, proofLines } from "../campaign/ticket/proof-summary.ts";
import { isOpen, outcomeOf } from "../campaign/ticket/state.ts";
import { clip, oneLine, plural } from "../platform/text.ts";
import { listedTickets, viewCampaign, viewPulls, viewTicket, viewWaiting } from "../status/view.ts";
import { duration } from "../status/words.ts";
import { describePlan } from "../verify/plan.ts";
import { briefChange, briefSetback, ticketEvidence } from "./evidence.ts";
import { listNoticed } from "./noticed.ts";

const LISTED_ENDED = 10;
const LISTED_CAVEATS = 20;
const LISTED_PLACES = 10;
const LISTED_IN_ENDING = 8;
const LISTED_UNDER_WAY = 5;
/** Claude Code cuts what a hook prints at 10,000 characters. */
const MAX_NEWS_CHARS = 9000;
const ASK_FOR_GOAL = "What goal should OMS work on?";

export function greeting(state: State): string {
  return [...pullNews(state).map((line) => `Pull request ${line}`), opening(state)].join("\n");
}

/** The pull requests of earlier campaigns that need work, were merged or closed, or cannot be read. */
function pullNews(state: State): string[] {
  const lines = viewPulls(state).flatMap(({ is_news, summary }) => (is_news ? [summary] : []));
  return lines.slice(0, LISTED_UNDER_WAY).map((line) => oneLine(line, 500));
}

function opening(state: State): string {
  const { campaign, waiting } = state;
  const next = nextGoal(state);
  if (next) return `Starting: ${oneLine(next.request.goal, 200)}`;
  const queued = waiting.length > 0 ? `\nIn the queue: ${plural(waiting.length, "goal")}.` : "";
  if (campaign && !campaign.end) return `Resuming: ${oneLine(campaign.goal, 200)}${queued}`;
  return campaign?.end
    ? `The last campaign ended: ${campaign.end.ending}.${queued}\n${ASK_FOR_GOAL}`
    : ASK_FOR_GOAL + queued;
}

/** What the model repeats to the operator once their order has been taken. */
export function receipt(state: State, order: Order | null): object {
  if (order?.type === "campaign.accepted") return { accepted: acceptedLines(state) };
  if (order?.type === "attachment.removed") return { attached: [`Removed: ${order.name}. No later role gets it.`] };
  const attached = order && "attachments" in order ? (order.attachments ?? []).map(describeAttachment) : [];
  if (order?.type === "goal.queued") attached.unshift(`The goal is queued as ${order.id}.`);
  return attached.length > 0 ? { attached } : {};
}

function acceptedLines({ campaign }: State): string[] {
  if (!campaign) return [];
  const { leftOut, plan, queue, question, revision } = campaign;
  if (revision) return [startLine(campaign), ...(campaign.attachments ?? []).map(describeAttachment)];
  const more = leftOut.count > leftOut.files.length ? ", …" : "";
  const start = [
    startLine(campaign),
    leftOut.count === 0
      ? "No uncommitted file is left out."
      : `Left out, ${plural(leftOut.count, "uncommitted file")}: ${leftOut.files.join(", ")}${more}`,
  ];
  return [
    ...(queue ? ["Each issue starts from GitHub's default branch, freshly fetched."] : start),
    ...(campaign.attachments ?? []).map(describeAttachment),
    ...(question ? ["It ends in an answer, and changes nothing."] : describePlan(plan)),
  ];
}

function startLine({ base, branch, resumes, revision, question }: Campaign): string {
  if (revision) return `Revises ${branch}, for ${plural(revision.notes.length, "note")}.`;
  if (resumes) return `Goes on with pull request #${resumes.number}, from its branch as GitHub has it.`;
  if (!question?.branch) return `Starts from commit ${base.slice(0, 12)}.`;
  return `Reviews ${question.branch.name}: git diff ${base.slice(0, 12)} ${question.branch.commit.slice(0, 12)}`;
}

export function briefing(state: State, now: number): object {
  const { campaign } = state;
  if (!campaign) return { state: "no campaign" };
  const moment = { state, now, attended: true };
  const view = viewCampaign(moment, campaign);
  const all = listedTickets(campaign);
  const ended = all.filter(outcomeOf);
  const hidden = new Set(ended.slice(0, -LISTED_ENDED));
  const tickets = all
    .filter((ticket) => !hidden.has(ticket))
    .map((ticket) => {
      const { key, stage, health, attempts, resumes_at, pull_request, ci, proof } = viewTicket(
        moment,
        campaign,
        ticket,
      );
      const last = attempts.at(-1);
      return {
        key,
        stage,
        health,
        attempt: last?.number,
        checks: last?.verification,
        grade: last?.grade?.verdict,
        quoted_proof: campaign.end && !view.proof && proofLines(proof, 2),
        resumes_at,
        pull_request,
        quoted_ci: ci,
      };
    });
  const questions = view.questions.map(({ id, text, yes_or_no, consent }) =>
    consent
      ? { id, consent, about: clip(text.split("\n")[0] ?? "", 300) }
      : { id, yes_or_no, quoted_text: clip(text, 6000) },
  );
  const { state: name, branch, commit, partial_branch, pull_request, parked, queue, deadline_at } = view;
  const caveats = view.same_engine && !campaign.answer ? [SAME_ENGINE_NOTE, ...view.caveats] : view.caveats;
  const full = {
    state: name,
    quoted_answer: view.answer,
    quoted_support: campaign.answer && firstOf(supportLines(campaign.answer), LISTED_PLACES),
    quoted_noticed: campaign.end && listNoticed(campaign).slice(0, LISTED_CAVEATS),
    quoted_proof: campaign.end && proofLines(view.proof, LISTED_PLACES),
    quoted_caveats: campaign.end && firstOf(caveats, LISTED_CAVEATS).map((caveat) => clip(caveat, 500)),
    quoted_review: campaign.end && firstOf(view.review_notes.map(describeAnswer), LISTED_CAVEATS),
    quoted_change: view.change && briefChange(view.change, LISTED_IN_ENDING),
    quoted_setbacks: campaign.end && view.setbacks.slice(-2).map(briefSetback),
    remedies: campaign.end && view.remedies,
    goal: clip(campaign.goal, 200),
    reason: campaign.end?.reason,
    branch,
    commit,
    partial_branch,
    pull_request,
    ...(campaign.end ? view.commands : { review: view.commands?.review }),
    took: campaign.end && duration(campaign.end.at - campaign.startedAt),
    tokens: campaign.end && view.tokens.total,
    keep_settings: campaign.end && view.keep_settings,
  };
  const rest = { questions, parked, queue, deadline_at, tickets, tickets_ended: tally(campaign) };
  return compact({ ...full, ...rest });
}

/** Every byte is read again on each of the conductor's requests. */
function compact(account: object): object {
  return JSON.parse(
    JSON.stringify(account, (_, value) =>
      value === null || value === false || value?.length === 0 ? undefined : value,
    ),
  );
}

/** The briefing with what surrounds it. A queued goal starts at once, so the ending before it may be among `untold`. */
export function fullBriefing(state: State, now: number, untold: readonly string[]): object {
  const { campaign, previous } = state;
  const queued = viewWaiting(state).map(({ id, goal, held }) => ({ id, goal: oneLine(goal, 100), held }));
  return {
    ...(previous &&
      untold.includes(endingId(previous)) && {
        goal_before: { ...briefing({ ...state, campaign: previous }, now), remedies: undefined },
      }),
    ...(campaign && untold.includes(startId(campaign)) && { accepted: acceptedLines(state) }),
    ...briefing(state, now),
    ...compact({ quoted_pull_requests: pullNews(state) }),
    ...(queued.length > 0 && { queued_goals: queued }),
  };
}

/** The wake that has the model speak. It holds the account, so that saying it takes one request. */
export function newsLine(state: State, now: number, untold: readonly string[] = []): string {
  // Claude Code puts a wake between tags, which quoted text must not be able to close.
  const isAboutPulls = untold.length > 0 && untold.every((id) => id.startsWith("pull:"));
  const news = isAboutPulls ? { quoted_pull_requests: pullNews(state) } : fullBriefing(state, now, untold);
  const json = JSON.stringify(news).replaceAll("<", "\\u003c");
  return `news ${json.length > MAX_NEWS_CHARS ? "that is too long for a wake: call read_status" : json}`;
}

/** What has happened since the model last heard, in a few lines however long the queue is. */
export function updateLines(state: State, now: number): string | null {
  const { campaign } = state;
  if (!campaign || campaign.end) return null;
  const open = listedTickets(campaign).filter(isOpen);
  const lines = open.slice(0, LISTED_UNDER_WAY).map((ticket) => {
    const { key, stage, attempts } = viewTicket({ state, now, attended: true }, campaign, ticket);
    return `${key}: ${stage}${attempts.length > 0 ? `, attempt ${attempts.length}` : ""}`;
  });
  const asks = campaign.questions.slice(0, LISTED_UNDER_WAY).map(({ id }) => `Question ${id} is open.`);
  return [`OMS update: ${tally(campaign)} tickets have ended.`, ...lines, ...asks].join("\n");
}

function tally(campaign: Campaign): string {
  const all = listedTickets(campaign);
  const archived = campaign.archive.count;
  return `${archived + all.filter(outcomeOf).length} of ${archived + all.length}`;
}

export function ticketBriefing(state: State, key: string): object {
  const ticket = state.campaign && findTicket(state.campaign, key);
  if (!ticket || !state.campaign) return { error: `There is no ticket ${key}.` };
  const { stage, reason, unsealed, gate, proof } = viewTicket(
    { state, now: 0, attended: true },
    state.campaign,
    ticket,
  );
  return compact({
    ...{ key, stage, quoted_reason: reason, unsealed: unsealed.map(({ path }) => path) },
    quoted_gate: gate,
    quoted_proof: proofLines(proof, LISTED_PLACES),
    ...ticketEvidence(state.campaign, ticket),
    whole_story: `oms status --ticket ${key}`,
  });
}
