import { z } from "zod";
import { digest, event, ticket } from "../fields.ts";

const issue = z.object({
  number: z.number(),
  url: z.string(),
  body: digest,
  labelEvent: z.number(),
  branch: z.string(),
});
export type Issue = z.infer<typeof issue>;

const polled = event("queue.polled", {
  result: z.enum(["empty", "waiting", "failed"]),
  /** Issues that are labelled but not taken, or why the poll failed. */
  notes: z.array(z.string()),
  needsHuman: z.boolean(),
});
export type Poll = Omit<z.infer<typeof polled>, "type">;

export const moves = [
  /** `record` is the ticket as the state held it. A field that tickets gain later must therefore be optional. */
  event("ticket.archived", { ticket, record: z.record(z.string(), z.unknown()) }),
] as const;

export const facts = [
  event("issue.admitted", { key: z.string(), title: z.string(), issue }),
  event("issue.withdrawn", { ticket, reason: z.string() }),
  event("issue.notified", { ticket }),
  polled,
] as const;
