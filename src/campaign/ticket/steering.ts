// The operator's orders about one ticket, and when each is refused.
import type { Order } from "../events.ts";
import { gatherCriteria } from "../goal/parts.ts";
import { reopenCampaign } from "../goal/rules.ts";
import { release } from "../job/rules.ts";
import { isLive } from "../job/state.ts";
import { type Campaign, findTicket, isKeyTaken, jobsOf, ownerOf, partsOf } from "../state.ts";
import type { Handlers } from "../steps.ts";
import { standingFeedback } from "./delivery.ts";
import { endTicket } from "./ending.ts";
import { planAgain } from "./replanning.ts";
import { isOpen, isRevived, nextAttempt, passed, type Ticket } from "./state.ts";

export const steeringHandlers = {
  /** A running worker, grader or answerer is restarted in its own conversation, so that it hears at once. */
  "ticket.guided"({ campaign, ticket }, { words }) {
    ticket.notes.push(words);
    for (const job of ticket.kind === "goal" ? campaign.jobs : jobsOf(campaign, ticket)) {
      if (["work", "grade", "answer"].includes(job.kind) && isLive(job)) release(campaign, job);
    }
  },
  "ticket.replanned"({ campaign, ticket }, { words, files, at }) {
    const attempt = ticket.attempts.at(-1);
    const phase = ticket.phase.name === "ruling" ? ticket.phase.resume : ticket.phase;
    if (attempt && files && phase.name === "working") attempt.files = files;
    planAgain(campaign, ticket, words, at);
    releaseDependents(campaign);
    reopenCampaign(campaign, at);
  },
  /** The whole goal is then judged without a dropped part, or its follow-up would do what the operator called off. */
  "ticket.dropped"({ campaign, ticket }, { words, at }) {
    endTicket(campaign, ticket, "dropped", "The operator dropped it.", at);
    if (ticket.kind !== "part") return;
    const goal = ownerOf(campaign, ticket);
    gatherCriteria(campaign);
    goal.notes.push(`"${ticket.title}" is dropped, and is no longer part of the goal: ${words}`);
    if (goal.phase.name !== "blocked") return;
    goal.phase = { name: "queued" };
    reopenCampaign(campaign, at);
  },
  "ticket.revived"({ campaign, ticket: old }, { key, words, edits, at }) {
    if (old.phase.name !== "blocked" || !old.phase.next) return;
    const { startPoint, feedback } = old.phase.next;
    const next = { startPoint: { ...startPoint, start: edits ?? startPoint.start }, followUp: false, feedback };
    const fresh = { key, revives: old.key, startedAt: null, attempts: [], rulings: [], tokens: {}, lessons: [] };
    const kept = { notes: [...old.notes, words], unsealed: [...old.unsealed], brief: old.brief && { ...old.brief } };
    const revived: Ticket = { ...old, ...fresh, ...kept, phase: { name: "advising", next } };
    if (revived.pull) revived.pull = { ...revived.pull, feedback: standingFeedback(revived.pull) };
    campaign.tickets.push(revived);
    old.phase.revivedAs = key;
    for (const ticket of campaign.tickets)
      if (ticket.kind === "part") ticket.after = ticket.after.map((other) => (other === old.key ? key : other));
    releaseDependents(campaign);
    reopenCampaign(campaign, at);
  },
} satisfies Handlers;

/** A ticket that was blocked only by another waits for it again. */
function releaseDependents({ tickets }: Campaign): void {
  for (const ticket of tickets)
    if (ticket.phase.name === "blocked" && !ticket.phase.next) ticket.phase = { name: "queued" };
}

/** `over` is the refusal to give if the campaign has ended and this order cannot reopen it. */
export function ticketRefusal(
  campaign: Campaign,
  order: Order & { ticket: string },
  over: string | null,
): string | null {
  const ticket = findTicket(campaign, order.ticket);
  if (!ticket && isKeyTaken(campaign, order.ticket))
    return `${order.ticket} ended long ago, and is archived. To have it tried again, label its issue again.`;
  if (!ticket)
    return `There is no ticket ${order.ticket}. There are: ${campaign.tickets.map(({ key }) => key).join(", ")}.`;
  const { key, kind, phase } = ticket;
  const ending = campaign.end?.ending;
  if (order.type === "ticket.revived") return ending === "stopped" ? over : cannotRevive(ticket);
  const reopens = order.type === "ticket.replanned" || (order.type === "ticket.dropped" && kind === "part");
  if (reopens && phase.name === "blocked" && !isRevived(ticket)) return ending === "blocked" ? null : over;
  if (ending === "completed" && ticket.branchAt && kind === "goal")
    return "The goal is completed. To have its result changed, pass these words on as a `revise` order.";
  if (over) return over;
  const isPassedPart = kind === "part" && (phase.name === "done" || hasPassed(ticket));
  if (order.type === "ticket.replanned" && isPassedPart)
    return `${key} has already passed. Have the whole goal planned again instead.`;
  if (!isOpen(ticket)) return `${key} is already ${phase.name}.`;
  if (order.type !== "ticket.dropped" && hasPassed(ticket))
    return `${key} has already passed, so no worker would hear this. Pass it on as a \`revise\` order once its branch is there.`;
  const leavesParts = kind === "goal" && partsOf(campaign).some(isOpen);
  return order.type === "ticket.dropped" && leavesParts ? "That is the whole goal. Stop the campaign instead." : null;
}

function hasPassed(ticket: Ticket): boolean {
  if (ticket.phase.name === "delivered") return true;
  return ticket.attempts.slice(-1).some((last) => passed(last) && !last.superseded) && !nextAttempt(ticket);
}

function cannotRevive({ key, phase }: Ticket): string | null {
  if (phase.name !== "blocked") return `${key} is not blocked.`;
  if (phase.revivedAs) return `${key} was already revived as ${phase.revivedAs}.`;
  return phase.next ? null : `${key} only waits for another ticket. Revive that one, or drop this one.`;
}
