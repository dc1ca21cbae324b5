import { z } from "zod";

/** Says where a secret is, and holds no part of it. */
export const SecretFinding = z.object({
  scanner: z.enum(["secretlint", "gitleaks", "oms"]),
  rule: z.string(),
  where: z.string(),
  line: z.number().int(),
});
export type SecretFinding = z.infer<typeof SecretFinding>;
