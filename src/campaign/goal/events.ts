import { z } from "zod";
import { attachments, binding, commit, event, note, words } from "../fields.ts";
import { engine, tokens } from "../job/events.ts";
import { inheritance, resumedPull } from "../pull/fields.ts";
import { messageRuleSchema, remoteSchema } from "../remote.ts";
import { noticedSchema } from "../replies.ts";
import { planSchema } from "../verification.ts";

const rulesSchema = z.object({
  deadlineMs: z.number(),
  retryDelaysMs: z.array(z.number()),
  maxVerifications: z.number(),
  tokenBudget: z.number().nullable(),
  checksWaitMs: z.number(),
  /** Claude takes Codex's roles too, so advice and grades are not independent. */
  claudeOnly: z.boolean(),
  signs: z.boolean(),
  sharedQueue: z.boolean(),
  /** A campaign that was accepted before there was a gate lacks this. Only `migrations.ts` reads it. */
  proofGate: z.boolean().optional(),
  keptEndedTickets: z.number().optional(),
  messageRules: z.array(messageRuleSchema).optional(),
});
export type Rules = z.infer<typeof rulesSchema>;

/** A worker's conversation. It can go on only with the same control folder and the same worktree path. */
const workerSchema = z.object({ engine, session: z.string(), folder: z.string(), worktree: z.string(), tokens });
export type Worker = z.infer<typeof workerSchema>;

/** The operator's review of an earlier campaign's result, which this campaign answers on the same branch. */
const revisionSchema = z.object({
  notes: z.array(note),
  noticed: z.array(z.string()),
  /** The id that each of `noticed` already has. Older journals lack this. */
  noticedIds: z.array(z.string()).optional(),
  worker: workerSchema.nullable(),
  /** The goal that the revised one followed up. Without it, a goal such as "Then fix it" would mean nothing. */
  followed: z.object({ goal: z.string(), answer: z.string().nullable() }).optional(),
  /** Null when the result is a pull request, which `resumes` then describes. */
  result: inheritance
    .extend({
      /** What the revised change is judged against. */
      base: commit,
      /** Whether `base` is later than the goal's own, because someone else has committed to the branch. */
      hasOtherCommits: z.boolean().optional(),
      description: z.string(),
      /** Whether a test went from red to green since `base`, which the revision must not lose. */
      hadProof: z.boolean(),
      /** What the operator has already ruled on. */
      approved: z.array(z.string()),
      notWaived: z.array(z.string()),
      declined: z.array(z.string()),
    })
    .nullable(),
});
export type Revision = z.infer<typeof revisionSchema>;

const acceptedSchema = event("campaign.accepted", {
  words,
  id: z.string(),
  goal: z.string(),
  base: commit,
  /** The first few uncommitted files that the base lacks, and how many there are. */
  leftOut: z.object({ files: z.array(z.string()), count: z.number() }),
  /** Every branch of the campaign is named from this. */
  branch: z.string(),
  plan: planSchema,
  rules: rulesSchema,
  approvePlan: z.boolean(),
  /** The label of a GitHub queue, or null for a single goal. */
  label: z.string().nullable(),
  remote: remoteSchema.nullable(),
  /** The branch that a goal's pull request is for. Without one, the default branch. */
  target: z.string().nullish(),
  push: z.enum(["never", "ask", "allowed"]),
  attachments,
  /** Whether the operator gave it as a follow-up to the last goal, and whether the base holds that goal's result. */
  followsUp: z.boolean().optional(),
  hasLastResult: z.boolean().optional(),
  /** Where the unmerged work that the base holds began. A merge of the result brings in everything since. */
  unmergedFrom: commit.optional(),
  resumes: resumedPull.optional(),
  revision: revisionSchema.optional(),
  /** Set when the operator wants only an answer. `branch` is one to review, whose commits come after the base. */
  question: z.object({ branch: z.object({ name: z.string(), commit }).nullable() }).optional(),
});
export type Accepted = z.infer<typeof acceptedSchema>;

/** A goal as the operator gave it. Its base and checks are read when it starts, as the campaign with this `id`. */
const requestSchema = z.object({
  id: z.string(),
  goal: z.string(),
  words,
  label: z.string().nullable(),
  pullRequest: z.boolean(),
  approvePlan: z.boolean(),
  startFrom: z.enum(["head", "uncommitted", "last_result"]),
  /** The number of a pull request of OMS's own to go on with. */
  resumesPull: z.number().optional(),
  /** The operator's notes on the result that this branch holds. */
  revises: z.object({ branch: z.string(), notes: z.array(note).min(1) }).optional(),
  /** Set when the operator wants only an answer. It may be about `branch`, as it differs from `against`. */
  question: z.object({ branch: z.string().optional(), against: z.string().optional() }).optional(),
  attachments,
});
export type GoalRequest = z.infer<typeof requestSchema>;

const ending = z.enum(["completed", "blocked", "expired", "stopped"]);
export type Ending = z.infer<typeof ending>;

export const orders = [
  acceptedSchema,
  event("goal.queued", requestSchema.shape),
  event("goal.released", { words, id: z.string() }),
  event("goal.cancelled", { words, id: z.string() }),
  event("campaign.stopped", { words }),
  event("deadline.extended", { words, byMs: z.number() }),
] as const;

export const moves = [
  /** Without `forAll`, as in older journals, a ticket whose checks had started keeps its baseline. */
  event("plan.sealed", { plan: planSchema, forAll: z.boolean().optional() }),
  event("goal.held", { id: z.string(), reason: z.string() }),
  event("campaign.ended", { ending, reason: z.string().nullable() }),
] as const;

/** `text` and `shows` are a model's word. The rest is what OMS saw: `quote` is null for a line that does not exist. */
const answerSchema = z.object({
  text: z.string(),
  commit,
  places: z.array(z.object({ path: z.string(), line: z.number(), shows: z.string(), quote: z.string().nullable() })),
  commands: z.array(
    z.object({ command: z.string(), shows: z.string(), exit: z.number().nullable(), output: z.string() }),
  ),
});
export type Answer = z.infer<typeof answerSchema>;

export const facts = [
  event("answer.given", { ...binding, answer: answerSchema }),
  event("job.noticed", { ...binding, noticed: noticedSchema }),
] as const;
