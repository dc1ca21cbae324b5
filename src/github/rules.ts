// What a repository's rules ask of a branch. OMS only reads them, and goes on without when the token may not.
import { z } from "zod";
import { type MessageRule, messageRuleSchema } from "../campaign/remote.ts";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import { unlessForbidden } from "./errors.ts";

const rulesSchema = z.array(
  z.object({ type: z.string(), ruleset_id: z.number().optional(), parameters: z.unknown().optional() }),
);
const contextsSchema = z.object({ required_status_checks: z.array(z.object({ context: z.string() })) });
const protectionSchema = z
  .object({
    protection: z
      .object({
        required_status_checks: z
          .object({ enforcement_level: z.string().optional(), contexts: z.array(z.string()) })
          .optional(),
      })
      .optional(),
  })
  .transform(({ protection }) => protection?.required_status_checks)
  .transform((required) => (required && required.enforcement_level !== "off" ? required.contexts : []));
const exemptsCreation = z.object({ do_not_enforce_on_create: z.literal(true) });
const rulesetSchema = z.object({ current_user_can_bypass: z.string().optional() });

/** The names of the checks that a merge into `branch` needs, by rulesets and by classic protection. */
export async function requiredChecks(github: GitHub, branch: string, cache: ReplyCache): Promise<string[]> {
  const rules = (await unlessForbidden(github.list("rules", { branch }, rulesSchema, cache))) ?? [];
  const classic = (await unlessForbidden(github.get("branch", { branch }, protectionSchema, cache))) ?? [];
  const ruled = rules.flatMap(
    ({ parameters }) => contextsSchema.safeParse(parameters).data?.required_status_checks ?? [],
  );
  return [...new Set([...ruled.map(({ context }) => context), ...classic])];
}

export interface PushRules {
  forbidsCreation: boolean;
  needsSignatures: boolean;
  messages: MessageRule[];
  branchNames: MessageRule[];
}

/** The rules that a push to `branch` must meet, less those that this account may bypass. */
export async function pushRules(github: GitHub, branch: string): Promise<PushRules> {
  const found: PushRules = { forbidsCreation: false, needsSignatures: false, messages: [], branchNames: [] };
  const rules = (await unlessForbidden(github.list("rules", { branch }, rulesSchema))) ?? [];
  for (const { type: given, parameters, ruleset_id } of rules) {
    // A new commit has passed no check yet, so a rule that wants checks on a new branch forbids making it.
    const type =
      given === "required_status_checks" && !exemptsCreation.safeParse(parameters).success ? "creation" : given;
    if (!["creation", "required_signatures", "commit_message_pattern", "branch_name_pattern"].includes(type)) continue;
    if (ruleset_id !== undefined && (await mayBypass(github, ruleset_id))) continue;
    if (type === "creation") found.forbidsCreation = true;
    else if (type === "required_signatures") found.needsSignatures = true;
    else
      found[type === "branch_name_pattern" ? "branchNames" : "messages"].push(
        ...[messageRuleSchema.safeParse(parameters).data ?? []].flat(),
      );
  }
  return found;
}

async function mayBypass(github: GitHub, ruleset_id: number): Promise<boolean> {
  const ruleset = await unlessForbidden(github.get("ruleset", { ruleset_id }, rulesetSchema));
  return ["always", "exempt"].includes(ruleset?.current_user_can_bypass ?? "");
}
