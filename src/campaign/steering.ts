// Which of the operator's orders the campaign can take now.
import type { Order } from "./events.ts";
import { findTicket, liveCampaign, passed } from "./queries.ts";
import type { Campaign, State, Ticket } from "./state.ts";

/** Why the order cannot be taken, or null when it can. */
export function refusal(state: State, order: Order): string | null {
  const { campaign } = state;
  if (order.type === "campaign.accepted") {
    return liveCampaign(state) ? "A campaign is still running. Let it finish, or stop it first." : null;
  }
  if (order.type === "engines.unparked") return null;
  if (!campaign) return "There is no campaign yet.";
  const ending = campaign.end?.ending;
  const ended = `The campaign is over (${ending}). Give a new goal instead.`;
  if (order.type === "campaign.stopped") return ending ? ended : null;
  if (order.type === "deadline.extended") return ending && ending !== "expired" ? ended : null;
  if (order.type === "question.answered") {
    return campaign.questions.some(({ id }) => id === order.id) ? null : `The question ${order.id} is not open.`;
  }
  const ticket = findTicket(campaign, order.ticket);
  if (!ticket)
    return `There is no ticket ${order.ticket}. There are: ${campaign.tickets.map(({ key }) => key).join(", ")}.`;
  if (order.type === "ticket.revived") return ending === "stopped" ? ended : cannotRevive(ticket);
  const isBlockedPart = ticket.kind === "part" && ticket.outcome?.kind === "blocked" && !ticket.revivedAs;
  if (order.type === "ticket.dropped" && isBlockedPart) return ending && ending !== "blocked" ? ended : null;
  if (ending) return ended;
  if (ticket.outcome) return `${ticket.key} is already ${ticket.outcome.kind}.`;
  const last = ticket.attempts.at(-1);
  if (order.type === "ticket.guided" && last && passed(last) && !ticket.next)
    return `${ticket.key} has already passed, so no worker would hear this. Give it as a goal that builds on the result.`;
  const leavesParts = ticket.kind === "goal" && campaign.tickets.some((other) => other !== ticket && !other.outcome);
  return order.type === "ticket.dropped" && leavesParts ? "That is the whole goal. Stop the campaign instead." : null;
}

function cannotRevive({ key, outcome, attempts, revivedAs }: Ticket): string | null {
  if (outcome?.kind !== "blocked") return `${key} is not blocked.`;
  if (revivedAs) return `${key} was already revived as ${revivedAs}.`;
  return attempts.length === 0 ? `${key} only waits for another ticket. Revive that one, or drop this one.` : null;
}

/** The first of `key-2`, `key-3`… that no ticket has. */
export function freshKey(campaign: Campaign, key: string): string {
  let number = 2;
  while (findTicket(campaign, `${key}-${number}`)) number++;
  return `${key}-${number}`;
}
