// Runs the checks on one tree, and again where a second run can tell a flake from a fault.
import type { Check } from "../../campaign/verification.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { Trial } from "../findings/evidence.ts";
import { trialFindings } from "../findings/trial.ts";
import { type Grants, type Ruled, verdictOn } from "../verdict/verdict.ts";
import { type CheckRun, runChecks } from "./checks.ts";
import { firstRun } from "./first-run.ts";
import { buildOutputsAmong } from "./rewrites.ts";

/** What a trial is held against. Gathering consults the verdict so far only to choose what to run next. */
export interface Reference {
  base: Tree;
  /** The base's runs. */
  runs: readonly CheckRun[];
  expected: Trial["expected"];
  grants: Grants;
}

export function failuresIn(trial: Trial, { runs, grants }: Reference): Ruled[] {
  return verdictOn(trialFindings(trial, runs), grants).findings.filter(({ outcome }) => outcome === "fail");
}

/** `checks` are the plan's, or the first few of them. */
export async function runTrial(
  context: Context,
  reference: Reference,
  label: Trial["label"],
  tree: Tree,
  checks: readonly Check[] = context.plan.checks,
): Promise<Trial> {
  const dependencies = await dependenciesOf(context, tree, reference.base);
  const runs = await firstRun(context, label, tree, dependencies, checks);
  const first = await trialFrom(context, reference, label, tree, runs);
  const failures = failuresIn(first, reference);
  // Only what passed on the base can be a flake. Any other failure makes the verdict certain.
  if (failures.length === 0 || !failures.every(({ isRegression }) => isRegression)) return first;
  const hasRegressed = ({ name }: { name: string }): boolean =>
    failures.some((one) => "check" in one && one.check === name);
  const upToLast = checks.slice(0, checks.findLastIndex(hasRegressed) + 1);
  const again = await runChecks(context, `${label}, again`, tree, dependencies, upToLast);
  return { ...first, reruns: again.filter(hasRegressed) };
}

/** Runs that were made on `tree`, with what is needed to judge them. */
export async function trialFrom(
  context: Context,
  { base, expected }: Reference,
  label: Trial["label"],
  tree: Tree,
  runs: readonly CheckRun[],
  reruns: readonly CheckRun[] = [],
): Promise<Trial> {
  const rewritten = [...new Set(runs.flatMap(({ edits }) => edits.map(({ path }) => path)))];
  const changed: Trial["changed"] = new Map(
    base
      .differences(tree)
      .map((path) => [path, !base.files.has(path) ? "added" : tree.files.has(path) ? "modified" : "deleted"]),
  );
  const buildOutputs = await buildOutputsAmong(context, base, rewritten);
  return { label, runs, reruns, expected, changed, isDelivered: !tree.edited, buildOutputs };
}
