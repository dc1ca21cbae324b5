// One attempt, from its worker to its reflection, and how many a ticket may have.
import { must } from "../../platform/errors.ts";
import { oneLine } from "../../platform/text.ts";
import type { Worker } from "../goal/events.ts";
import { workerEngine } from "../job/roster.ts";
import type { Job } from "../job/state.ts";
import { MAX_ATTEMPTS, MAX_FOLLOW_UPS } from "../limits.ts";
import type { Brief, Unseal } from "../replies.ts";
import { branchOf, type Campaign, integrationHead, worktreeName } from "../state.ts";
import type { Handlers, Moment, Step } from "../steps.ts";
import { finish } from "./ending.ts";
import type { StartPoint } from "./events.ts";
import { passThroughGate } from "./gate.ts";
import { withAnswers } from "./notes.ts";
import {
  failureOf,
  hasFailed,
  lastAttempt,
  latestFiles,
  type NextAttempt,
  nextAttempt,
  type Phase,
  passed,
  type Ticket,
} from "./state.ts";

export const CHANGED_NOTHING = "The worker reported done, but changed nothing.";

export const attemptHandlers = {
  "attempt.started"({ campaign, ticket }, { engine, followUp, ground: startPoint, at }) {
    const { revision, worker, tickets } = campaign;
    // A retry starts afresh, as it does anywhere else.
    const isFirst = tickets.every(({ attempts }) => attempts.length === 0);
    ticket.attempts.push({
      number: ticket.attempts.length + 1,
      engine,
      followUp,
      startPoint,
      feedback: nextAttempt(ticket)?.feedback ?? null,
      startedAt: at,
      ...(revision && isFirst && worker?.engine === engine && { continues: { ...worker } }),
      summary: null,
      commit: engine ? null : startPoint.start,
      files: null,
      verification: null,
      grade: null,
      forfeit: null,
      reflection: null,
    });
    ticket.phase = engine ? { name: "working", engine } : { name: "verifying" };
  },
  "unseal.requested"({ ticket }, { request }) {
    if (ticket.phase.name === "working") ticket.phase = { name: "ruling", request, resume: ticket.phase };
  },
  "unseal.ruled"({ ticket }, { ruling }) {
    if (ticket.phase.name !== "ruling") return;
    const { request, resume } = ticket.phase;
    // The advisor rules on what was asked, and cannot be talked into more.
    const granted = ruling.unseal.filter(({ path }) => request.paths.includes(path));
    unseal(ticket, granted);
    ticket.rulings.push(ruling.explanation);
    ticket.phase = resume;
  },
  "work.saved"({ ticket }, { files }) {
    lastAttempt(ticket).files = files;
  },
  "worker.reported"({ campaign, ticket, job }, { summary, files, message, answers, preview: given }) {
    // A retry goes on from the last attempt's files, so that attempt's commands still hold.
    const preview = given ?? ticket.attempts.at(-2)?.preview;
    if (ticket.kind === "goal") campaign.worker = workerOf(campaign, ticket, job);
    Object.assign(lastAttempt(ticket), { summary, files }, message && { message }, preview && { preview });
    if (answers && ticket.reviewNotes?.length) lastAttempt(ticket).answers = withAnswers(ticket.reviewNotes, answers);
    job.status = "finished";
    afterRuling(ticket, { name: "verifying" });
  },
  "candidate.committed"({ ticket }, { commit }) {
    lastAttempt(ticket).commit = commit;
  },
  "candidate.empty": ({ ticket }) => forfeit(ticket, CHANGED_NOTHING),
  "candidate.verified"({ campaign, ticket, job }, { verification, diffstat, screenshots }) {
    if (screenshots) lastAttempt(ticket).screenshots = screenshots;
    if (diffstat) lastAttempt(ticket).diffstat = diffstat;
    const onto = job.kind === "integrate" ? integrationHead(campaign) : null;
    if (verification.verdict === "pass" || verification.verdict === "fail")
      return passThroughGate(campaign, ticket, verification);
    if (!onto) lastAttempt(ticket).verification = verification;
    ticket.phase = { name: "asking", verification, onto };
  },
  "grade.given"({ ticket, job }, { grade }) {
    const attempt = lastAttempt(ticket);
    attempt.grade = { ...grade, engine: must(job.engine, "engine for a grade") };
    learn(ticket, grade.lessons);
    const { commit } = attempt;
    ticket.phase = commit && passed(attempt) ? { name: "delivering", commit } : { name: "reflecting" };
  },
  "reflection.given"({ ticket }, { reflection, lessons }) {
    learn(ticket, lessons);
    const attempt = lastAttempt(ticket);
    attempt.reflection = reflection;
    const startPoint = { ...attempt.startPoint, start: latestFiles(attempt) };
    ticket.phase = { name: "advising", next: { startPoint, followUp: attempt.followUp, feedback: attempt.feedback } };
  },
} satisfies Handlers;

function workerOf(
  campaign: Campaign,
  ticket: Ticket,
  { id, folder = id, engine, session, tokens }: Job,
): Worker | null {
  const worktree = worktreeName(campaign, ticket, lastAttempt(ticket));
  return engine && session ? { engine, session, folder, worktree, tokens: { ...tokens } } : null;
}

export function learn(ticket: Ticket, lessons: readonly string[] = []): void {
  if (lessons.length > 0) ticket.lessons = [...(ticket.lessons ?? []), ...lessons];
}

/** A restarted worker may finish before its request is ruled on. The ruling still comes first. */
function afterRuling(ticket: Ticket, phase: Phase): void {
  if (ticket.phase.name === "ruling") ticket.phase.resume = phase;
  else ticket.phase = phase;
}

export function forfeit(ticket: Ticket, why: string): void {
  lastAttempt(ticket).forfeit = why;
  afterRuling(ticket, { name: "reflecting" });
}

/** A yes runs the checks again. A no fails the attempt, or sends a merge back as a follow-up. */
export function settleVerdict(ticket: Ticket, agreed: boolean): void {
  if (ticket.phase.name !== "asking") return;
  const { verification, onto } = ticket.phase;
  const attempt = lastAttempt(ticket);
  const problems = [...verification.problems, "The operator was asked about this, and said no."];
  if (!onto) {
    attempt.verification = agreed ? null : { ...verification, verdict: "fail", problems };
    ticket.phase = { name: agreed ? "verifying" : "grading" };
  } else if (agreed) {
    ticket.phase = { name: "delivering", commit: must(attempt.commit, "commit that passed") };
  } else {
    const startPoint = { ...startPointAt(onto), start: verification.commit };
    ticket.phase = { name: "ready", next: { startPoint, followUp: true, feedback: problems.join("\n") } };
  }
}

/** The criteria and the need for proof stay until the operator asks for a change, so that a retry cannot be made to pass by asking for less. */
export function takeBrief(ticket: Ticket, brief: Brief): void {
  const { criteria, proof } = ticket.brief ?? brief;
  ticket.brief = { title: brief.title, lane: brief.lane, approach: brief.approach, criteria, ...(proof && { proof }) };
  unseal(ticket, brief.unseal);
}

function unseal(ticket: Ticket, files: Unseal[]): void {
  ticket.unsealed.push(...files.filter(({ path }) => !ticket.unsealed.some((known) => known.path === path)));
}

export const startPointAt = (commit: string): StartPoint => ({ base: commit, parents: [commit], start: commit });

export function firstAttempt(base: string): NextAttempt {
  return { startPoint: startPointAt(base), followUp: false, feedback: null };
}

export function startAttempt({ campaign }: Moment, ticket: Ticket, { startPoint, followUp }: NextAttempt): Step {
  const engine = workerEngine(campaign, must(ticket.brief, "brief").lane);
  return { type: "attempt.started", ticket: ticket.key, engine, ground: startPoint, followUp };
}

/** Null while the ticket can afford the next attempt. */
export function blockIfSpent(campaign: Campaign, ticket: Ticket, { followUp, feedback }: NextAttempt): Step {
  const used = ticket.attempts.filter(
    (attempt) => attempt.engine && !attempt.superseded && attempt.followUp === followUp,
  ).length;
  if (used < (followUp ? MAX_FOLLOW_UPS : MAX_ATTEMPTS)) return null;
  const last = lastAttempt(ticket);
  const titles = ticket.pull?.given?.flatMap(({ title }) => title ?? []) ?? [];
  const open = titles.length > 0 ? `Still open on ${ticket.pull?.url}: ${oneLine(titles.join("; "), 500)}.` : "";
  const cause = hasFailed(last) ? failureOf(last) : open ? "" : (feedback ?? "");
  const why = `${open} ${oneLine(cause, 800)}`.trim();
  const spent = `${ticket.key} is blocked after ${used} ${followUp ? "follow-ups" : "attempts"}. ${why}`;
  const verified = ticket.attempts.findLast(passed)?.commit;
  const kept = verified ? ` Its last verified commit is ${verified.slice(0, 12)}.` : "";
  const delivered = ticket.branchAt ? ` What it delivered is on ${branchOf(campaign, ticket)}.` : "";
  return finish(ticket, "blocked", spent + kept + delivered);
}
