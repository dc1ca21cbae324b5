// The runs of a proof: a control, the tests on the base's source, and the mutants.
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { Seal } from "../seal/seal.ts";
import { Workbench } from "../workbench.ts";
import { Mutation } from "./mutate.ts";
import { hangLimitOf, UNSTEADY } from "./plain.ts";
import { Progress } from "./progress.ts";
import { type Before, compareRuns, type Expected, isVouchedFor } from "./red-green.ts";
import type { LineResult } from "./result.ts";
import { type CheckedTest, fileOf, type Round, Runner, runsOfKind, type Selection } from "./runner.ts";
import type { Target } from "./targets.ts";

const MIN_BASE_LIMIT_MS = 30_000;
const NO_CONTROL = "The tests did not pass when they were run again for the proof.";
const INSTALLED = "Not tried, because the tests seem to use a copy of the project that setup made.";

export interface Subject {
  base: Tree;
  candidate: Tree;
  seal: Seal;
  runs: Record<"base" | "candidate", readonly CheckRun[]>;
}

export interface Results extends Before {
  byTarget: Map<Target, LineResult>;
  /** Why the tests could not be compared with the base at all. */
  obstacle?: string;
}

export function withoutRuns(targets: readonly Target[], obstacle: string, reason: string): Results {
  const byTarget = new Map(targets.map((target): [Target, LineResult] => [target, { kind: "untried", reason }]));
  return { failed: [], unloaded: [], byTarget, obstacle };
}

export async function runTrials(
  context: Context,
  subject: Subject,
  tests: Expected,
  targets: readonly Target[],
): Promise<Results> {
  const { base, candidate, seal, runs } = subject;
  // With no test changed, the baseline is already the run without the change.
  const fromBaseline = seal.proof ? null : compareRuns(runs.base, runsOfKind(context, runs.candidate, "test"), tests);
  const runOnBase = async (selection: Selection, usualMs: number): Promise<Round> => {
    const tree = seal.proof ?? base;
    const dependencies = await dependenciesOf(context, tree, base);
    const limitMs = Math.max(MIN_BASE_LIMIT_MS, hangLimitOf(usualMs));
    return Workbench.during(context, tree, dependencies, (bench) =>
      new Progress(context.progress).step("the tests on the base's source", () =>
        new Runner(context, bench, runs.candidate, dependencies.rebuild).run(selection, false, limitMs),
      ),
    );
  };

  const request = { tree: candidate, base, runs: runs.candidate, likely: tests.likely, isTestFile: seal.isTestFile };
  return Mutation.during(context, request, targets, async (mutation) => {
    // Where there is no build to decide on, the run on the base need not wait for the control.
    const guess = { tests: tests.likely, build: false };
    const usualMs = runsOfKind(context, runs.candidate, "test").reduce((sum, { durationMs }) => sum + durationMs, 0);
    const early = !fromBaseline && mutation.hasRoom && !(await mutation.hasBuild()) ? runOnBase(guess, usualMs) : null;
    const earlyEnd = Promise.allSettled([early]);
    const control = await mutation.start().catch(async (error) => {
      await earlyEnd;
      throw error;
    });
    const isGuessRight = control?.selection.tests === guess.tests;
    if (!isGuessRight) await earlyEnd;
    if (!control) return { ...withoutRuns(targets, NO_CONTROL, UNSTEADY), ...fromBaseline };
    const comparing = fromBaseline
      ? Promise.resolve(fromBaseline)
      : ((isGuessRight && early) || runOnBase(control.selection, control.durationMs)).then((without) =>
          compareRuns(without.runs, control.runs, tests),
        );
    if (!mutation.hasRoom) await comparing;
    // A test that did not load on the base counts only if its file notices a mutant.
    const wanted = comparing.then(({ unloaded }) => {
      const byFile = new Map(unloaded.filter(({ file }) => file).map((test) => [fileOf(test), test]));
      return (test: CheckedTest, noticers: readonly CheckedTest[]): boolean => {
        const own = byFile.get(fileOf(test));
        return own !== undefined && isVouchedFor(own, [test], tests) && !isVouchedFor(own, noticers, tests);
      };
    });
    const running = mutation.run(wanted);
    await Promise.allSettled([running, wanted]);
    const [byTarget, before] = [await running, await comparing];
    if (mutation.isInstalled && [...byTarget.values()].every(({ kind }) => kind === "unnoticed"))
      for (const target of byTarget.keys()) byTarget.set(target, { kind: "untried", reason: INSTALLED });
    return { ...before, byTarget };
  });
}
