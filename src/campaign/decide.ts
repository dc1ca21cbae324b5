// The campaign's rules start here: given what has happened and the time, the one next step.
import { decideJob } from "./decide-job.ts";
import { decideTicket } from "./decide-ticket.ts";
import type { Ending } from "./events.ts";
import { EMPTY_POLLS_TO_COMPLETE } from "./limits.ts";
import { goalTicket, isLive, jobsOf, liveCampaign, totalTokens } from "./queries.ts";
import { questions } from "./questions.ts";
import type { Campaign, State } from "./state.ts";
import { ask, type Boundary, type Moment, type Step } from "./steps.ts";

export function decide(state: State, now: number): Step | Exclude<Boundary, "step_limit"> {
  const campaign = liveCampaign(state);
  if (!campaign) return "terminal";
  return decideCampaign({ state, campaign, now }) ?? (campaign.questions.length > 0 ? "needs_human" : "wait");
}

const end = (ending: Ending, reason: string | null): Step => ({ record: { type: "campaign.ended", ending, reason } });

function decideCampaign(moment: Moment): Step | null {
  const { campaign, now } = moment;
  if (campaign.deadlineMissed) return ask(moment, questions.deadline(campaign));
  if (now >= campaign.deadlineAt) return end("expired", "The deadline passed before the work was done.");
  const hasFault = (key: string | null): boolean =>
    campaign.questions.some(({ kind, ticket }) => kind === "fault" && ticket === key);
  if (hasFault(null)) return null;
  const pollTrouble = campaign.pollTrouble && ask(moment, questions.github(campaign.pollTrouble));
  if (pollTrouble) return pollTrouble;
  if (campaign.replan) return { effect: { do: "seal", command: campaign.replan.command } };
  if (campaign.plan.checks.length === 0) return ask(moment, questions.noChecks());

  for (const ticket of campaign.tickets) {
    const { key, kind, head, branchAt, revivedAs, outcome } = ticket;
    const isOwed = kind !== "part" && head !== branchAt && !revivedAs && outcome?.kind !== "dropped";
    if (head && isOwed && !hasFault(key)) return { effect: { do: "branch", ticket, commit: head } };
  }
  const untidy = campaign.tickets.find((ticket) => ticket.outcome && !ticket.tidied);
  if (untidy) return { effect: { do: "tidy", ticket: untidy } };
  const ending = decideEnding(campaign);
  if (ending) return ending;
  if (campaign.tokenLimit !== null && totalTokens(campaign) >= campaign.tokenLimit) return decideOverBudget(moment);

  // Earlier tickets choose first, so that work which has begun is not starved by work which has not.
  for (const ticket of campaign.tickets) {
    if (ticket.outcome || hasFault(ticket.key)) continue;
    const jobSteps = jobsOf(campaign, ticket).map((job) => decideJob(moment, job));
    const step = jobSteps.find(Boolean) ?? decideTicket(moment, ticket);
    if (step) return step;
  }
  return null;
}

function decideOverBudget(moment: Moment): Step | null {
  const spending = moment.campaign.jobs.find((job) => job.engine && isLive(job));
  return spending ? { effect: { do: "pause", job: spending } } : ask(moment, questions.budget(moment.campaign));
}

function decideEnding(campaign: Campaign): Step | null {
  if (campaign.tickets.some(({ outcome }) => !outcome) || campaign.questions.some(({ kind }) => kind === "fault"))
    return null;
  if (campaign.queue) {
    const owesComment = campaign.tickets.some(({ outcome, notified }) => outcome?.kind === "blocked" && !notified);
    return campaign.queue.emptyPolls >= EMPTY_POLLS_TO_COMPLETE && !owesComment ? end("completed", null) : null;
  }
  const outcome = goalTicket(campaign)?.outcome;
  if (outcome?.kind === "done") return end("completed", null);
  return end(outcome?.kind === "dropped" ? "stopped" : "blocked", outcome?.reason ?? null);
}
