// The runs of a proof: a control, the tests on the base's source, and the mutants.
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { Seal } from "../seal/seal.ts";
import { Workbench } from "../workbench.ts";
import { hangLimitOf, tryTargets, UNSTEADY } from "./mutate.ts";
import { reactionOf } from "./outcome.ts";
import { type Before, compareRuns, type Expected, isVouchedFor, passedIn } from "./red-green.ts";
import type { LineResult } from "./result.ts";
import { type CheckedTest, idOf, type Round, Runner, runsOfKind, type Selection } from "./runner.ts";
import type { Target } from "./targets.ts";

/** The mutants get this share of the time that the checks take, and never less than the floor. */
const BUDGET_SHARE = 0.75;
const MIN_BUDGET_MS = 30_000;
const NO_CONTROL = "The tests did not pass when they were run again for the proof.";
const INSTALLED = "Not tried, because the tests seem to use a copy of the project that setup made.";

export interface Subject {
  base: Tree;
  candidate: Tree;
  seal: Seal;
  runs: Record<"base" | "candidate", readonly CheckRun[]>;
}

export interface Results extends Before {
  findings: Map<Target, LineResult>;
  /** Why the tests could not be compared with the base at all. */
  obstacle?: string;
}

export function withoutRuns(targets: readonly Target[], obstacle: string, reason: string): Results {
  const findings = new Map(targets.map((target): [Target, LineResult] => [target, { kind: "untried", reason }]));
  return { failed: [], unloaded: [], findings, obstacle };
}

export async function runTrials(
  context: Context,
  subject: Subject,
  tests: Expected,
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
  // With no test changed, the baseline is already the run without the change.
  const mended = seal.proof ? null : compareRuns(runs.base, runsOfKind(context, runs.candidate, "test"), tests);
  const compare = async (tree: Tree, selection: Selection, control: Round): Promise<Before> => {
    context.progress("proof: the tests on the base's source started");
    const limitMs = Math.max(MIN_BUDGET_MS, hangLimitOf(control.durationMs));
    const without = await withRunner(tree, (runner) => runner.run(selection, false, limitMs));
    return compareRuns(without.runs, control.runs, tests);
  };

  return withRunner(candidate, async (runner, isInstalled) => {
    context.progress("proof: a control run started");
    const found = await findControl(runner, tests.likely);
    if (!found) return { ...withoutRuns(targets, NO_CONTROL, UNSTEADY), ...mended };
    const before = mended ?? (await compare(seal.proof ?? base, found.selection, found.control));
    const checksMs = runs.candidate.reduce((sum, { durationMs }) => sum + durationMs, 0);
    const findings = await tryTargets(
      {
        runner,
        ...found,
        budgetMs: Math.max(MIN_BUDGET_MS, checksMs * BUDGET_SHARE),
        needsEveryFailure: (noticers) =>
          before.unloaded.some((test) => test.file && !isVouchedFor(test, noticers, tests)),
        progress: context.progress,
      },
      targets,
    );
    if (isInstalled && [...findings.values()].every(({ kind }) => kind === "unnoticed"))
      for (const target of targets) findings.set(target, { kind: "untried", reason: INSTALLED });
    return { ...before, findings };
  });
}

/** The cheapest selection in which the selected tests all run and pass with no mutant. */
async function findControl(
  runner: Runner,
  tests: readonly CheckedTest[],
): Promise<{ selection: Selection; control: Round } | null> {
  const selections = [
    { tests, build: false },
    ...(runner.hasBuild ? [{ tests, build: true }] : []),
    ...(tests.length > 0 ? [{ tests: [], build: true }] : []),
  ];
  for (const selection of selections) {
    const control = await runner.run(selection, false);
    const passed = new Set(passedIn(control.runs).map(idOf));
    const isComplete = selection.tests.every((test) => passed.has(idOf(test)));
    if (isComplete && reactionOf(control, runner.usual).kind === "green") return { selection, control };
  }
  return null;
}
