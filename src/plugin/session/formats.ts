// The state files of oh-my-snow 0.4. The plugin reads and writes the same formats, and its own types extend them.
import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };

export const STAGES = ["planning", "executing", "verifying", "done"] as const;

const words = z.string().trim().min(1);
const text = z.string().default("");
const maybeText = z.string().nullable().default(null);
const record = z.record(z.string(), z.unknown());

export const scorecardSchema = z.looseObject({
  pass: z.boolean(),
  summary: words,
  evidence: z.array(words),
  taskIds: z.array(z.string()).optional(),
  deferred: z.array(z.object({ id: words, reason: words })).optional(),
  goalMet: words.optional(),
  noTasksReason: z.string().trim().optional(),
  diffStat: z.string().trim().optional(),
  testExitCode: z.number().optional(),
});

export const progressSchema = z.object({
  sessionId: z.string(),
  stage: z.enum([...STAGES, "idle", "fixing"]),
  goal: text,
  verifyCommand: text,
  tasks: z.array(z.object({ id: z.string(), description: z.string(), completed: z.boolean() })).default([]),
  turnCount: z.number().default(0),
  stageHistory: z.array(z.object({ stage: z.string(), timestamp: z.string() })).default([]),
  logs: z.array(z.unknown()).default([]),
  snapshots: z.array(z.object({ key: z.string(), data: z.unknown(), createdAt: text })).default([]),
  createdAt: text,
  updatedAt: text,
  maxIterations: z.number().default(defaults.turns.soft),
  hardMaxIterations: z.number().default(defaults.turns.hard),
  gatesRequired: z.boolean().default(false),
  lastGateFailure: record.nullable().default(null),
  teamName: z.string().optional(),
});
export type Progress = z.output<typeof progressSchema>;

export const requestSchema = z.object({
  scope: text,
  storyId: maybeText,
  status: text,
  requestId: text,
  requestedAt: text,
  // A file can be edited, so the tree that it names is never believed.
  tree: z
    .unknown()
    .optional()
    .transform(() => null),
});

export const ledgerSchema = z.object({
  entries: z.record(
    z.string(),
    requestSchema.extend({
      scorecard: scorecardSchema.nullable().catch(null),
      reviewerAgentId: maybeText,
      reviewerFeedback: maybeText,
      resolvedAt: maybeText,
    }),
  ),
});

const storySchema = z.object({
  id: z.string(),
  title: text,
  acceptanceCriteria: z.array(z.object({ criterion: z.string(), verified: z.boolean() })),
  passes: z.boolean(),
  rejected: z.boolean().default(false),
  priority: z.number(),
  createdAt: text,
  updatedAt: text,
});
export const prdSchema = z.object({
  task: text,
  refined: z.boolean(),
  stories: z.array(storySchema),
  createdAt: text,
  updatedAt: text,
});

export const handoffSchema = progressSchema.extend({
  ledger: ledgerSchema.nullish(),
  prd: prdSchema.nullish(),
  gitAnchor: record.nullable().default(null),
});
