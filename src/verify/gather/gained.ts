// Checks that the base did not have, such as a project's first tests. They can only add to the gate.
import type { Plan } from "../../campaign/verification.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { withTrustedSetup } from "../seal/configuration.ts";
import { type CheckRun, runChecks } from "./checks.ts";

export async function runGained(sealed: Context, plan: Plan, base: Tree, candidate: Tree): Promise<CheckRun[]> {
  if (plan.checks.length === 0) return [];
  const context = { ...sealed, plan };
  const dependencies = await dependenciesOf(context, await withTrustedSetup(context, base, candidate), base);
  return runChecks(context, "new checks", candidate, dependencies);
}
