import { must } from "../../platform/errors.ts";
import type { Attachment } from "../fields.ts";
import type { Worker } from "../goal/events.ts";
import type { Grade } from "../grade.ts";
import type { EngineName, JobKind, Tokens } from "../job/events.ts";
import type { Issue } from "../queue/events.ts";
import type { AdvisorQuestions, Brief, CommitMessage, Preview, Unseal, UnsealRequest } from "../replies.ts";
import type { Baseline, Verification } from "../verification.ts";
import type { Diffstat, Screenshots, StartPoint } from "./events.ts";
import type { AnsweredNote, Note } from "./notes.ts";

/** Where a ticket is, in the order that it usually gets there. Events set it, and `decideTicket` switches on it. */
export type Phase =
  | { name: "baselining" }
  /** The operator wants only an answer, so the ticket needs no checks and never gets a worker. */
  | { name: "answering" }
  /**
   * The advice that fixes the criteria and may split a goal. `questions` wait for the operator. When they have asked for a
   * change, `before` is the plan that they saw, and `next` holds the work so far.
   */
  | { name: "planning"; questions?: AdvisorQuestions; before?: Planned[]; next?: NextAttempt }
  /** Planned, and waiting for the operator's rulings or for other tickets. */
  | { name: "queued" }
  | { name: "advising"; next: NextAttempt }
  /** `overtaken`: the last candidate passed, but its branch moved before it could land. */
  | { name: "ready"; next: NextAttempt; overtaken?: boolean }
  | { name: "working"; engine: EngineName }
  | { name: "ruling"; request: UnsealRequest; resume: Phase }
  | { name: "verifying" }
  /** The operator must settle a verdict: the candidate's, or that of a part's merge onto the commit `onto`. */
  | { name: "asking"; verification: Verification; onto: string | null }
  /** The checks passed, but no test went from red to green, and the operator must say whether that will do. */
  | { name: "unproven"; verification: Verification; doubt: Doubt }
  | { name: "grading" }
  | { name: "reflecting" }
  | { name: "delivering"; commit: string }
  | { name: "delivered" }
  | Outcome;

export type Outcome = { reason: string | null; at: number; tidied: boolean } & (
  | { name: "done" | "dropped" }
  /** `next` is where a revival would start. It is null for a ticket that only waited for another. */
  | { name: "blocked"; next: NextAttempt | null; revivedAs?: string; notified?: boolean }
);

/** Why a worker may be unable to give a proof. An answer is recorded under `id`. */
export interface Doubt {
  id: string;
  why: string;
  /** The answer holds for every ticket of the campaign. */
  isForAll: boolean;
}

export interface Planned {
  key: string;
  title: string;
  criteria: string[];
  hasLanded: boolean;
}

export interface NextAttempt {
  startPoint: StartPoint;
  followUp: boolean;
  feedback: string | null;
}

interface Common {
  key: string;
  title: string;
  phase: Phase;
  startedAt: number | null;
  base: string | null;
  brief: (Pick<Brief, "lane" | "approach" | "criteria" | "proof"> & { title?: string }) | null;
  unsealed: Unseal[];
  rulings: string[];
  /** What the operator has said to this ticket, oldest first. */
  notes: string[];
  attachments?: Attachment[];
  /** What every attempt must answer, until one is delivered. */
  reviewNotes?: Note[];
  /** What was learned about the repository, until it is in the notes file. */
  lessons?: string[];
  attempts: Attempt[];
  revives: string | null;
  tokens: Partial<Record<JobKind, Tokens>>;
}

/** A goal or an issue has a baseline and a branch of its own. A part uses its goal's. */
interface Standalone {
  baseline: Baseline | null;
  /** Failures on the base that the advisor holds to be no part of this work. */
  unrelated: string[];
  /** The verified commit that the branch should hold, and the one that it does. */
  head: string | null;
  branchAt: string | null;
  pull: Pull | null;
}

/** Lets any ticket be asked for a field that only other kinds can hold. */
type Without<Field extends string> = Partial<Record<Field, never>>;

export type Goal = Common & Standalone & { kind: "goal" } & Without<"issue" | "after">;
export type Part = Common & { kind: "part"; after: string[]; superseded?: boolean } & Without<
    "issue" | keyof Standalone
  >;
export type Ticket = Goal | Part | (Common & Standalone & { kind: "issue"; issue: Issue } & Without<"after">);

export interface Pull {
  number: number;
  url: string;
  pushed: string;
  pushedAt: number;
  checks: "pending" | "settled" | "closed";
  /** What CI has shown for the last push. Missing until GitHub has been read. */
  ci?: { summary: string; isClean: boolean } | undefined;
  /** What no attempt has been given yet, and what the follow-up under way is for. */
  feedback: PullFeedback[];
  given?: PullFeedback[];
}

/** `text` is an evidence digest. Older journals have nothing but that and the kind. */
export interface PullFeedback {
  kind: "check" | "review" | "conflict";
  text: string;
  subject?: string | undefined;
  title?: string | undefined;
  place?: string | null | undefined;
}

/** The record of one try. It fills up as the ticket goes through its phases. */
export interface Attempt extends NextAttempt {
  number: number;
  /** Null for the check of a split goal's combined parts, which has no worker. */
  engine: EngineName | null;
  startedAt: number;
  /** The earlier worker whose conversation this attempt goes on with. */
  continues?: Worker;
  summary: string | null;
  message?: CommitMessage | undefined;
  answers?: AnsweredNote[];
  /** Set when a follow-up changed nothing: the titles of the feedback that it left as it was. */
  leftAlone?: string[];
  commit: string | null;
  files: string | null;
  diffstat?: Diffstat;
  preview?: Preview;
  screenshots?: Screenshots;
  verification: Verification | null;
  grade: (Grade & { engine: EngineName }) | null;
  /** Why it failed with no candidate to judge. */
  forfeit: string | null;
  reflection: string | null;
  /** It belongs to a plan that the operator has since changed, and counts against no budget. */
  superseded?: boolean;
}

export function newTicket(key: string, title: string, phase: Phase): Common {
  const history = { rulings: [], notes: [], attempts: [], tokens: {} };
  return { key, title, phase, startedAt: null, base: null, brief: null, unsealed: [], revives: null, ...history };
}

export function newStandalone(key: string, title: string): Common & Standalone {
  const ticket = newTicket(key, title, { name: "baselining" });
  return { ...ticket, baseline: null, unrelated: [], head: null, branchAt: null, pull: null };
}

export function outcomeOf({ phase }: Ticket): Outcome | null {
  return "tidied" in phase ? phase : null;
}

export function isOpen(ticket: Ticket): boolean {
  return outcomeOf(ticket) === null;
}

export function isRevived({ phase }: Ticket): boolean {
  return phase.name === "blocked" && phase.revivedAs !== undefined;
}

export function nextAttempt({ phase }: Ticket): NextAttempt | null {
  return "next" in phase ? (phase.next ?? null) : null;
}

export function lastAttempt(ticket: Ticket): Attempt {
  return must(ticket.attempts.at(-1), `attempt on ${ticket.key}`);
}

/** The commit that holds the newest files of an attempt. */
export function latestFiles({ commit, files, startPoint }: Attempt): string {
  return commit ?? files ?? startPoint.start;
}

/** The one definition of a pass. A grade cannot stand in for the checks, nor the checks for a grade. */
export function passed({ commit, verification, grade }: Attempt): boolean {
  return verification?.verdict === "pass" && verification.commit === commit && grade?.verdict === "pass";
}

export function hasFailed(attempt: Attempt): boolean {
  return Boolean(attempt.forfeit || attempt.grade) && !passed(attempt);
}

export function failureOf({ forfeit, verification, grade }: Attempt): string {
  if (forfeit) return forfeit;
  return verification?.verdict === "pass" ? `The grader said: ${grade?.summary}` : (verification?.problems[0] ?? "");
}
