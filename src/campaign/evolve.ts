// What each event means. `evolve` is total: an event that comes too late to matter changes nothing.
import { produce } from "immer";
import type { CampaignEvent, Dated, Fact, Move } from "./events.ts";
import { applyJobFact, newJob, release, tokensSince } from "./evolve-jobs.ts";
import { applyOrder } from "./evolve-orders.ts";
import { applyQueueFact } from "./evolve-queue.ts";
import { endCampaign, endTicket, land, startAttempt } from "./evolve-tickets.ts";
import { isLive, isStale, liveCampaign, ticketOf } from "./queries.ts";
import { type Campaign, initialState, type State } from "./state.ts";

export function evolve(state: State, event: Dated<CampaignEvent>): State {
  return produce(state, (draft) => {
    draft.seq = event.seq;
    if (!isStale(state, event)) apply(draft, event);
  });
}

export const campaignReducer = { name: "campaign-2", initial: initialState, evolve };

function apply(state: State, event: Dated<CampaignEvent>): void {
  switch (event.type) {
    case "campaign.accepted":
    case "question.answered":
    case "ticket.guided":
    case "ticket.dropped":
    case "ticket.revived":
    case "campaign.stopped":
    case "engines.unparked":
    case "deadline.extended":
      applyOrder(state, event);
      return;
    case "wake.sent":
      state.wakes.sent = Math.max(state.wakes.sent, event.wake);
      return;
    case "wake.claimed":
      state.wakes.claimed = Math.max(state.wakes.claimed, event.wake);
      state.conductorTrouble = null;
      return;
    case "conductor.interrupted": {
      const { cause, message, at } = event;
      state.conductorTrouble = { cause, message, at, failures: (state.conductorTrouble?.failures ?? 0) + 1 };
      return;
    }
    case "session.started":
      state.conductorTrouble = null;
      if (state.campaign && !state.campaign.end) restart(state.campaign, event.at);
      return;
    case "watchdog.repaired":
      state.lastRepair = { at: event.at, what: event.what };
      return;
    case "engine.parked":
      state.parked[event.engine] = { until: event.until, message: event.message };
      return;
    case "conductor.used": {
      const before = state.conductor?.session === event.session ? state.conductor.tokens : { input: 0, output: 0 };
      if (state.campaign)
        state.campaign.conductorTokens = tokensSince(state.campaign.conductorTokens, before, event.tokens);
      state.conductor = { session: event.session, tokens: event.tokens };
      return;
    }
    default: {
      const campaign = liveCampaign(state);
      if (campaign) applyToCampaign(campaign, event);
    }
  }
}

/** A new session has no panes. That is nobody's failure, and what failed as the old one died is tried again unasked. */
function restart(campaign: Campaign, now: number): void {
  campaign.deadlineMissed ||= now >= campaign.deadlineAt;
  campaign.questions = campaign.questions.filter(({ kind }) => kind !== "fault");
  for (const job of campaign.jobs.filter(isLive)) {
    release(campaign, job);
    Object.assign(job, { interruption: null, failures: 0 });
  }
}

type AboutTheRepository = { type: `${"wake" | "watchdog" | "engine" | "conductor"}.${string}` | "session.started" };

function applyToCampaign(campaign: Campaign, event: Dated<Exclude<Move | Fact, AboutTheRepository>>): void {
  switch (event.type) {
    case "session.resumed":
      campaign.deadlineMissed ||= event.at >= campaign.deadlineAt;
      return;
    case "plan.sealed":
      campaign.plan = event.plan;
      campaign.replan = null;
      for (const ticket of campaign.tickets) if (ticket.baseline?.cannotStart) ticket.baseline = null;
      return;
    case "ticket.started":
      Object.assign(ticketOf(campaign, event.ticket), { base: event.base, startedAt: event.at });
      return;
    case "attempt.started":
      startAttempt(ticketOf(campaign, event.ticket), event);
      return;
    case "job.requested":
      campaign.jobs.push(newJob(event));
      ticketOf(campaign, event.ticket).startedAt ??= event.at;
      return;
    case "job.bound":
      for (const job of campaign.jobs.filter(({ id, status }) => id === event.job && status === "waiting")) {
        Object.assign(job, { status: "bound", pane: event.pane, nonce: event.nonce });
      }
      return;
    case "job.activated":
      for (const job of campaign.jobs.filter(({ id }) => id === event.job)) {
        Object.assign(job, { status: "running", activatedAt: event.at });
        job.last = { seq: event.seq, at: event.at, action: "Starting" };
      }
      return;
    case "job.paused":
      for (const job of campaign.jobs) if (job.id === event.job && isLive(job)) release(campaign, job);
      return;
    case "job.stopped":
      campaign.jobs = campaign.jobs.filter(({ id }) => id !== event.job);
      return;
    case "ticket.landed":
      land(campaign, ticketOf(campaign, event.ticket), event.commit);
      return;
    case "branch.moved":
      ticketOf(campaign, event.ticket).branchAt = event.commit;
      return;
    case "ticket.ended":
      endTicket(campaign, ticketOf(campaign, event.ticket), {
        kind: event.outcome,
        reason: event.reason,
        at: event.at,
      });
      return;
    case "ticket.tidied":
      ticketOf(campaign, event.ticket).tidied = true;
      return;
    case "question.asked":
      campaign.questions.push({ ...event.question, askedSeq: event.seq });
      return;
    case "campaign.ended":
      endCampaign(campaign, { ending: event.ending, reason: event.reason, at: event.at });
      return;
    case "issue.admitted":
    case "issue.withdrawn":
    case "issue.notified":
    case "queue.polled":
    case "pull.changed":
    case "pull.feedback":
      applyQueueFact(campaign, event);
      return;
    default:
      applyJobFact(campaign, event);
  }
}
