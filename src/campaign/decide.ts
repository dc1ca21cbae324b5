// The campaign's rules start here: given what has happened and the time, the one next step.
import { removalRefusal } from "./attachment/rules.ts";
import { awaitsChecks, decideChecks, disputeRefusal } from "./checks/rules.ts";
import type { Order } from "./events.ts";
import { decideEnding, decideOverBudget, endWith } from "./goal/rules.ts";
import { decideWaiting, isAboutWaiting, waitingRefusal } from "./goal/waiting.ts";
import { decideJob } from "./job/rules.ts";
import { ask } from "./question/kinds.ts";
import { decideArchive } from "./queue/archive.ts";
import { jobsOf, liveCampaign, type State, totalTokens } from "./state.ts";
import type { Boundary, Moment, Step } from "./steps.ts";
import { commitOwed } from "./ticket/delivery.ts";
import { decideTicket } from "./ticket/rules.ts";
import { isOpen, outcomeOf, type Ticket } from "./ticket/state.ts";
import { ticketRefusal } from "./ticket/steering.ts";

export function decide(state: State, now: number): NonNullable<Step> | Exclude<Boundary, "step_limit"> {
  const campaign = liveCampaign(state);
  if (!campaign) return decideWaiting(state) ?? "terminal";
  return decideCampaign({ state, campaign, now }) ?? (campaign.questions.length > 0 ? "needs_human" : "wait");
}

function decideCampaign(moment: Moment): Step {
  const { campaign, now } = moment;
  if (campaign.deadlineMissed) return ask(moment, "deadline", campaign);
  if (now >= campaign.deadlineAt) return endWith("expired", "The deadline passed before the work was done.");
  const faults = campaign.questions.filter(({ kind }) => kind === "fault").map(({ ticket }) => ticket);
  if (faults.includes(null)) return null;
  const pollTrouble = campaign.pollTrouble && ask(moment, "github", campaign.pollTrouble);
  if (pollTrouble) return pollTrouble;
  if (campaign.replan) return { do: "seal", command: campaign.testCommand };

  const tickets = campaign.tickets.filter(({ key }) => !faults.includes(key));
  for (const ticket of tickets) {
    const commit = commitOwed(ticket);
    if (commit) return { do: "branch", ticket, commit };
  }
  const untidy = campaign.tickets.find((ticket) => outcomeOf(ticket)?.tidied === false);
  if (untidy) return { do: "tidy", ticket: untidy };
  const archiving = decideArchive(campaign);
  if (archiving) return archiving;
  const ending = faults.length === 0 && decideEnding(campaign);
  if (ending) return ending;
  if (campaign.tokenLimit !== null && totalTokens(campaign) >= campaign.tokenLimit) return decideOverBudget(moment);

  // Earlier tickets choose first, so that work which has begun is not starved by work which has not.
  for (const ticket of tickets.filter(isOpen)) {
    const step = awaitsChecks(moment, ticket) ? decideChecks(moment, ticket) : decideWork(moment, ticket);
    if (step) return step;
  }
  return null;
}

function decideWork(moment: Moment, ticket: Ticket): Step {
  const jobSteps = jobsOf(moment.campaign, ticket).map((job) => decideJob(moment, job));
  return jobSteps.find(Boolean) ?? decideTicket(moment, ticket);
}

/** Why the operator's order cannot be taken now, or null when it can. */
export function refusal(state: State, order: Order): string | null {
  const { campaign } = state;
  if (order.type === "campaign.accepted") {
    return liveCampaign(state) ? "A campaign is still running. Let it finish, or stop it first." : null;
  }
  if (isAboutWaiting(order)) return waitingRefusal(state, order);
  if (order.type === "attachment.removed") return removalRefusal(state, order.name);
  if (order.type === "engines.unparked" || order.type === "attachment.decided") return null;
  if (!campaign) return "There is no campaign yet.";
  const ending = campaign.end?.ending;
  const over = ending ? `The campaign is over (${ending}). Give a new goal instead.` : null;
  if (order.type === "campaign.stopped") return over;
  if (order.type === "checks.disputed") return disputeRefusal(campaign) ?? over;
  if (order.type === "deadline.extended") return ending === "expired" ? null : over;
  if (order.type !== "question.answered") return ticketRefusal(campaign, order, over);
  return campaign.questions.some(({ id }) => id === order.id) ? null : `The question ${order.id} is not open.`;
}
