// What a change to the checks undoes: every baseline, and every verdict on work that has yet to land.
import { release } from "../job/rules.ts";
import { isLive, type Job } from "../job/state.ts";
import { QUESTIONS } from "../question/kinds.ts";
import { type Campaign, closeQuestions, jobsOf } from "../state.ts";
import { lastAttempt, type Ticket } from "../ticket/state.ts";
import type { Plan } from "../verification.ts";

export function changePlan(campaign: Campaign, plan: Plan): void {
  campaign.plan = plan;
  interrupt(campaign);
  for (const ticket of campaign.tickets) {
    if (ticket.kind !== "part") ticket.baseline = null;
    if (holdsVerdict(campaign, ticket)) verifyAgain(campaign, ticket);
  }
}

/** Jobs leave their panes and keep their conversations. One that is pushing is left to finish. */
export function interrupt(campaign: Campaign): void {
  removeJobs(campaign, ({ kind }) => kind === "propose");
  for (const job of campaign.jobs) if (isLive(job) && job.kind !== "deliver") release(campaign, job);
  // Each is asked again if it still stands once the checks are settled.
  closeQuestions(campaign, ({ kind }) => QUESTIONS[kind].consent);
  if (campaign.corrections.advice) campaign.corrections.advice.proposal = null;
}

function holdsVerdict(campaign: Campaign, ticket: Ticket): boolean {
  const { name } = ticket.phase;
  if (name === "delivering") return !jobsOf(campaign, ticket).some(({ kind }) => kind === "deliver");
  return ["asking", "unproven", "grading", "reflecting"].includes(name) && lastAttempt(ticket).verification !== null;
}

/** The same candidate is judged afresh, which costs no attempt. */
function verifyAgain(campaign: Campaign, ticket: Ticket): void {
  Object.assign(lastAttempt(ticket), { verification: null, grade: null });
  ticket.phase = { name: "verifying" };
  removeJobs(campaign, (job) => job.ticket === ticket.key && job.kind !== "work" && job.kind !== "baseline");
}

function removeJobs(campaign: Campaign, chosen: (job: Job) => boolean): void {
  const ids = campaign.jobs.filter(chosen).map(({ id }) => id);
  campaign.jobs = campaign.jobs.filter(({ id }) => !ids.includes(id));
  closeQuestions(campaign, ({ subjects: [id = ""] }) => ids.includes(id));
}
