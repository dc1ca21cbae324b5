// A candidate that has passed: its branch, its pull request, and what GitHub sends back.
import { landPart } from "../goal/parts.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, ownerOf } from "../state.ts";
import { type Handlers, type Moment, run, type Step } from "../steps.ts";
import { endTicket, finish } from "./ending.ts";
import { isOpen, isRevived, type Pull, type Ticket } from "./state.ts";

function land({ campaign, ticket }: { campaign: Campaign; ticket: Ticket }, { commit }: { commit: string }): void {
  ownerOf(campaign, ticket).head = commit;
  ticket.phase = { name: "delivered" };
}

export const deliveryHandlers = {
  "ticket.landed": land,
  "candidate.integrated": land,
  "candidate.delivered"({ campaign, ticket }, { commit, pull, at }) {
    land({ campaign, ticket }, { commit });
    if (!pull || ticket.kind === "part") return;
    ticket.pull = { ...pull, pushed: commit, pushedAt: at, checks: "pending", feedback: standingFeedback(ticket.pull) };
  },
  "branch.moved"({ campaign, ticket }, { commit }) {
    ownerOf(campaign, ticket).branchAt = commit;
  },
  /** A conflict needs no new advice. Feedback from outside may need a test unsealed, which the worker can ask for. */
  "follow_up.prepared"({ ticket }, { ground: startPoint, feedback, covers }) {
    const overtaken = ticket.phase.name === "delivering";
    ticket.phase = { name: "ready", next: { startPoint, followUp: true, feedback }, overtaken };
    if (ticket.pull) ticket.pull.feedback = ticket.pull.feedback.filter(({ text }) => !covers.includes(text));
  },
  "pull.changed"({ campaign, ticket }, { checks, merged, at }) {
    if (!ticket.pull) return;
    ticket.pull.checks = checks;
    if (checks !== "closed") return;
    if (merged === false && (isOpen(ticket) || ticket.phase.name === "done"))
      endTicket(campaign, ticket, "dropped", "Its pull request was closed without being merged.", at);
    else if (isOpen(ticket))
      endTicket(campaign, ticket, "done", `Its pull request was ${merged ? "merged" : "closed"}.`, at);
  },
  "pull.feedback"({ ticket }, { kind, text }) {
    if (!ticket.pull || ticket.pull.checks === "closed") return;
    ticket.pull.feedback.push({ kind, text });
    if (ticket.phase.name === "done") ticket.phase = { name: "delivered" };
  },
} satisfies Handlers;

/** What outlasts a push or a revival. A failed check or a conflict is reported again if it is still true. */
export function standingFeedback(pull: Pull | null): Pull["feedback"] {
  return pull?.feedback.filter(({ kind }) => kind === "review") ?? [];
}

/** The verified commit that the ticket's branch has yet to move to. */
export function commitOwed(ticket: Ticket): string | null {
  const isCalledOff = ticket.phase.name === "dropped" && ticket.pull?.checks !== "closed";
  if (ticket.kind === "part" || isCalledOff || isRevived(ticket)) return null;
  return ticket.head === ticket.branchAt ? null : ticket.head;
}

export function deliver(moment: Moment, ticket: Ticket, commit: string): Step {
  const { campaign } = moment;
  if (ticket.kind === "part") return landPart(moment, ticket, commit);
  if (campaign.push === "ask") return ask(moment, "push", campaign, ticket, commit);
  if (campaign.push === "allowed" || campaign.rules.signs) return run(moment, ticket, "deliver");
  return { type: "ticket.landed", ticket: ticket.key, commit };
}

export function awaitReview(moment: Moment, ticket: Ticket): Step {
  const { campaign, now } = moment;
  const { pull } = ticket;
  if (pull && pull.feedback.length > 0) return run(moment, ticket, "refresh");
  if (pull?.checks !== "pending") return finish(ticket, "done");
  if (now < pull.pushedAt + campaign.rules.checksWaitMs || campaign.pollTrouble) return null;
  return finish(ticket, "done", "GitHub's checks were still pending when OMS stopped waiting.");
}
