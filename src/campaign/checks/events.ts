import { z } from "zod";
import { binding, event, words } from "../fields.ts";
import { baselineSchema, planSchema } from "../verification.ts";

/** A set-up and checks that the advisor chose, and that OMS has itself run on the base. */
const proposalSchema = planSchema.pick({ setup: true, checks: true }).extend({
  results: baselineSchema.shape.checks,
  /** Failures of that run which the advisor holds to be no part of the work. */
  unrelated: z.array(z.string()),
  /** The same, saved as a `.oms.json`. The path is from the checkout's root. */
  settingsFile: z.string(),
});
export type Proposal = z.infer<typeof proposalSchema>;

const wishSchema = z.object({ id: z.string(), what: z.string(), givenTo: z.string() });

export const orders = [event("checks.disputed", { words })] as const;
export const facts = [
  /** The job cannot go on until the operator has answered what the repository asks for. */
  event("job.wished", { ...binding, wishes: z.array(wishSchema) }),
  event("checks.proposed", { ...binding, proposal: proposalSchema.nullable(), explanation: z.string() }),
] as const;
