// Runs a plan that the advisor has drafted, exactly as a baseline would.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { describeNeed } from "../campaign/checks/needs.ts";
import { type Baseline, checkKindSchema, type Plan } from "../campaign/verification.ts";
import { OmsError } from "../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { clip } from "../platform/text.ts";
import { parseSetup } from "../verify/dependencies/install.ts";
import { prefetchCommands } from "../verify/dependencies/prefetch.ts";
import { readPlan } from "../verify/plan.ts";
import { SETTINGS_FILE } from "../verify/settings.ts";

export const MAX_TRIES = 6;
const MAX_OUTPUT_CHARS = 15_000;
/** What a shell exits with when it cannot run a program. */
const NOT_RUN = [126, 127];

const UNTRIED =
  "This plan's set-up failed in a trial without the network. If it only lacked that, you may still propose it.";

const command = z.string().min(1).max(2000);
export const draftSchema = z.object({
  setup: command.nullable(),
  checks: z
    .array(
      z.object({
        name: z.string().min(1).max(60),
        run: command,
        cwd: z.string().min(1).max(1000),
        kind: checkKindSchema,
      }),
    )
    .min(1)
    .max(20),
});
export type Draft = z.infer<typeof draftSchema>;

export interface Trial {
  plan: Plan;
  /** Null for a draft that is no valid plan. */
  baseline: Baseline | null;
  /** Why it cannot be proposed. */
  fault: string | null;
}

/** `folder` is private to the job, and outlasts a restart. */
export async function tryDraft(
  folder: string,
  present: Plan,
  draft: Draft,
  run: (plan: Plan) => Promise<Baseline>,
): Promise<Trial> {
  // A check that keeps its name keeps what the operator set for it.
  const checks = draft.checks.map((check) => {
    const old = present.checks.find(({ name }) => name === check.name);
    return { ...check, covers: old?.covers, timeout_seconds: old?.timeoutSeconds };
  });
  // It is read as a settings file, so that what the operator is offered is sure to load.
  writeAtomic(join(folder, SETTINGS_FILE), JSON.stringify({ setup: draft.setup, checks }));
  let plan: Plan;
  try {
    const read = await readPlan(folder);
    plan = { ...present, setup: read.setup, checks: read.checks };
  } catch (error) {
    if (!(error instanceof OmsError)) throw error;
    return { plan: present, baseline: null, fault: error.problem.replace(join(folder, SETTINGS_FILE), "The plan") };
  }
  const baseline = await run(plan);
  // Its set-up may have failed only for lack of the network, which it gets after the operator's yes.
  if (baseline.checks.length === 0 && needsApprovalForNetwork(plan, present)) return { plan, baseline, fault: null };
  const stuck = baseline.checks.find(({ exit, counts }) => exit === null || (NOT_RUN.includes(exit) && !counts));
  return {
    plan,
    baseline,
    fault: baseline.cannotStart ?? (stuck ? `The check ${stuck.name} did not start, or did not end.` : null),
  };
}

/** Whether a model's own commands would have the network under `draft`, with which they could send the source away. */
export function needsApprovalForNetwork(draft: Plan, present: Plan): boolean {
  if (draft === present) return false;
  const known = prefetchCommands(present, new Map());
  return (
    (draft.setup !== present.setup && !parseSetup(draft.setup ?? "").standard) ||
    prefetchCommands(draft, new Map()).some((command) => !known.includes(command))
  );
}

/** Takes one try, and returns how many are left, or null when there was none. A restart gives none back. */
export function spendTry(folder: string): number | null {
  const file = join(folder, "tries");
  const used = readIfPresent(file)?.length ?? 0;
  if (used >= MAX_TRIES) return null;
  appendFileSync(file, "x");
  return MAX_TRIES - used - 1;
}

export function describeTrial({ baseline, fault }: Trial): string {
  const lines = [
    fault ? `This plan cannot be proposed. ${fault}` : baseline?.cannotStart ? UNTRIED : "This plan runs.",
    ...(baseline?.checks ?? []).map(
      ({ name, exit, counts }) => `${name}: exit ${exit}, ${counts ? JSON.stringify(counts) : "no tests counted"}`,
    ),
    ...(baseline?.needs ?? []).map(describeNeed),
    ...(baseline?.failures.length ? ["Failures:", ...baseline.failures.slice(0, 100)] : []),
    baseline?.excerpt ?? "",
  ];
  return clip(lines.join("\n"), MAX_OUTPUT_CHARS);
}
