// From the first advice to the first attempt.
import { must } from "../../platform/errors.ts";
import { checkWhole, gatherCriteria, isUntouched, split, startPart } from "../goal/parts.ts";
import { ask } from "../question/kinds.ts";
import type { Change } from "../replies.ts";
import { type Campaign, isSplit, ownerOf } from "../state.ts";
import type { Handlers, Moment, Step } from "../steps.ts";
import { firstAttempt, startAttempt, takeBrief } from "./attempts.ts";
import { maySplit } from "./replanning.ts";
import { nextAttempt, type Ticket } from "./state.ts";

export const planningHandlers = {
  "advice.given"({ campaign, ticket }, { advice }) {
    const { phase } = ticket;
    if (phase.name === "planning" && advice.questions?.length) {
      phase.questions = advice.questions;
      campaign.advisorHasAsked = true;
      return;
    }
    const first = must(advice.tickets[0], "ticket in the advice");
    const splits = maySplit(campaign, ticket) && (advice.tickets.length > 1 || isSplit(campaign, ticket));
    const next = nextAttempt(ticket);
    ticket.phase = next && !splits ? { name: "ready", next } : { name: "queued" };
    if (phase.name === "advising") return takeBrief(ticket, first);

    if (advice.change) takeTitleAndBranch(campaign, ticket, advice.change);
    const unrelated = new Set(advice.unrelated_failures);
    if (ticket.kind !== "part") ticket.unrelated = ticket.baseline?.failures.filter((id) => unrelated.has(id)) ?? [];
    if (ticket.kind === "goal" && splits) return split(campaign, ticket, advice.tickets);
    if (isUntouched(campaign, ticket)) ticket.key = first.key;
    if (ticket.kind !== "issue") ticket.title = first.title;
    takeBrief(ticket, first);
    if (ticket.kind === "part") gatherCriteria(campaign);
  },
  "ticket.started"({ ticket }, { base, at }) {
    Object.assign(ticket, { base, startedAt: at });
    ticket.phase = { name: "ready", next: firstAttempt(base) };
  },
} satisfies Handlers;

/** A branch that exists keeps its name. */
function takeTitleAndBranch(campaign: Campaign, ticket: Ticket, { title, branch: words }: Change): void {
  if (ticket.kind === "goal") ticket.title = title;
  if (ticket.kind === "part" || ticket.branchAt || ticket.pull) return;
  const branch = `${campaign.branch.slice(0, "oms/".length)}${words.replace(/-+$/, "")}-${campaign.id}`;
  if (ticket.issue) ticket.issue.branch = `${branch}-${ticket.key}`;
  else campaign.branch = branch;
}

export function leaveQueue(moment: Moment, ticket: Ticket): Step {
  const { campaign } = moment;
  const owner = ownerOf(campaign, ticket);
  const isPlanned = campaign.tickets.every(({ phase }) => phase.name !== "planning");
  if (campaign.awaitsPlanApproval) return isPlanned ? ask(moment, "plan", campaign, owner) : null;
  if (ticket.kind === "part") return startPart(moment, ticket);
  if (ticket.kind === "goal" && isSplit(campaign, ticket)) return checkWhole(moment, ticket);
  return startAttempt(moment, ticket, firstAttempt(must(ticket.base, "base")));
}
