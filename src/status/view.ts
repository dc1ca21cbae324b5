// The campaign as `oms status --json` gives it. The text, the board and the conductor's briefing all start from this.
import { allAttachments } from "../campaign/attachment/state.ts";
import { keepCommand } from "../campaign/checks/state.ts";
import { whyHeld } from "../campaign/goal/waiting.ts";
import type { Tokens } from "../campaign/job/events.ts";
import { conductorNeedsHuman, retryAt, routingParkedUntil } from "../campaign/job/retries.ts";
import { isLive, type Job } from "../campaign/job/state.ts";
import { proofJson } from "../campaign/proof.ts";
import { describePull, unownedPulls } from "../campaign/pull/watched.ts";
import { QUESTIONS } from "../campaign/question/kinds.ts";
import {
  branchOf,
  type Campaign,
  goalTicket,
  isSplit,
  jobsOf,
  parkedUntil,
  type State,
  totalTokens,
} from "../campaign/state.ts";
import { caveatsOf, openNotes } from "../campaign/ticket/caveats.ts";
import { describeProofRule } from "../campaign/ticket/gate.ts";
import { proofSummaryOf } from "../campaign/ticket/proof-summary.ts";
import { type Attempt, failureOf, hasFailed, isOpen, outcomeOf, type Ticket } from "../campaign/ticket/state.ts";
import { commandLine } from "../campaign/verification-text.ts";
import { changeOf, commandsFor, remediesOf, setbacksOf } from "./ending.ts";

export type CampaignView = ReturnType<typeof viewCampaign>;
export type TicketView = ReturnType<typeof viewTicket>;

export interface Now {
  state: State;
  now: number;
  /** Whether a tmux session is running. */
  attended: boolean;
}

const iso = (ms: number): string => new Date(ms).toISOString();

export function viewCampaign({ state, now }: Now, campaign: Campaign) {
  const { id, goal, base, end, questions, queue, plan, rules, answer, noticed } = campaign;
  const goalOf = goalTicket(campaign);
  const asks = conductorNeedsHuman(state) ?? questions[0]?.text ?? null;
  const isDone = end?.ending === "completed";
  const isReviewed = isDone && campaign.revision && goalOf && openNotes(campaign, goalOf).length === 0;
  const setbacks = setbacksOf(campaign);
  return {
    state: end?.ending ?? (asks === null ? ("running" as const) : ("needs_human" as const)),
    goal,
    reason: end ? end.reason : asks,
    branch: isDone && goalOf?.branchAt ? campaign.branch : null,
    commit: (isDone && goalOf?.branchAt) || null,
    /** What a goal that needed no change ended in, and the commit, places and commands that it rests on. */
    answer: answer?.text ?? null,
    answer_support: answer && { commit: answer.commit, places: answer.places, commands: answer.commands },
    noticed,
    /** Holds the verified tickets of a goal that is not done. */
    partial_branch: !isDone && goalOf?.branchAt ? campaign.branch : null,
    pull_request: goalOf?.pull?.url ?? null,
    /** For a single goal, once it has passed. In a queue each ticket has its own. */
    proof: goalOf ? proofSummaryOf(campaign, goalOf) : null,
    caveats: [...new Set((isDone && goalOf ? [goalOf] : campaign.tickets).flatMap((one) => caveatsOf(campaign, one)))],
    /** What a single goal changed, once it is done. */
    change: isDone && goalOf ? changeOf(campaign, goalOf) : null,
    commands: goalOf?.branchAt ? commandsFor(campaign, isDone && !goalOf.pull) : null,
    /** The operator's notes on an earlier result, once each has its answer. */
    review_notes: (isReviewed && goalOf.attempts.findLast(({ answers }) => answers)?.answers) || [],
    setbacks,
    remedies: remediesOf(campaign, setbacks),
    id,
    base,
    left_out: campaign.leftOut,
    attachments: allAttachments(campaign),
    checks: (campaign.question ? [] : plan.checks).map((check) => ({ name: check.name, run: commandLine(check) })),
    /** Makes the settings that the operator agreed to the repository's own. */
    keep_settings: campaign.corrections.settingsFile && keepCommand(campaign.corrections.settingsFile),
    same_engine: rules.claudeOnly,
    started_at: iso(campaign.startedAt),
    deadline_at: iso(campaign.deadlineAt),
    ended_at: end && iso(end.at),
    questions: questions.map(({ id, kind, ticket, text }) => ({
      id,
      kind,
      ticket,
      text,
      yes_or_no: QUESTIONS[kind].yesOrNo,
      consent: QUESTIONS[kind].consent,
    })),
    parked: Object.entries(state.parked)
      .filter(([, { until }]) => until > now)
      .map(([engine, { until, message }]) => ({ engine, until: iso(until), message })),
    queue: queue && { label: queue.label, last_poll: queue.result, empty_polls: queue.emptyPolls, notes: queue.notes },
    /** The older tickets of a queue that this view leaves out. `oms status --json` leaves out none. */
    unlisted: { tickets: campaign.archive.count, blocked: campaign.archive.blocked },
    /** The check and grade of a split goal as a whole. */
    whole: goalOf && isSplit(campaign, goalOf) ? goalOf.attempts.map(viewAttempt) : null,
    tokens: { total: totalTokens(campaign), budget: campaign.tokenLimit, conductor: campaign.conductorTokens },
  };
}

export function viewWaiting(state: State) {
  return state.waiting.map((one) => ({ id: one.request.id, goal: one.request.goal, held: whyHeld(state, one) }));
}

/** The pull requests that no running campaign looks after: those with news first, and then the newest. */
export function viewPulls(state: State) {
  const pulls = unownedPulls(state).map(({ number, url, branch, sight }) => ({
    ...{ number, url, branch, state: sight.state, ci: sight.ci, approved_by: sight.approvers },
    waiting: sight.waiting.map(({ title }) => title),
    is_news: sight.state !== "open" || sight.waiting.length > 0 || sight.trouble !== null,
    summary: describePull({ number, sight }),
  }));
  return pulls.reverse().sort((a, b) => Number(b.is_news) - Number(a.is_news) || b.waiting.length - a.waiting.length);
}

/** The ticket of a goal that was split or answered is listed only if a worker has worked on it. */
export function listedTickets(campaign: Campaign): Ticket[] {
  return campaign.tickets.filter(
    (ticket) =>
      !(isSplit(campaign, ticket) || campaign.answer) ||
      ticket.attempts.some(({ engine, superseded }) => engine && !superseded),
  );
}

export function viewTicket(moment: Now, campaign: Campaign, ticket: Ticket) {
  const { key, title, after = [], attempts, issue, pull } = ticket;
  const outcome = outcomeOf(ticket);
  const jobs = jobsOf(campaign, ticket);
  const job = jobs.findLast(({ status }) => status !== "finished");
  const waitsUntil = job && !isLive(job) ? resumesAt(moment, campaign, job) : null;
  return {
    key,
    activity: activityOf(campaign, ticket),
    health: healthOf(moment, campaign, ticket, job, waitsUntil),
    attempts: attempts.filter(({ engine }) => engine).map(viewAttempt),
    title,
    criteria: ticket.brief?.criteria ?? [],
    stage: outcome?.name ?? job?.kind ?? (pull && !campaign.end ? "review" : "waiting"),
    engine: job?.engine ?? attempts.at(-1)?.engine ?? null,
    last_action: job ? (isLive(job) ? job.last.action : (job.interruption?.message ?? job.last.action)) : null,
    started_at: ticket.startedAt === null ? null : iso(ticket.startedAt),
    ended_at: outcome && iso(outcome.at),
    resumes_at: waitsUntil === null ? null : iso(waitsUntil),
    reason: outcome?.reason ?? null,
    after,
    revives: ticket.revives,
    unsealed: ticket.unsealed,
    issue: issue?.number ?? null,
    branch: ticket.branchAt ? branchOf(campaign, ticket) : null,
    pull_request: pull?.url ?? null,
    ci: pull?.ci?.summary ?? null,
    gate: describeProofRule(campaign, ticket),
    proof: proofSummaryOf(campaign, ticket),
    caveats: caveatsOf(campaign, ticket),
    tokens: ticket.tokens as Record<string, Tokens>,
  };
}

function viewAttempt(attempt: Attempt) {
  const { number, engine, commit, verification, grade, forfeit, reflection, followUp, startPoint } = attempt;
  const verdict = verification?.verdict;
  return {
    engine,
    commit,
    verification: forfeit ? "fail" : verdict === "pass" || verdict === "fail" ? verdict : null,
    grade: grade && { engine: grade.engine, verdict: grade.verdict },
    reflection,
    proof: verification?.proof ? proofJson(verification.proof) : null,
    number,
    follow_up: followUp,
    superseded: attempt.superseded ?? false,
    changed_nothing: attempt.leftAlone !== undefined,
    review_notes: attempt.answers ?? [],
    started_from: startPoint.start,
    failure: hasFailed(attempt) ? failureOf(attempt) : null,
    sealed_changes: verification?.sealedChanges ?? [],
    notes: verification?.notes ?? [],
  };
}

function resumesAt({ state, now }: Now, { rules }: Campaign, job: Job): number | null {
  const times = [
    parkedUntil(state, job.engine, now),
    routingParkedUntil(state, now),
    retryAt(rules, job.interruption, job.failures),
  ];
  const latest = Math.max(...times.map((time) => time ?? 0));
  return latest > now ? latest : null;
}

function activityOf(campaign: Campaign, { phase, startedAt }: Ticket): "idle" | "working" | "done" | "blocked" {
  if (phase.name === "done" || phase.name === "blocked") return phase.name;
  return phase.name === "dropped" || startedAt === null || campaign.end ? "idle" : "working";
}

function healthOf(
  { state, now, attended }: Now,
  campaign: Campaign,
  ticket: Ticket,
  job: Job | undefined,
  waitsUntil: number | null,
): "healthy" | "parked" | "stalled" | "stopped" {
  if (!isOpen(ticket) || campaign.end || !attended) return "stopped";
  if (job && isLive(job) && job.dialog === null) return "healthy";
  if (job?.interruption?.cause === "stalled") return "stalled";
  const asks = campaign.questions.some((question) => question.ticket === null || question.ticket === ticket.key);
  return asks || waitsUntil || routingParkedUntil(state, now) ? "parked" : "healthy";
}
