import { must } from "../platform/errors.ts";
import type { Dated, JobFact, Move, Tokens } from "./events.ts";
import { addUnsealed, land, takeAdvice } from "./evolve-tickets.ts";
import { HEALTHY_RUN_MS, MAX_REMINDERS } from "./limits.ts";
import { integrationHead, lastAttempt, standingFeedback, ticketOf } from "./queries.ts";
import type { Campaign, Job, Ticket } from "./state.ts";

export function newJob({ job, kind, ticket, engine, seq, at }: Dated<Extract<Move, { type: "job.requested" }>>): Job {
  return {
    id: job,
    kind,
    ticket,
    engine,
    requestedAt: at,
    status: "waiting",
    pane: null,
    nonce: null,
    session: null,
    activatedAt: at,
    progressedAt: at,
    last: { seq, at, action: "Waiting to start" },
    tokens: { input: 0, output: 0 },
    interruption: null,
    failures: 0,
    reminders: 0,
    dialog: null,
  };
}

/** Takes a job from its pane. It keeps its conversation, and starts again in a new one. */
export function release(campaign: Campaign, job: Job): void {
  Object.assign(job, { status: "waiting", pane: null, nonce: null });
  clearDialog(campaign, job);
}

function clearDialog(campaign: Campaign, job: Job): void {
  if (job.dialog === null) return;
  job.dialog = null;
  campaign.questions = campaign.questions.filter(({ kind, subjects }) => kind !== "dialog" || subjects[0] !== job.id);
}

/** Providers report running totals, so only the growth from `before` to `after` is added to `sum`. */
export function tokensSince(sum: Tokens | undefined, before: Tokens, after: Tokens): Tokens {
  return {
    input: (sum?.input ?? 0) + Math.max(0, after.input - before.input),
    output: (sum?.output ?? 0) + Math.max(0, after.output - before.output),
  };
}

export function applyJobFact(campaign: Campaign, event: Dated<JobFact>): void {
  const job = must(
    campaign.jobs.find(({ id }) => id === event.job),
    `job ${event.job}`,
  );
  const ticket = ticketOf(campaign, job.ticket);
  clearDialog(campaign, job);
  switch (event.type) {
    case "job.conversing":
      if (job.session !== event.session) job.tokens = { input: 0, output: 0 };
      job.session = event.session;
      return;
    case "job.active":
      job.last = { seq: event.seq, at: event.at, action: event.action };
      if (!event.tokens) return;
      if (event.tokens.output > job.tokens.output) job.progressedAt = event.at;
      ticket.tokens[job.kind] = tokensSince(ticket.tokens[job.kind], job.tokens, event.tokens);
      job.tokens = event.tokens;
      return;
    case "job.held":
      job.dialog = event.screen;
      return;
    case "job.interrupted":
      interrupt(campaign, ticket, job, event);
      return;
    case "unseal.requested":
      ticket.unsealRequest ??= event.request;
      return;
    case "candidate.committed":
      lastAttempt(ticket).commit = event.commit;
      return;
    case "work.saved":
      lastAttempt(ticket).files = event.files;
      return;
    case "worker.reported":
      Object.assign(lastAttempt(ticket), { summary: event.summary, files: event.files });
      job.status = "finished";
      return;
    default:
      campaign.jobs = campaign.jobs.filter(({ id }) => id !== job.id);
      applyResult(campaign, ticket, job, event);
  }
}

function interrupt(
  campaign: Campaign,
  ticket: Ticket,
  job: Job,
  event: Dated<JobFact & { type: "job.interrupted" }>,
): void {
  const { cause, message, at } = event;
  release(campaign, job);
  job.interruption = { cause, message, at };
  if (job.kind === "work" && job.progressedAt - job.activatedAt >= HEALTHY_RUN_MS)
    Object.assign(job, { failures: 0, reminders: 0 });
  if (cause === "silent" && job.kind === "work") {
    if (++job.reminders <= MAX_REMINDERS) return;
    lastAttempt(ticket).forfeit = `The worker stopped ${job.reminders} times without reporting.`;
    job.status = "finished";
  } else if (cause !== "quota" && cause !== "blocked") {
    job.failures++;
  }
}

function applyResult(campaign: Campaign, ticket: Ticket, job: Job, event: Dated<JobFact>): void {
  switch (event.type) {
    case "baseline.recorded":
      Object.assign(ticket, { baseline: event.baseline, base: event.baseline.commit });
      return;
    case "advice.given":
      takeAdvice(campaign, ticket, event.advice);
      return;
    case "unseal.ruled":
      // The advisor rules on what was asked, and cannot be talked into more.
      addUnsealed(
        ticket,
        event.ruling.unseal.filter(({ path }) => ticket.unsealRequest?.paths.includes(path)),
      );
      ticket.rulings.push(event.ruling.explanation);
      ticket.unsealRequest = null;
      return;
    case "candidate.empty":
      lastAttempt(ticket).forfeit = "The worker reported done, but changed nothing.";
      return;
    case "candidate.verified":
      if (job.kind === "integrate")
        lastAttempt(ticket).merged = { base: integrationHead(campaign), verification: event.verification };
      else lastAttempt(ticket).verification = event.verification;
      return;
    case "grade.given":
      lastAttempt(ticket).grade = { ...event.grade, engine: must(job.engine, "engine for a grade") };
      return;
    case "reflection.given":
      lastAttempt(ticket).reflection = event.reflection;
      return;
    case "follow_up.prepared":
      ticket.next = { ground: event.ground, feedback: event.feedback };
      // A conflict needs no new advice. Feedback from outside may need a test unsealed, which the worker can ask for.
      ticket.advised = true;
      if (ticket.pull) ticket.pull.feedback = ticket.pull.feedback.filter(({ text }) => !event.covers.includes(text));
      return;
    case "candidate.integrated":
      land(campaign, ticket, event.commit);
      return;
    case "candidate.delivered":
      land(campaign, ticket, event.commit);
      if (!event.pull) return;
      ticket.pull = {
        ...event.pull,
        pushed: event.commit,
        pushedAt: event.at,
        checks: "pending",
        feedback: standingFeedback(ticket),
      };
  }
}
