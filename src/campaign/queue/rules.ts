// How much of a GitHub queue to take on, and what its polls mean.
import type { Fact } from "../events.ts";
import { EMPTY_POLLS_TO_COMPLETE } from "../limits.ts";
import { type Campaign, closeQuestions, isKeyTaken } from "../state.ts";
import type { Handlers } from "../steps.ts";
import { endTicket } from "../ticket/ending.ts";
import { isOpen, newStandalone } from "../ticket/state.ts";
import type { Poll } from "./events.ts";

export const queueHandlers = {
  "queue.polled"({ campaign }, { result, notes, needsHuman }) {
    const { queue } = campaign;
    campaign.pollTrouble = needsHuman ? notes : null;
    if (!needsHuman) closeQuestions(campaign, ({ kind }) => kind === "github");
    // A failed poll is never empty, and breaks the run of empty ones.
    if (queue) Object.assign(queue, { result, notes, emptyPolls: result === "empty" ? queue.emptyPolls + 1 : 0 });
  },
  "issue.admitted"({ campaign }, { key, title, issue }) {
    if (!campaign.queue || isKeyTaken(campaign, key)) return;
    campaign.tickets.push({ ...newStandalone(key, title), kind: "issue", issue });
    campaign.queue.emptyPolls = 0;
  },
  "issue.withdrawn"({ campaign, ticket }, { reason, at }) {
    if (isOpen(ticket)) endTicket(campaign, ticket, "dropped", reason, at);
  },
  "issue.notified"({ ticket: { phase } }) {
    if (phase.name === "blocked") phase.notified = true;
  },
} satisfies Handlers;

/** Issues are taken only as there is room, so that their text and base are fresh, and other operators get their share. */
export function admissionLimit({ tickets, plan, questions }: Campaign): number {
  const asking = new Set(questions.flatMap(({ ticket }) => ticket ?? []));
  const working = tickets.filter(isOpen).filter(({ key, phase }) => phase.name !== "delivered" && !asking.has(key));
  return asking.size > plan.maxParallel ? 0 : Math.max(0, plan.maxParallel - working.length);
}

/** Null for a poll that says nothing new, so that an idle campaign appends nothing. */
export function pollToRecord(campaign: Campaign | null, poll: Poll): Fact | null {
  if (!campaign) return null;
  const { queue, tickets, pollTrouble } = campaign;
  const result = poll.result === "empty" && tickets.some(isOpen) ? "waiting" : poll.result;
  const changesQueue =
    queue !== null &&
    (result !== queue.result ||
      poll.notes.join("\n") !== queue.notes.join("\n") ||
      (result === "empty" && queue.emptyPolls < EMPTY_POLLS_TO_COMPLETE));
  const isNews = changesQueue || poll.needsHuman !== (pollTrouble !== null);
  return isNews ? { ...poll, type: "queue.polled", result } : null;
}
