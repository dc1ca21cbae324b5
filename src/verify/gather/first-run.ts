import type { Check } from "../../campaign/verification.ts";
import type { Tree } from "../../workspace/tree.ts";
import { storeBaseline } from "../cache/baselines.ts";
import { checkSurroundings } from "../cache/machine.ts";
import type { Context } from "../context.ts";
import type { Dependencies } from "../workbench.ts";
import { type CheckRun, runChecks } from "./checks.ts";

/** This call's first run of the checks on a tree, however many of its steps ask for it. A retry never comes here. */
export async function firstRun(
  context: Context,
  label: string,
  tree: Tree,
  installed: Dependencies,
  checks: readonly Check[] = context.plan.checks,
): Promise<CheckRun[]> {
  const key = ["run", tree.commit, tree.digest, checks, installed.id, checkSurroundings(context)];
  const runs = await context.store.once(key, async () => {
    const made = await runChecks(context, label, tree, installed, checks);
    // A change that passes may be the base of the next one.
    if (!tree.edited && checks === context.plan.checks) await storeBaseline(context, tree, installed, made);
    return made;
  });
  for (const note of runs.flatMap(({ notes }) => notes)) context.notes.add(note);
  return runs;
}
