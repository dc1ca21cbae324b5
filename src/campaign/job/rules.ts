// When a job that has been asked for gets a pane, and what each kind of trouble costs it.
import type { CampaignEvent } from "../events.ts";
import { HEALTHY_RUN_MS, MAX_REMINDERS } from "../limits.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, closeQuestions, parkedUntil, type State } from "../state.ts";
import type { Handlers, Moment, Step } from "../steps.ts";
import { forfeit } from "../ticket/attempts.ts";
import type { JobKind, ModelChoice, Tokens } from "./events.ts";
import { codexObstacle, needsHuman, retryAt } from "./retries.ts";
import { isLive, type Job, NO_TOKENS } from "./state.ts";

const RUNS_CHECKS: readonly JobKind[] = ["baseline", "verify", "integrate"];
/** The facts after which a job keeps its pane, besides those named `job.*`. Any other is the job's result. */
const INTERIM: readonly CampaignEvent["type"][] = [
  "unseal.requested",
  "work.saved",
  "worker.reported",
  "candidate.committed",
];

export const jobHandlers = {
  "job.requested"({ campaign, ticket }, { job: id, kind, engine, seq, at }) {
    ticket.startedAt ??= at;
    const earlier = kind === "work" ? ticket.attempts.at(-1)?.continues : undefined;
    campaign.jobs.push({
      id,
      kind,
      ticket: ticket.key,
      engine,
      status: "waiting",
      pane: null,
      nonce: null,
      session: null,
      activatedAt: at,
      progressedAt: at,
      last: { seq, at, action: "Waiting to start" },
      tokens: NO_TOKENS,
      interruption: null,
      failures: 0,
      reminders: 0,
      dialog: null,
      ...(earlier && {
        session: earlier.engine === engine ? earlier.session : null,
        folder: earlier.folder,
        tokens: { ...earlier.tokens },
      }),
    });
  },
  "job.bound"({ job }, { pane, nonce }) {
    if (job.status === "waiting") Object.assign(job, { status: "bound", pane, nonce });
  },
  "job.activated"({ job }, { seq, at }) {
    Object.assign(job, { status: "running", activatedAt: at, last: { seq, at, action: "Starting" } });
  },
  "job.paused"({ campaign, job }) {
    if (isLive(job)) release(campaign, job);
  },
  "job.stopped": ({ campaign, job }) => remove(campaign, job),
  "job.conversing"({ job }, { session }) {
    if (job.session !== session) Object.assign(job, { session, tokens: NO_TOKENS });
  },
  "job.active"({ ticket, job }, { seq, at, action, tokens }) {
    job.last = { seq, at, action };
    if (!tokens) return;
    if (tokens.output > job.tokens.output) job.progressedAt = at;
    ticket.tokens[job.kind] = addGrowth(ticket.tokens[job.kind] ?? NO_TOKENS, job.tokens, tokens);
    job.tokens = tokens;
  },
  "job.held"({ job }, { screen }) {
    job.dialog = screen;
  },
  "job.interrupted"({ campaign, ticket, job }, { cause, message, at, models }) {
    release(campaign, job);
    const isRepeat = job.interruption?.cause === cause && job.interruption.message === message;
    job.interruption = { cause, message, at, isRepeat, ...(models && { models }) };
    if (job.kind === "work" && job.progressedAt - job.activatedAt >= HEALTHY_RUN_MS)
      Object.assign(job, { failures: 0, reminders: 0 });
    if (cause === "silent" && job.kind === "work") {
      if (++job.reminders <= MAX_REMINDERS) return;
      forfeit(ticket, `The worker stopped ${job.reminders} times without reporting.`);
      job.status = "finished";
    } else if (cause !== "quota" && cause !== "blocked") {
      job.failures++;
    }
  },
} satisfies Handlers;

/** A fact from a pane that no longer holds its job is stale, and counts for nothing. */
export function isStale(state: State, event: CampaignEvent): boolean {
  if (!("nonce" in event) || event.type === "job.bound") return false;
  return !state.campaign?.jobs.some((job) => job.id === event.job && job.nonce === event.nonce && isLive(job));
}

/** Any fact from a job shows that no dialog is blocking it. A fact that is its result also ends the job. */
export function onJobFact(campaign: Campaign, job: Job, type: CampaignEvent["type"]): void {
  clearDialog(campaign, job);
  if (!type.startsWith("job.") && !INTERIM.includes(type)) remove(campaign, job);
}

function remove(campaign: Campaign, job: Job): void {
  campaign.jobs = campaign.jobs.filter(({ id }) => id !== job.id);
}

/** Takes a job from its pane. It starts again in a new pane, with the same conversation. */
export function release(campaign: Campaign, job: Job): void {
  Object.assign(job, { status: "waiting", pane: null, nonce: null });
  clearDialog(campaign, job);
}

/** Releases a job and forgets its trouble. */
export function restart(campaign: Campaign, job: Job): void {
  release(campaign, job);
  Object.assign(job, { interruption: null, failures: 0 });
}

export function restartAndCloseQuestion(campaign: Campaign, job: Job): void {
  closeQuestions(campaign, ({ kind, subjects }) => kind === "job" && subjects[0] === job.id);
  restart(campaign, job);
}

/** An answer that names one of the offered models replaces the refused one, for every job that has met it too. */
export function replaceModel(campaign: Campaign, { configured, offered }: ModelChoice, words: string): void {
  const named = words.toLowerCase().match(/\w(?:[\w.:/[\]-]*[\w\]])?/g);
  const [by, ...others] = offered.filter((id) => named?.includes(id.toLowerCase()));
  if (!by || others.length > 0) return;
  campaign.replacedModels = [{ configured, by }, ...(campaign.replacedModels ?? [])];
  for (const job of campaign.jobs.filter((one) => !isLive(one) && one.interruption?.models?.configured === configured))
    restartAndCloseQuestion(campaign, job);
}

function clearDialog(campaign: Campaign, job: Job): void {
  if (job.dialog === null) return;
  job.dialog = null;
  closeQuestions(campaign, ({ kind, subjects }) => kind === "dialog" && subjects[0] === job.id);
}

/** Providers report running totals, so only the growth from `before` to `after` is added to `sum`. */
export function addGrowth(sum: Tokens, before: Tokens, after: Tokens): Tokens {
  return {
    input: sum.input + Math.max(0, after.input - before.input),
    output: sum.output + Math.max(0, after.output - before.output),
  };
}

export function decideJob(moment: Moment, job: Job): Step {
  const { state, campaign, now } = moment;
  if (job.status === "bound" && job.nonce) return { type: "job.activated", job: job.id, nonce: job.nonce };
  if (job.dialog !== null) return ask(moment, "dialog", job, job.dialog);
  if (job.status !== "waiting") return null;
  const obstacle = codexObstacle(moment, job);
  if (obstacle) return ask(moment, "alone", campaign, obstacle);
  if (job.interruption && needsHuman(campaign.rules, job.interruption, job.failures))
    return ask(moment, "job", job, job.interruption);
  if (now < retryAt(campaign.rules, job.interruption, job.failures) || parkedUntil(state, job.engine, now)) return null;

  const verifying = campaign.jobs.filter((other) => isLive(other) && RUNS_CHECKS.includes(other.kind)).length;
  if (RUNS_CHECKS.includes(job.kind) && verifying >= campaign.rules.maxVerifications) return null;
  return hasRoom(campaign, job.ticket) ? { do: "stage", job } : null;
}

/** A ticket that waits for quota or for the operator has no live job, and so holds up no other. */
export function hasRoom(campaign: Campaign, ticket: string): boolean {
  const busy = new Set(campaign.jobs.filter(isLive).map((job) => job.ticket));
  return busy.has(ticket) || busy.size < campaign.plan.maxParallel;
}
