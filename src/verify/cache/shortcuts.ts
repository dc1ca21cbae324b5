// Ways to make the sealed run and the candidate's cheaper. A run that took one is believed only if nothing failed.
import { availableParallelism } from "node:os";
import known from "../../../config/verify/commands.json" with { type: "json" };
import type { Check } from "../../campaign/verification.ts";
import { isCode, isConfiguration, isFixture } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { runsNoTest } from "../coverage/tested.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { type CheckRun, runChecks } from "../gather/checks.ts";
import type { Expectations } from "../gather/trial.ts";
import { kindOf } from "../planning/check-kind.ts";
import { memoryKey } from "../remembered.ts";
import { reachOf } from "../seal/commands.ts";
import type { Seal } from "../seal/seal.ts";
import type { Dependencies } from "../workbench.ts";
import { findRuns, isSelfContained } from "./results.ts";

/** Checks that end sooner than this gain too little to risk a second round. */
const MIN_SLOW_MS = 5000;
/** The most of all the checks' time that may be spent twice, in order to fail early. */
const MAX_QUICK_SHARE = 0.1;
const TYPE_CHECKERS = known.types.split(", ");

const totalMs = (runs: readonly CheckRun[]): number => runs.reduce((sum, { durationMs }) => sum + durationMs, 0);

/** The quick checks at the start of a slow plan. A later one is never taken, since it may need what an earlier one made. */
export function quickChecks({ plan, fresh }: Context, { runs }: Expectations): Check[] {
  if (fresh || totalMs(runs) < MIN_SLOW_MS) return [];
  const isQuick = (check: Check, index: number): boolean =>
    kindOf(check) !== "test" &&
    runs[index]?.exit === 0 &&
    totalMs(runs.slice(0, index + 1)) <= totalMs(runs) * MAX_QUICK_SHARE;
  const firstSlow = plan.checks.findIndex((check, index) => !isQuick(check, index));
  return plan.checks.slice(0, firstSlow);
}

/**
 * The checks that the sealed run needs. The candidate's own run lints all that is delivered, so a linter has nothing to
 * add when the two trees differ in tests alone. A type checker has, once an old test differs: it may be a test of types.
 */
export async function sealedChecks(
  { plan, fresh }: Context,
  { base, runs }: Expectations,
  seal: Seal,
  trees: Record<"sealed" | "candidate", Tree>,
): Promise<Check[]> {
  const differing = trees.sealed.differences(trees.candidate);
  const withheld = new Set(seal.withheld);
  const isPlainTest = (path: string): boolean =>
    withheld.has(path) && !isConfiguration(path) && (isCode(path) || isFixture(path) || path.endsWith(".snap"));
  if (fresh || !differing.every(isPlainTest)) return plan.checks;
  const isNeeded = async (check: Check): Promise<boolean> => {
    const onBase = runs.find(({ name }) => name === check.name);
    if (!["lint", "types"].includes(kindOf(check)) || !onBase || onBase.census?.tests.length) return true;
    const { commands, scripts, words } = await reachOf(trees.sealed, [{ folder: check.cwd ?? ".", text: check.run }]);
    if (!commands.every(({ text }) => runsNoTest(text, scripts))) return true;
    const checksTypes = kindOf(check) === "types" || TYPE_CHECKERS.some((program) => words.has(program));
    return checksTypes && differing.some((path) => base.files.has(path));
  };
  const needed: Check[] = [];
  for (const check of plan.checks) if (await isNeeded(check)) needed.push(check);
  return needed.length > 0 ? needed : plan.checks;
}

export interface Side {
  label: string;
  tree: Tree;
  checks: readonly Check[];
}

/** The runs of all sides, made at once in sandboxes of their own. Empty where they must run in turn, or need not run. */
export async function sideBySide(
  context: Context,
  { base, runs }: Expectations,
  sides: readonly Side[],
): Promise<CheckRun[][]> {
  const isSlow = totalMs(runs) >= MIN_SLOW_MS;
  // Sharing the cores must not bring a check to its time limit.
  const hasTime = context.plan.checks.every(({ name, timeoutSeconds }) =>
    runs.every((run) => run.name !== name || run.durationMs * (sides.length + 1) < timeoutSeconds * 1000),
  );
  const hasRun = ({ tree, checks }: Side): boolean => findRuns(context, tree, checks) !== null;
  const hasRoom = hasTime && availableParallelism() >= sides.length;
  if (context.fresh || !isSlow || !hasRoom || !isSelfContained(context)) return [];
  const calls: [string, Tree, Dependencies, readonly Check[]][] = [];
  for (const { label, tree, checks } of sides)
    calls.push([`${label}, side by side`, tree, await dependenciesOf(context, tree, base), checks]);
  // A second judgement of one change must see what the first saw, such as a flake.
  const isRemembered = calls.every((call) => context.memory?.has(memoryKey(...call)));
  if (!isRemembered && sides.some(hasRun)) return [];
  const started = calls.map((call) => runChecks(context, ...call));
  // A fault in one must not take the scratch folder away from the other.
  await Promise.allSettled(started);
  return Promise.all(started);
}
