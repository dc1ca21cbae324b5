import { z } from "zod";
import { binding, event, ticket } from "../fields.ts";

export const engine = z.enum(["claude", "codex"]);
export type EngineName = z.infer<typeof engine>;

export const tokens = z.object({ input: z.number(), output: z.number() });
export type Tokens = z.infer<typeof tokens>;

export const cause = z.enum([
  "lost",
  "quota",
  "outage",
  "login",
  "missing",
  "silent",
  "stalled",
  "fault",
  "refused",
  "blocked",
  "limit",
]);
export type Cause = z.infer<typeof cause>;

/** A model of the operator's settings that the provider refuses, and those that its CLI lists instead. */
const modelChoice = z.object({ configured: z.string(), offered: z.array(z.string()) });
export type ModelChoice = z.infer<typeof modelChoice>;

const kind = z.enum([
  "baseline",
  "propose",
  "advice",
  "answer",
  "work",
  "ruling",
  "verify",
  "grade",
  "reflect",
  "integrate",
  "deliver",
  "refresh",
]);
export type JobKind = z.infer<typeof kind>;

export const moves = [
  event("job.requested", { ticket, job: z.string(), kind, engine: engine.nullable() }),
  event("job.bound", { ...binding, pane: z.string() }),
  event("job.activated", binding),
  event("job.stopped", { job: z.string() }),
  event("job.paused", { job: z.string() }),
] as const;

export const facts = [
  event("job.conversing", { ...binding, session: z.string() }),
  event("job.active", { ...binding, action: z.string(), tokens: tokens.nullable() }),
  event("job.held", { ...binding, screen: z.string() }),
  event("job.interrupted", { ...binding, cause, message: z.string(), models: modelChoice.optional() }),
] as const;
