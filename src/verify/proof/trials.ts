// The runs of a proof: a control, the tests on the base's source, and the mutants.
import type { Tree } from "../../workspace/tree.ts";
import type { CheckRun } from "../checks.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { Seal } from "../seal/seal.ts";
import { Workbench } from "../workbench.ts";
import { EVERYTHING, type Finding, tryTargets, UNSTEADY } from "./mutate.ts";
import { reactionOf } from "./outcome.ts";
import { type Before, compareRuns, isVouchedFor } from "./red-green.ts";
import { type CheckedTest, type Round, Runner, type Selection } from "./runner.ts";
import type { Target } from "./targets.ts";

/** The mutants get this share of the time that the checks take, and never less than the floor. */
const BUDGET_SHARE = 0.75;
const MIN_BUDGET_MS = 30_000;
const INSTALLED = "Not tried, because the tests seem to use a copy of the project that setup made.";

export interface Subject {
  base: Tree;
  candidate: Tree;
  seal: Seal;
  runs: Record<"base" | "candidate", readonly CheckRun[]>;
}

export interface Results extends Before {
  findings: Map<Target, Finding>;
  /** Why the tests could not be compared with the base at all. */
  obstacle?: string;
}

export function withoutRuns(targets: readonly Target[], obstacle: string, reason: string): Results {
  const findings = new Map(targets.map((target): [Target, Finding] => [target, { kind: "untried", reason }]));
  return { failed: [], unloaded: [], findings, obstacle };
}

export async function runTrials(
  context: Context,
  subject: Subject,
  tests: Record<"fresh" | "likely", readonly CheckedTest[]>,
  targets: readonly Target[],
): Promise<Results> {
  const { base, candidate, seal, runs } = subject;
  const withRunner = async <Result>(
    tree: Tree,
    work: (runner: Runner, isInstalled: boolean) => Promise<Result>,
  ): Promise<Result> => {
    const dependencies = await dependenciesOf(context, tree, base);
    return Workbench.during(context, tree, dependencies, (bench) =>
      work(new Runner(context, bench, runs.candidate, dependencies.rebuild), dependencies.holdsProject ?? false),
    );
  };
  const compare = async (selection: Selection, green: Parameters<typeof compareRuns>[1]): Promise<Before> => {
    // With no test changed, the baseline is already that run.
    if (!seal.proof) return compareRuns(runs.base, green, tests.fresh);
    context.progress("proof: the tests on the base's source started");
    const without = await withRunner(seal.proof, (runner) => runner.run(selection, false));
    return compareRuns(without.runs, green, tests.fresh);
  };

  return withRunner(candidate, async (runner, isInstalled) => {
    context.progress("proof: a control run started");
    const found = await findControl(runner, tests.likely);
    if (!found) return withoutRuns(targets, "The tests did not pass when they were run again for the proof.", UNSTEADY);
    const before = await compare(found.selection, seal.proof ? found.control.runs : runner.usual);
    const checksMs = runs.candidate.reduce((sum, { durationMs }) => sum + durationMs, 0);
    const findings = await tryTargets(
      {
        runner,
        ...found,
        budgetMs: Math.max(MIN_BUDGET_MS, checksMs * BUDGET_SHARE),
        needsEveryFailure: (noticers) => before.unloaded.some((test) => test.file && !isVouchedFor(test, noticers)),
        progress: context.progress,
      },
      targets,
    );
    if (isInstalled && [...findings.values()].every(({ kind }) => kind === "unnoticed"))
      for (const target of targets) findings.set(target, { kind: "untried", reason: INSTALLED });
    return { ...before, findings };
  });
}

/** The cheapest selection that is green with no mutant. */
async function findControl(
  runner: Runner,
  tests: readonly CheckedTest[],
): Promise<{ selection: Selection; control: Round } | null> {
  const selections = [
    { tests, build: false },
    ...(runner.hasBuild ? [{ tests, build: true }] : []),
    ...(tests.length > 0 ? [{ ...EVERYTHING }] : []),
  ];
  for (const selection of selections) {
    const control = await runner.run(selection, false);
    if (reactionOf(control, runner.usual).kind === "green") return { selection, control };
  }
  return null;
}
