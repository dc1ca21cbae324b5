// What the events of every subject are built from.
import { z } from "zod";

export const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

export const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
export const digest = z.string().regex(/^[0-9a-f]{64}$/);
export const ticket = z.string();
/** A fact about a job counts only with the nonce of the pane that the job is bound to now. */
export const binding = { job: z.string(), nonce: z.string() };
/** What the operator typed, verbatim. Every order has it and no other event does, so `evolve` tells orders by it. */
export const words = z.string();

export const attachment = z.union([
  z.object({ name: z.string(), mediaType: z.string(), bytes: z.number(), digest }),
  /** `offered` is the path or address that OMS will read if the operator says yes. */
  z.object({ name: z.string(), problem: z.string(), offered: z.string().optional() }),
]);
export type Attachment = z.infer<typeof attachment>;
/** What the operator's words named: each is kept as evidence, or comes with why it was not read. */
export const attachments = z.array(attachment).optional();
/** One note of a person's review. */
export const note = z.object({ place: z.string().nullable(), text: z.string(), line: z.string().optional() });
/** The `limits` of `.oms.json`. In an order, they take the place of those in the plan. */
export const limits = z
  .object({ memory_mb: z.number(), processes: z.number(), disk_mb: z.number(), file_mb: z.number() })
  .partial()
  .optional();
