// What outlasts a campaign: the tmux session, its conductor and wakes, the engines' quota, and pull requests.
import type { Dated } from "../events.ts";
import { goOnAlone, tryCodexAgain } from "../job/claude-alone.ts";
import { retryAt } from "../job/retries.ts";
import { addGrowth, restart, restartAndCloseQuestion } from "../job/rules.ts";
import { isLive, NO_TOKENS } from "../job/state.ts";
import { seePull } from "../pull/watched.ts";
import { type Campaign, closeQuestions, liveCampaign, type State } from "../state.ts";
import type { SessionEvent } from "./events.ts";

function noteAwake(campaign: Campaign, at: number): void {
  campaign.deadlineMissed ||= at >= campaign.deadlineAt;
  if (campaign.tickets.some(({ pull }) => pull)) campaign.awakeAt = at;
}

export function evolveSession(state: State, event: Dated<SessionEvent>): void {
  const campaign = liveCampaign(state);
  switch (event.type) {
    case "session.started":
      state.conductorTrouble = null;
      state.routineWakes = event.routineWakes ?? false;
      if (event.checkout) enterCheckout(state, event.checkout);
      if (!campaign) return;
      noteAwake(campaign, event.at);
      // A new session has no panes. Whatever failed while the old session was dying is retried without asking.
      closeQuestions(campaign, ({ kind }) => kind === "fault");
      for (const job of campaign.jobs.filter(isLive)) restart(campaign, job);
      if (event.claudeOnly) goOnAlone(campaign);
      else tryCodexAgain(campaign);
      return;
    case "session.resumed":
      if (campaign) noteAwake(campaign, event.at);
      return;
    case "wake.sent":
      state.wakes.sent = Math.max(state.wakes.sent, event.wake);
      return;
    case "wake.claimed":
      state.wakes.claimed = Math.max(state.wakes.claimed, event.wake);
      state.conductorTrouble = null;
      return;
    case "watchdog.repaired":
      state.lastRepair = { at: event.at, what: event.what };
      return;
    case "pull.seen":
      seePull(state, event);
      return;
    case "engine.parked":
      state.parked[event.engine] = { until: event.until, message: event.message };
      return;
    case "engines.unparked":
      state.parked = {};
      if (!campaign) return;
      tryCodexAgain(campaign);
      // Jobs that are waiting out an outage are retried at once too.
      for (const job of campaign.jobs)
        if (job.status === "waiting" && retryAt(campaign.rules, job.interruption, job.failures))
          restartAndCloseQuestion(campaign, job);
      return;
    case "conductor.interrupted": {
      const { cause, message, at } = event;
      state.conductorTrouble = { cause, message, at, failures: (state.conductorTrouble?.failures ?? 0) + 1 };
      return;
    }
    case "conductor.used": {
      const before = state.conductor?.session === event.session ? state.conductor.tokens : NO_TOKENS;
      if (state.campaign)
        state.campaign.conductorTokens = addGrowth(state.campaign.conductorTokens, before, event.tokens);
      state.conductor = { session: event.session, tokens: event.tokens };
    }
  }
}

/** A copy takes the journal along. The conversations that it names stay the original's, since they are about its files. */
function enterCheckout(state: State, checkout: string): void {
  if (state.checkout !== null && state.checkout !== checkout) {
    state.conductor = null;
    if (state.campaign) Object.assign(state.campaign, { copiedTo: checkout, worker: null });
    for (const job of state.campaign?.jobs ?? []) job.session = null;
  }
  state.checkout = checkout;
}
