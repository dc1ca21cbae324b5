import type { Dated, Fact } from "./events.ts";
import { endTicket, newTicket } from "./evolve-tickets.ts";
import { findTicket } from "./queries.ts";
import type { Campaign } from "./state.ts";

type QueueFact = Extract<Fact, { type: `${"issue" | "queue" | "pull"}.${string}` }>;

export function applyQueueFact(campaign: Campaign, event: Dated<QueueFact>): void {
  const { queue } = campaign;
  if (event.type === "queue.polled") {
    const { result, notes, needsHuman } = event;
    campaign.pollTrouble = needsHuman ? notes : null;
    if (!needsHuman) campaign.questions = campaign.questions.filter(({ kind }) => kind !== "github");
    // A failed poll is never empty, and breaks the run of empty ones.
    if (queue) Object.assign(queue, { result, notes, emptyPolls: result === "empty" ? queue.emptyPolls + 1 : 0 });
    return;
  }
  if (event.type === "issue.admitted") {
    if (!queue || findTicket(campaign, event.key)) return;
    campaign.tickets.push(newTicket({ key: event.key, title: event.title, kind: "issue", issue: event.issue }));
    queue.emptyPolls = 0;
    return;
  }
  const ticket = findTicket(campaign, event.ticket);
  if (!ticket) return;
  switch (event.type) {
    case "issue.withdrawn":
      if (!ticket.outcome) endTicket(campaign, ticket, { kind: "dropped", reason: event.reason, at: event.at });
      return;
    case "issue.notified":
      ticket.notified = true;
      return;
    case "pull.changed":
      if (!ticket.pull) return;
      ticket.pull.checks = event.checks;
      if (event.checks !== "closed" || ticket.outcome) return;
      endTicket(campaign, ticket, { kind: "done", reason: "Its pull request was closed.", at: event.at });
      return;
    case "pull.feedback":
      ticket.pull?.feedback.push({ kind: event.kind, text: event.text });
      if (ticket.pull && ticket.outcome?.kind === "done") ticket.outcome = null;
  }
}
