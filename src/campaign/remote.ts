import { z } from "zod";

/** Holds no credential, so it can be journaled. `host` includes a web port, if there is one. */
export const remoteSchema = z.object({
  name: z.string(),
  url: z.string(),
  host: z.string(),
  owner: z.string(),
  repo: z.string(),
  apiUrl: z.string(),
  /** Holds OMS's branches, when this repository does not. An `outsider` cannot write to this one. */
  fork: z
    .object({
      id: z.number(),
      name: z.string(),
      url: z.string(),
      owner: z.string(),
      repo: z.string(),
      outsider: z.boolean(),
    })
    .optional(),
});
export type Remote = z.infer<typeof remoteSchema>;

/** What a rule on GitHub asks of the message of every commit that is pushed. */
export const messageRuleSchema = z.object({
  operator: z.enum(["starts_with", "ends_with", "contains", "regex"]),
  pattern: z.string(),
  negate: z.boolean().default(false),
});
export type MessageRule = z.infer<typeof messageRuleSchema>;
