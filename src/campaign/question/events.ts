import { z } from "zod";
import { attachments, event, limits, ticket, words } from "../fields.ts";

/** `subjects` are what an answer applies to: failure ids, an approval id or a job id. */
const question = z.object({ id: z.string(), text: z.string(), subjects: z.array(z.string()) });

const questionSchema = z.discriminatedUnion("kind", [
  question.extend({
    kind: z.enum(["trust", "checks", "proposal", "waive", "push", "plan", "deadline", "budget", "github", "alone"]),
    ticket: z.null(),
  }),
  question.extend({
    kind: z.enum(["needs", "approve", "flake", "uncovered", "unproven", "job", "dialog", "clarify"]),
    ticket,
  }),
  question.extend({ kind: z.literal("fault"), ticket: ticket.nullable() }),
]);
export type Question = z.infer<typeof questionSchema>;

export const orders = [
  event("question.answered", { words, attachments, limits, id: z.string(), agreed: z.boolean() }),
] as const;
export const moves = [event("question.asked", { question: questionSchema })] as const;
