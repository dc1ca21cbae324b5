// The sealed run and the candidate's, with the shortcuts that make them cheaper.
import type { Tree } from "../../workspace/tree.ts";
import { quickChecks } from "../cache/shortcuts.ts";
import type { Context } from "../context.ts";
import type { Seal } from "../seal/seal.ts";
import { pastGates } from "./gates.ts";
import { type Expectations, runTrial, type Trial } from "./trial.ts";

/** One run when the two trees are the same, or when a quick check has already decided. */
export async function bothRuns(
  context: Context,
  expectations: Expectations,
  seal: Seal,
  trees: Record<Trial["label"], Tree>,
): Promise<Trial[]> {
  const checks = quickChecks(context, expectations.runs);
  const label = trees.sealed.edited ? "candidate" : "sealed";
  const quick = checks.length > 0 ? await runTrial(context, expectations, label, trees[label], { checks }) : null;
  if (quick?.failures.length) {
    context.notes.add("The slower checks did not run, since a quick one had already failed.");
    return [quick];
  }
  const trials = await inFull(context, expectations, seal, trees);
  return trials.map((trial) =>
    trial.label === label ? { ...trial, flaky: [...(quick?.flaky ?? []), ...trial.flaky] } : trial,
  );
}

async function inFull(
  context: Context,
  expectations: Expectations,
  seal: Seal,
  trees: Record<Trial["label"], Tree>,
): Promise<Trial[]> {
  const { sealed: sealedTree, candidate } = trees;
  if (!sealedTree.edited) return [await runTrial(context, expectations, "sealed", sealedTree)];
  const sealed = await runTrial(context, expectations, "sealed", sealedTree);
  const matched = sealed.failures.length === 0 && sealed.reruns.length === 0;
  const asItStands = await runTrial(context, expectations, "candidate", candidate, {
    reference: matched ? sealed.runs : expectations.required,
  });
  return [await pastGates(context, expectations, seal, trees, sealed, asItStands), asItStands];
}
