import { z } from "zod";
import { attachments, binding, commit, digest, event, limits, note, ticket, words } from "../fields.ts";
import { gradeSchema } from "../grade.ts";
import { engine } from "../job/events.ts";
import {
  adviceSchema,
  commitMessageSchema,
  lessonsSchema,
  previewSchema,
  rulingSchema,
  unsealRequestSchema,
} from "../replies.ts";
import { baselineSchema, verificationSchema } from "../verification.ts";

/** An attempt is sealed against `base`, is a child of `parents`, and begins from the files of `start`. Events store this as `ground`. */
const startPoint = z.object({ base: commit, parents: z.array(commit).min(1), start: commit });
export type StartPoint = z.infer<typeof startPoint>;

const lineCount = z.number().nullable();
/** Of a ticket's whole change. `files` holds the largest few. */
const diffstat = z.object({
  count: z.number(),
  added: z.number(),
  removed: z.number(),
  files: z.array(z.object({ path: z.string(), added: lineCount, removed: lineCount })),
});
export type Diffstat = z.infer<typeof diffstat>;

/** What the worker's screenshot command made on one commit. `problem` says why it made nothing. */
const shots = z.object({
  images: z.array(z.object({ name: z.string(), mediaType: z.string(), digest })),
  problem: z.string().nullable(),
});
const screenshots = z.object({ before: shots, after: shots });
export type Screenshots = z.infer<typeof screenshots>;

export const orders = [
  event("ticket.guided", { ticket, words, attachments }),
  /** `files` holds what its worker had done so far. */
  event("ticket.replanned", { ticket, words, attachments, files: commit.nullable() }),
  event("ticket.dropped", { ticket, words }),
  event("ticket.revived", { ticket, words, attachments, limits, key: z.string(), edits: commit.nullable() }),
] as const;

export const moves = [
  event("ticket.started", { ticket, base: commit }),
  event("attempt.started", { ticket, engine: engine.nullable(), followUp: z.boolean(), ground: startPoint }),
  event("ticket.landed", { ticket, commit }),
  event("branch.moved", { ticket, commit }),
  event("ticket.ended", { ticket, outcome: z.enum(["done", "blocked"]), reason: z.string().nullable() }),
  event("ticket.tidied", { ticket }),
] as const;

export const facts = [
  event("baseline.recorded", { ...binding, baseline: baselineSchema }),
  event("advice.given", { ...binding, advice: adviceSchema }),
  event("unseal.requested", { ...binding, request: unsealRequestSchema }),
  event("unseal.ruled", { ...binding, ruling: rulingSchema }),
  event("work.saved", { ...binding, files: commit }),
  /** `files` holds the worktree as the worker left it, before any formatting. */
  event("worker.reported", {
    ...binding,
    summary: z.string(),
    files: commit,
    message: commitMessageSchema.optional(),
    answers: z.array(z.string()).optional(),
    preview: previewSchema.optional(),
  }),
  event("candidate.committed", { ...binding, commit }),
  event("candidate.empty", binding),
  event("candidate.verified", {
    ...binding,
    verification: verificationSchema,
    diffstat: diffstat.optional(),
    screenshots: screenshots.optional(),
  }),
  event("grade.given", { ...binding, grade: gradeSchema }),
  event("reflection.given", { ...binding, reflection: z.string(), lessons: lessonsSchema.optional() }),
  event("candidate.integrated", { ...binding, commit }),
  event("candidate.delivered", {
    ...binding,
    commit,
    pull: z.object({ number: z.number(), url: z.string() }).nullable(),
  }),
  event("follow_up.prepared", {
    ...binding,
    ground: startPoint,
    feedback: z.string(),
    covers: z.array(digest),
    notes: z.array(note).optional(),
    /** GitHub refused the push for something that a worker can change. */
    refused: z.boolean().optional(),
  }),
  /** The worker found nothing to change for a pull request's feedback. */
  event("follow_up.answered", binding),
  /** `merged` comes with `closed`, except in older journals. */
  event("pull.changed", {
    ticket,
    head: commit,
    checks: z.enum(["pending", "settled", "closed"]),
    merged: z.boolean().optional(),
    /** `isClean` is false when a check failed, has no result, or cannot be read. */
    ci: z.object({ summary: z.string(), isClean: z.boolean() }).optional(),
  }),
  event("pull.feedback", {
    ticket,
    kind: z.enum(["check", "review", "conflict"]),
    text: digest,
    subject: z.string().optional(),
    title: z.string().optional(),
    place: z.string().nullish(),
  }),
] as const;
