// The campaign as a whole: its start, its deadline and budget, and its end.

import { noCorrections } from "../checks/state.ts";
import type { Dated } from "../events.ts";
import { isLive, NO_TOKENS } from "../job/state.ts";
import { EMPTY_POLLS_TO_COMPLETE } from "../limits.ts";
import { clearPullNews } from "../pull/watched.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, closeQuestions, goalTicket, liveCampaign, NO_ARCHIVE, type State } from "../state.ts";
import type { Handlers, Moment, Step } from "../steps.ts";
import { isOpen, outcomeOf } from "../ticket/state.ts";
import type { Accepted, Ending } from "./events.ts";
import { firstTicket } from "./first-ticket.ts";
import { remember } from "./history.ts";
import { hold } from "./waiting.ts";

export function accept(state: State, { type, seq, at, approvePlan, label, ...terms }: Dated<Accepted>): void {
  if (liveCampaign(state)) return;
  const { rules, revision } = terms;
  const earlier = revision?.result;
  remember(state, seq - 1);
  const hasWaited = state.waiting.some(({ request }) => request.id === terms.id);
  state.waiting = state.waiting.filter(({ request }) => request.id !== terms.id);
  clearPullNews(state, terms.resumes?.url);
  state.previous = state.campaign;
  state.campaign = {
    ...terms,
    hasWaited,
    advisorHasAsked: false,
    replan: false,
    testCommand: null,
    corrections: {
      ...noCorrections(terms.plan),
      unrelated: (terms.resumes ?? earlier)?.unrelated ?? [],
      declined: [...(earlier?.declined ?? [])],
    },
    startedAt: at,
    firstSeq: seq,
    deadlineAt: at + rules.deadlineMs,
    deadlineMissed: false,
    tokenLimit: rules.tokenBudget,
    awaitsPlanApproval: approvePlan && label === null,
    queue: label === null ? null : { label, emptyPolls: 0, result: "waiting", notes: [] },
    pollTrouble: null,
    tickets: label === null ? [firstTicket(terms, at)] : [],
    archive: { ...NO_ARCHIVE },
    jobs: [],
    questions: [],
    notWaived: [...(earlier?.notWaived ?? [])],
    approved: [...(earlier?.approved ?? [])],
    conductorTokens: NO_TOKENS,
    answer: null,
    noticed: [...(revision?.noticed ?? [])],
    worker: revision?.worker ?? null,
    end: null,
  };
}

export const goalHandlers = {
  "deadline.extended"({ campaign }, { at, byMs }) {
    extendDeadline(campaign, at, byMs);
    // Codex's allowance may now return in time.
    closeQuestions(campaign, ({ kind }) => kind === "alone");
    if (campaign.end?.ending === "expired") campaign.end = null;
  },
  "campaign.stopped"({ state, campaign }, { at, seq }) {
    endCampaign(campaign, "stopped", "The operator stopped it.", at);
    for (const goal of state.waiting) hold(goal, "The operator stopped the campaign before it.", seq);
  },
  "campaign.ended": ({ campaign }, { ending, reason, at }) => endCampaign(campaign, ending, reason, at),
} satisfies Handlers;

export function extendDeadline(campaign: Campaign, now: number, byMs = campaign.rules.deadlineMs): void {
  campaign.deadlineAt = Math.max(campaign.deadlineAt, now) + byMs;
  campaign.deadlineMissed = false;
  closeQuestions(campaign, ({ kind }) => kind === "deadline");
}

export function endCampaign(campaign: Campaign, ending: Ending, reason: string | null, at: number): void {
  Object.assign(campaign, { end: { ending, reason, at }, jobs: [], questions: [] });
}

export function reopenCampaign(campaign: Campaign, now: number): void {
  campaign.end = null;
  if (campaign.deadlineAt <= now) extendDeadline(campaign, now);
}

export const endWith = (ending: Ending, reason: string | null): Step => ({ type: "campaign.ended", ending, reason });

export function decideOverBudget(moment: Moment): Step {
  const spending = moment.campaign.jobs.find((job) => job.engine && isLive(job));
  return spending ? { do: "pause", job: spending } : ask(moment, "budget", moment.campaign);
}

export function decideEnding(campaign: Campaign): Step {
  if (campaign.tickets.some(isOpen)) return null;
  const goal = goalTicket(campaign);
  const outcome = goal && outcomeOf(goal);
  if (outcome?.name === "done") return endWith("completed", null);
  if (outcome) return endWith(outcome.name === "dropped" ? "stopped" : "blocked", outcome.reason);
  const owesComment = campaign.tickets.some(({ phase }) => phase.name === "blocked" && !phase.notified);
  const isDrained = (campaign.queue?.emptyPolls ?? 0) >= EMPTY_POLLS_TO_COMPLETE;
  return isDrained && !owesComment ? endWith("completed", null) : null;
}
