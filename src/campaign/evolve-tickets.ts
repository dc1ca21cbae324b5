import { must } from "../platform/errors.ts";
import type { Advice, Brief } from "./answers.ts";
import type { Dated, Move } from "./events.ts";
import { WHOLE_KEY } from "./limits.ts";
import { goalTicket, lastAttempt } from "./queries.ts";
import type { Campaign, Ticket } from "./state.ts";

export function newTicket(fields: Pick<Ticket, "key" | "title" | "kind"> & Partial<Ticket>): Ticket {
  return {
    issue: null,
    after: [],
    startedAt: null,
    base: null,
    baseline: null,
    brief: null,
    advised: false,
    unrelated: [],
    unsealed: [],
    unsealRequest: null,
    rulings: [],
    notes: [],
    attempts: [],
    next: null,
    head: null,
    branchAt: null,
    pull: null,
    revives: null,
    revivedAs: null,
    tokens: {},
    outcome: null,
    tidied: false,
    notified: false,
    ...fields,
  };
}

export function takeAdvice(campaign: Campaign, ticket: Ticket, advice: Advice): void {
  const first = must(advice.tickets[0], "ticket in the advice");
  if (ticket.brief) {
    // The criteria stay as first set, so that a retry cannot be made to pass by asking for less.
    advise(ticket, { ...first, criteria: ticket.brief.criteria });
    return;
  }
  const unrelated = new Set(advice.unrelated_failures);
  ticket.unrelated = ticket.baseline?.failures.filter((failure) => unrelated.has(failure)) ?? [];
  if (ticket.kind !== "goal" || advice.tickets.length === 1) {
    if (ticket.kind === "goal") Object.assign(ticket, { key: first.key, title: first.title });
    advise(ticket, first);
    return;
  }
  ticket.key = WHOLE_KEY;
  ticket.brief = { lane: "short", approach: "", criteria: advice.tickets.flatMap(({ criteria }) => criteria) };
  for (const brief of advice.tickets) {
    const part = newTicket({ key: brief.key, title: brief.title, kind: "part", after: brief.after });
    advise(part, brief);
    campaign.tickets.push(part);
  }
}

function advise(ticket: Ticket, { lane, approach, criteria, unseal }: Brief): void {
  ticket.brief = { lane, approach, criteria };
  ticket.advised = true;
  addUnsealed(ticket, unseal);
}

export function addUnsealed(ticket: Ticket, unseal: Ticket["unsealed"]): void {
  ticket.unsealed.push(...unseal.filter(({ path }) => !ticket.unsealed.some((known) => known.path === path)));
}

export function startAttempt(ticket: Ticket, event: Dated<Extract<Move, { type: "attempt.started" }>>): void {
  ticket.attempts.push({
    number: ticket.attempts.length + 1,
    engine: event.engine,
    followUp: event.followUp,
    ground: event.ground,
    feedback: ticket.next?.feedback ?? ticket.attempts.at(-1)?.feedback ?? null,
    startedAt: event.at,
    summary: null,
    commit: event.engine ? null : event.ground.start,
    files: null,
    verification: null,
    grade: null,
    merged: null,
    forfeit: null,
    reflection: null,
    delivered: false,
  });
  Object.assign(ticket, { next: null, advised: false, tidied: false });
}

export function land(campaign: Campaign, ticket: Ticket, commit: string): void {
  if (ticket.kind === "part") must(goalTicket(campaign), "goal for a part").head = commit;
  ticket.head = commit;
  lastAttempt(ticket).delivered = true;
}

export function endTicket(campaign: Campaign, ticket: Ticket, outcome: Ticket["outcome"]): void {
  ticket.outcome = outcome;
  ticket.unsealRequest = null;
  campaign.jobs = campaign.jobs.filter((job) => job.ticket !== ticket.key);
  campaign.questions = campaign.questions.filter((question) => question.ticket !== ticket.key);
  if (campaign.queue) campaign.queue.emptyPolls = 0;
}

export function endCampaign(campaign: Campaign, end: Campaign["end"]): void {
  Object.assign(campaign, { end, jobs: [], questions: [] });
}
