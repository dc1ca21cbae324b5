import { type Campaign, closeQuestions } from "../state.ts";
import type { Handlers, Step } from "../steps.ts";
import { nextAttempt, type Outcome, outcomeOf, type Ticket } from "./state.ts";

export const endingHandlers = {
  "ticket.ended": ({ campaign, ticket }, { outcome, reason, at }) => endTicket(campaign, ticket, outcome, reason, at),
  "ticket.tidied"({ ticket }) {
    const outcome = outcomeOf(ticket);
    if (outcome) outcome.tidied = true;
    ticket.lessons &&= [];
  },
} satisfies Handlers;

export function endTicket(
  campaign: Campaign,
  ticket: Ticket,
  name: Outcome["name"],
  reason: string | null,
  at: number,
): void {
  const ended = { reason, at, tidied: false };
  ticket.phase = name === "blocked" ? { name, ...ended, next: nextAttempt(ticket) } : { name, ...ended };
  campaign.jobs = campaign.jobs.filter((job) => job.ticket !== ticket.key);
  // The push question is for the whole campaign, but names one ticket's branch.
  closeQuestions(campaign, ({ kind, ticket: key, subjects }) => (kind === "push" ? subjects[0] : key) === ticket.key);
  if (campaign.queue) campaign.queue.emptyPolls = 0;
}

export function finish(ticket: Ticket, outcome: "done" | "blocked", reason: string | null = null): Step {
  return { type: "ticket.ended", ticket: ticket.key, outcome, reason };
}
