// When a job that has been asked for gets a pane, and what each kind of trouble costs it. None costs an attempt.
import type { JobKind } from "./events.ts";
import { isLive, parkedUntil } from "./queries.ts";
import { questions } from "./questions.ts";
import { needsHuman, retryAt } from "./retries.ts";
import type { Campaign, Job } from "./state.ts";
import { ask, type Moment, type Step } from "./steps.ts";

const RUNS_CHECKS: readonly JobKind[] = ["baseline", "verify", "integrate"];

export function decideJob(moment: Moment, job: Job): Step | null {
  const { state, campaign, now } = moment;
  if (job.status === "bound" && job.nonce) return { record: { type: "job.activated", job: job.id, nonce: job.nonce } };
  if (job.dialog !== null) return ask(moment, questions.dialog(job, job.dialog));
  if (job.status !== "waiting") return null;
  if (job.interruption && needsHuman(campaign.rules, job.interruption, job.failures))
    return ask(moment, questions.job(job, job.interruption));
  if (now < retryAt(campaign.rules, job.interruption, job.failures) || parkedUntil(state, job.engine, now)) return null;

  const verifying = campaign.jobs.filter((other) => isLive(other) && RUNS_CHECKS.includes(other.kind)).length;
  if (RUNS_CHECKS.includes(job.kind) && verifying >= campaign.rules.maxVerifications) return null;
  return hasRoom(campaign, job.ticket) ? { effect: { do: "stage", job } } : null;
}

/** A ticket that waits for quota or for the operator has no live job, and so holds up no other. */
export function hasRoom(campaign: Campaign, ticket: string): boolean {
  const busy = new Set(campaign.jobs.filter(isLive).map((job) => job.ticket));
  return busy.has(ticket) || busy.size < campaign.plan.maxParallel;
}
