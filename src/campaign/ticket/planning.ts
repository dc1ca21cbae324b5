// From the first advice to the first attempt.
import { must } from "../../platform/errors.ts";
import type { Change } from "../answers.ts";
import { checkWhole, split, startPart } from "../goal/parts.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, isSplit, ownerOf } from "../state.ts";
import type { Handlers, Moment, Step } from "../steps.ts";
import { firstAttempt, startAttempt, takeBrief } from "./attempts.ts";
import type { Ticket } from "./state.ts";

export const planningHandlers = {
  "advice.given"({ campaign, ticket }, { advice }) {
    const first = must(advice.tickets[0], "ticket in the advice");
    if (ticket.phase.name === "advising") {
      ticket.phase = { name: "ready", next: ticket.phase.next };
      return takeBrief(ticket, first);
    }
    ticket.phase = { name: "queued" };
    if (advice.change) name(campaign, ticket, advice.change);
    const unrelated = new Set(advice.unrelated_failures);
    ownerOf(campaign, ticket).unrelated = ticket.baseline?.failures.filter((failure) => unrelated.has(failure)) ?? [];
    if (ticket.kind === "goal" && advice.tickets.length > 1) return split(campaign, ticket, advice.tickets);
    if (ticket.kind === "goal") Object.assign(ticket, { key: first.key, title: first.title });
    takeBrief(ticket, first);
  },
  "ticket.started"({ ticket }, { base, at }) {
    Object.assign(ticket, { base, startedAt: at });
    ticket.phase = { name: "ready", next: firstAttempt(base) };
  },
} satisfies Handlers;

/** A branch that exists keeps its name. */
function name(campaign: Campaign, ticket: Ticket, { title, branch: words }: Change): void {
  if (ticket.kind === "goal") ticket.title = title;
  if (ticket.kind === "part" || ticket.branchAt || ticket.pull) return;
  const branch = `${campaign.branch.slice(0, "oms/".length)}${words.replace(/-+$/, "")}-${campaign.id}`;
  if (ticket.issue) ticket.issue.branch = `${branch}-${ticket.key}`;
  else campaign.branch = branch;
}

export function leaveQueue(moment: Moment, ticket: Ticket): Step {
  const { campaign } = moment;
  const owner = ownerOf(campaign, ticket);
  if (campaign.awaitsPlanApproval) return ask(moment, "plan", campaign, owner);
  if (ticket.kind === "part") return startPart(moment, ticket);
  if (ticket.kind === "goal" && isSplit(campaign, ticket)) return checkWhole(moment, ticket);
  return startAttempt(moment, ticket, firstAttempt(must(ticket.base, "base")));
}
