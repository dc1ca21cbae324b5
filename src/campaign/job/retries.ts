// When a job or the conductor is retried, and when the operator is asked instead.
import type { Rules } from "../goal/events.ts";
import { nextGoal } from "../goal/waiting.ts";
import { liveCampaign, parkedUntil, type State } from "../state.ts";
import type { Moment } from "../steps.ts";
import { CONDUCTOR_ENGINE } from "./roster.ts";
import type { Interrupted, Job } from "./state.ts";

export function needsHuman(rules: Rules, { cause, isRepeat }: Interrupted, failures: number): boolean {
  // An error of this machine's that comes again word for word will not pass by itself.
  if (cause === "fault" && isRepeat) return true;
  return cause === "blocked" || cause === "login" || cause === "refused" || failures > rules.retryDelaysMs.length;
}

/** Only a provider or a machine in trouble needs time before the next try. */
export function retryAt(rules: Rules, interruption: Interrupted | null, failures: number): number {
  if (interruption?.cause !== "outage" && interruption?.cause !== "fault") return 0;
  return interruption.at + (rules.retryDelaysMs[failures - 1] ?? 0);
}

/** A conductor in trouble cannot ask its own question, so the state alone says that it needs a person, and why. */
export function conductorNeedsHuman(state: State): string | null {
  const [campaign, trouble] = [liveCampaign(state), state.conductorTrouble];
  // A goal that has yet to start has no rules for retries.
  if (!trouble || !(campaign ? needsHuman(campaign.rules, trouble, trouble.failures) : nextGoal(state))) return null;
  return `The conductor cannot go on: ${trouble.message}\nWhen that is fixed, tell it to go on.`;
}

/** Routing waits for Claude's quota only where each wake is a turn of the conductor's model. */
export function routingParkedUntil(state: State, now: number): number | null {
  return state.routineWakes ? null : parkedUntil(state, CONDUCTOR_ENGINE, now);
}

export function lacksCodex({ engine, status, interruption }: Job): boolean {
  const cause = interruption?.cause;
  return engine === "codex" && status === "waiting" && (cause === "login" || cause === "missing");
}

export type CodexObstacle = Interrupted | { until: number; now: number };

/** Why Codex cannot take a waiting job before the campaign ends, unless the operator acts. */
export function codexObstacle({ state, campaign, now }: Moment, job: Job): CodexObstacle | null {
  if (lacksCodex(job)) return job.interruption;
  const until = job.engine === "codex" && parkedUntil(state, "codex", now);
  return until && until >= campaign.deadlineAt && !campaign.waitsForCodex ? { until, now } : null;
}
