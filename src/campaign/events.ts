// Every event that a campaign journal can hold. A released event keeps its name and fields for good.
import { z } from "zod";
import { adviceSchema, gradeSchema, rulingSchema, unsealRequestSchema } from "./answers.ts";
import { remoteSchema } from "./remote.ts";
import { baselineSchema, planSchema, verificationSchema } from "./verification.ts";

const { string, number, boolean } = z;
const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const engine = z.enum(["claude", "codex"]);
export type EngineName = z.infer<typeof engine>;

const commit = string().regex(/^[0-9a-f]{40,64}$/);
const digest = string().regex(/^[0-9a-f]{64}$/);
const tokens = z.object({ input: number(), output: number() });
export type Tokens = z.infer<typeof tokens>;

const ticket = { ticket: string() };
/** A fact about a job counts only with the nonce of the pane that the job is bound to now. */
const binding = { job: string(), nonce: string() };
/** What the operator typed, verbatim. */
const words = { words: string() };

const rulesSchema = z.object({
  deadlineMs: number(),
  retryDelaysMs: z.array(number()),
  maxVerifications: number(),
  tokenBudget: number().nullable(),
  checksWaitMs: number(),
  /** Claude takes Codex's roles too, so advice and grades are not independent. */
  claudeOnly: boolean(),
  signs: boolean(),
  sharedQueue: boolean(),
});
export type Rules = z.infer<typeof rulesSchema>;

const jobKind = z.enum([
  "baseline",
  "advice",
  "work",
  "ruling",
  "verify",
  "grade",
  "reflect",
  "integrate",
  "deliver",
  "refresh",
]);
export type JobKind = z.infer<typeof jobKind>;

const cause = z.enum(["lost", "quota", "outage", "login", "silent", "stalled", "fault", "refused", "blocked"]);
export type Cause = z.infer<typeof cause>;

const questionSchema = z.object({
  id: string(),
  kind: z.enum([
    "checks",
    "waive",
    "approve",
    "flake",
    "uncovered",
    "push",
    "plan",
    "deadline",
    "budget",
    "job",
    "dialog",
    "fault",
    "github",
  ]),
  ticket: string().nullable(),
  text: string(),
  /** What an answer applies to: failure ids, an approval id or a job id. */
  subjects: z.array(string()),
});
export type Question = z.infer<typeof questionSchema>;

/** Where an attempt stands in history: sealed against `base`, a child of `parents`, begun from the files of `start`. */
const groundSchema = z.object({ base: commit, parents: z.array(commit).min(1), start: commit });
export type Ground = z.infer<typeof groundSchema>;

const issueSchema = z.object({ number: number(), url: string(), body: digest, labelEvent: number(), branch: string() });
export type Issue = z.infer<typeof issueSchema>;

const ending = z.enum(["completed", "blocked", "expired", "stopped"]);
export type Ending = z.infer<typeof ending>;

/** What the operator asks for. */
const orders = [
  event("campaign.accepted", {
    ...words,
    id: string(),
    goal: string(),
    base: commit,
    /** The first few uncommitted files that the base lacks, and how many there are. */
    leftOut: z.object({ files: z.array(string()), count: number() }),
    /** Every branch of the campaign is named from this. */
    branch: string(),
    plan: planSchema,
    rules: rulesSchema,
    approvePlan: boolean(),
    /** The label of a GitHub queue, or null for a single goal. */
    label: string().nullable(),
    remote: remoteSchema.nullable(),
    /** The branch that a goal's pull request is for. Without one, the default branch. */
    target: string().nullish(),
    push: z.enum(["never", "ask", "allowed"]),
  }),
  event("question.answered", { ...words, id: string(), agreed: boolean() }),
  event("ticket.guided", { ...ticket, ...words }),
  event("ticket.dropped", { ...ticket, ...words }),
  event("ticket.revived", { ...ticket, ...words, key: string(), edits: commit.nullable() }),
  event("campaign.stopped", words),
  event("engines.unparked", words),
  event("deadline.extended", { ...words, byMs: number() }),
] as const;

/** What `advance` decides and does. Only these route. */
const moves = [
  event("plan.sealed", { plan: planSchema }),
  event("ticket.started", { ...ticket, base: commit }),
  event("attempt.started", { ...ticket, engine: engine.nullable(), followUp: boolean(), ground: groundSchema }),
  event("job.requested", { ...ticket, job: string(), kind: jobKind, engine: engine.nullable() }),
  event("job.bound", { ...binding, pane: string() }),
  event("job.activated", binding),
  event("job.stopped", { job: string() }),
  event("job.paused", { job: string() }),
  event("ticket.landed", { ...ticket, commit }),
  event("branch.moved", { ...ticket, commit }),
  event("ticket.ended", { ...ticket, outcome: z.enum(["done", "blocked"]), reason: string().nullable() }),
  event("ticket.tidied", ticket),
  event("question.asked", { question: questionSchema }),
  event("campaign.ended", { ending, reason: string().nullable() }),
  event("wake.claimed", { wake: number() }),
] as const;

/** What happened, as jobs and companions saw it. */
const facts = [
  event("session.started", {}),
  event("session.resumed", { jumpMs: number() }),
  event("wake.sent", { wake: number() }),
  event("watchdog.repaired", { what: string() }),
  event("engine.parked", { engine, until: number(), message: string() }),
  event("conductor.interrupted", { cause, message: string() }),
  event("conductor.used", { session: string(), tokens }),
  event("job.conversing", { ...binding, session: string() }),
  event("job.active", { ...binding, action: string(), tokens: tokens.nullable() }),
  event("job.held", { ...binding, screen: string() }),
  event("job.interrupted", { ...binding, cause, message: string() }),
  event("baseline.recorded", { ...binding, baseline: baselineSchema }),
  event("follow_up.prepared", { ...binding, ground: groundSchema, feedback: string(), covers: z.array(digest) }),
  event("advice.given", { ...binding, advice: adviceSchema }),
  event("unseal.requested", { ...binding, request: unsealRequestSchema }),
  event("unseal.ruled", { ...binding, ruling: rulingSchema }),
  event("work.saved", { ...binding, files: commit }),
  /** `files` holds the worktree as the worker left it, before any formatting. */
  event("worker.reported", { ...binding, summary: string(), files: commit }),
  event("candidate.committed", { ...binding, commit }),
  event("candidate.empty", binding),
  event("candidate.verified", { ...binding, verification: verificationSchema }),
  event("grade.given", { ...binding, grade: gradeSchema }),
  event("reflection.given", { ...binding, reflection: string() }),
  event("candidate.integrated", { ...binding, commit }),
  event("candidate.delivered", { ...binding, commit, pull: z.object({ number: number(), url: string() }).nullable() }),
  event("issue.admitted", { key: string(), title: string(), issue: issueSchema }),
  event("issue.withdrawn", { ...ticket, reason: string() }),
  event("issue.notified", ticket),
  event("queue.polled", {
    result: z.enum(["empty", "waiting", "failed"]),
    /** Issues that are labelled but not taken, or why the poll failed. */
    notes: z.array(string()),
    needsHuman: boolean(),
  }),
  event("pull.changed", { ...ticket, head: commit, checks: z.enum(["pending", "settled", "closed"]) }),
  event("pull.feedback", { ...ticket, kind: z.enum(["check", "review", "conflict"]), text: digest }),
] as const;

export const factSchema = z.discriminatedUnion("type", facts);
export const eventSchema = z.discriminatedUnion("type", [...orders, ...moves, ...facts]);

export type Order = z.infer<(typeof orders)[number]>;
export type Move = z.infer<(typeof moves)[number]>;
export type Fact = z.infer<typeof factSchema>;
export type JobFact = Extract<Fact, { nonce: string }>;
export type CampaignEvent = Order | Move | Fact;
export type Dated<Event> = Event & { seq: number; at: number };
