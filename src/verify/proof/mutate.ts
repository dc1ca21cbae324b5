// Tries the mutants of some targets: on the warm path where it can, and on the plain path where it cannot.
// The warm path:
// 1. Compiles all mutants into one copy of the source, with a switch that selects one.
// 2. Runs the tests with no mutant on. They must pass, and this shows which test reaches which mutant.
// 3. Runs each mutant against the tests that reach it, in runners that stay alive. An endless loop is found by counting.
// 4. Counts a failure only if it repeats in the tests' usual order and is gone without the mutant.
// 5. Runs each survivor again with whole test files on freshly loaded code, or in a new process for load-time code.
// 6. Writes the survivors to the real files, where the project's own build and test command must still pass.
// The plain path writes one mutant to the file and runs the test command. It is the reference for the warm path.
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { Candidate, Experiment, MutantResult } from "./experiment.ts";
import { Lanes } from "./lanes.ts";
import { linesOf } from "./lines.ts";
import { patchOf } from "./patch.ts";
import { PlainPath } from "./plain.ts";
import { Progress } from "./progress.ts";
import { replay } from "./replay.ts";
import type { LineResult } from "./result.ts";
import { type CheckedTest, fileOf, idOf, type KnownRun, type Selection, testsOf } from "./runner.ts";
import type { Target } from "./targets.ts";
import { type Reach, reachOf, UNKNOWN_REACH } from "./unrelated.ts";
import { WarmPath } from "./warm.ts";

const MAX_TARGETS = 5000;
const TOO_MANY = `Not tried, because a proof tries at most ${MAX_TARGETS.toLocaleString("en")} mutants.`;
const REFUSED = "Not tried, because a compiler or linter refused every mutant before the tests ran.";

export interface MutationRequest {
  tree: Tree;
  base: Tree;
  /** The tree's own runs of all checks. */
  runs: readonly CheckRun[];
  /** The only tests that count. Without it, all do. */
  tests?: readonly CheckedTest[];
  /** Lets test files that cannot reach the targets be left out. */
  isTestFile?(path: string): boolean;
  /** The tests to run first. */
  likely?: readonly CheckedTest[];
  /** Whether to find every test that notices a mutant, and not stop at the first. */
  everyKiller?: boolean;
}

/** What the tests make of each target that has a mutant. */
export function tryMutants(
  context: Context,
  request: MutationRequest,
  targets: readonly Target[],
): Promise<Map<Target, LineResult>> {
  return Mutation.during(context, request, targets, async (mutation) => {
    await mutation.start();
    return mutation.run();
  });
}

/** The targets that the tests may run, from one run for coverage. Null when that run cannot tell. */
export function reachedTargets(
  context: Context,
  request: MutationRequest,
  targets: readonly Target[],
): Promise<Set<Target> | null> {
  return Mutation.during(context, request, targets, (mutation) => mutation.reached());
}

export class Mutation {
  private readonly candidates = new Map<Target, Candidate[]>();
  private readonly warm: WarmPath;
  private readonly plain: PlainPath;

  private constructor(
    private readonly given: Experiment,
    private readonly targets: readonly Target[],
    /** Whether set-up made a copy of the project, which the tests may use in place of its source. */
    readonly isInstalled: boolean,
    private readonly takesShortcuts: boolean,
  ) {
    let id = 0;
    for (const target of inTurns(targets).slice(0, MAX_TARGETS))
      this.candidates.set(
        target,
        target.mutants.map((mutant) => ({ id: ++id, code: target.code, mutant })),
      );
    this.warm = new WarmPath(given);
    this.plain = new PlainPath(given, [...new Set(targets.map(({ code }) => code))]);
  }

  static async during<Result>(
    context: Context,
    { tree, base, runs, tests, likely = tests ?? [], everyKiller = false, isTestFile }: MutationRequest,
    targets: readonly Target[],
    work: (mutation: Mutation) => Promise<Result>,
  ): Promise<Result> {
    const dependencies = await dependenciesOf(context, tree, base);
    const [ids, files] = [new Set(tests?.map(idOf)), new Set(tests?.map(fileOf))];
    const counts = (test: CheckedTest): boolean =>
      !tests || ids.has(idOf(test)) || (test.name === "" && files.has(fileOf(test)));
    const progress = new Progress(context.progress);
    const changed = new Set(targets.map(({ code }) => code.path));
    const testFiles = [...new Set(testsOf(runs).map(({ file }) => file))];
    let reach: Promise<Reach> | undefined;
    const readImports = async (): Promise<Reach> => {
      if (isTestFile) reach ??= reachOf(tree, changed, testFiles, isTestFile);
      return reach ?? UNKNOWN_REACH;
    };
    return Lanes.during(context, { tree, dependencies, runs }, async (lanes) => {
      const mutation = new Mutation(
        { tree, lanes, likely, only: tests ?? null, counts, everyKiller, progress, readImports },
        targets.filter(({ mutants }) => mutants.length > 0),
        dependencies.holdsProject ?? false,
        !context.fresh,
      );
      try {
        return await work(mutation);
      } finally {
        await mutation.warm.close();
      }
    });
  }

  /** Whether something else may run while the mutants do. */
  get hasRoom(): boolean {
    return this.given.lanes.most > 1;
  }

  async hasBuild(): Promise<boolean> {
    return (await this.given.lanes.at(0)).hasBuild;
  }

  /** Shows that the likely tests pass with no mutant. Gives how they were run, and their results. Null if they do not. */
  async start(): Promise<{ selection: Selection; runs: readonly KnownRun[]; durationMs: number } | null> {
    const { lanes, likely } = this.given;
    const started = performance.now();
    const all = [...this.candidates.values()];
    const served =
      this.takesShortcuts &&
      (await this.warm.start(
        all.flat(),
        all.flatMap((own) => own.slice(0, 1)),
      ));
    if (!served) {
      await this.warm.close();
      const control = await this.plain.control();
      return control && { selection: control.selection, ...control.round };
    }
    const files = new Set(likely.map(fileOf));
    const runs = (await lanes.at(0)).usual.flatMap((run) => {
      const tests = testsOf([run]).filter((test) => files.has(fileOf(test)));
      if (likely.length === 0) return [run];
      return run.census && tests.length > 0 ? [{ ...run, census: { ...run.census, tests } }] : [];
    });
    return { selection: { tests: likely, build: served.build }, runs, durationMs: performance.now() - started };
  }

  async reached(): Promise<Set<Target> | null> {
    const firsts = [...this.candidates].flatMap(([target, [first]]) => (first ? [[target, first] as const] : []));
    if (!this.takesShortcuts || !(await this.warm.start(firsts.map(([, first]) => first)))) return null;
    return new Set(firsts.filter(([, first]) => this.warm.reaches(first)).map(([target]) => target));
  }

  /**
   * `wanted` says of a test whether it still matters that it notices a mutant, given those that have. Such tests are asked
   * even about a mutant that another has killed.
   */
  async run(
    wanted: Promise<(test: CheckedTest, noticers: readonly CheckedTest[]) => boolean> = Promise.resolve(() => false),
  ): Promise<Map<Target, LineResult>> {
    const byTarget = new Map<Target, LineResult>();
    let open = [...this.candidates];
    // A target's next mutant is tried only when a compiler refuses the one before.
    for (let turn = 0; open.length > 0; turn++) {
      const results = await this.try(
        open.flatMap(([, candidates]) => candidates[turn] ?? []),
        wanted,
      );
      for (const [target, { [turn]: candidate }] of open) {
        const result = candidate && results.get(candidate);
        if (candidate && result) byTarget.set(target, lineResultOf(result, candidate));
      }
      open = open.filter(
        ([, { [turn]: last, [turn + 1]: next }]) => last && next && results.get(last)?.kind === "refused",
      );
    }
    return new Map(
      this.targets.map((target) => [target, byTarget.get(target) ?? { kind: "untried", reason: TOO_MANY }]),
    );
  }

  private async try(
    candidates: readonly Candidate[],
    wanted: Promise<(test: CheckedTest, noticers: readonly CheckedTest[]) => boolean>,
  ): Promise<Map<Candidate, MutantResult>> {
    const { given, warm, plain } = this;
    const results = await warm.try(candidates);
    const isWanted = await wanted;
    const killed = new Map(
      [...results].flatMap(([one, result]) =>
        result.kind === "noticed" && !one.mutant.isProbe ? [[one, result.by] as const] : [],
      ),
    );
    const noticers = (): CheckedTest[] => [...plain.noticers, ...[...killed.values()].flat()];
    await warm.findNoticers(killed, (test) => isWanted(test, noticers()));
    await warm.close();

    const usual = testsOf((await given.lanes.at(0)).usual);
    plain.needsEveryFailure = () => {
      const known = noticers();
      return usual.some((test) => isWanted(test, known));
    };
    const survivors = candidates.filter((one) => !given.only && results.get(one)?.kind === "unnoticed");
    const others = await plain.try(candidates.filter((one) => !results.has(one)));
    const reported = this.reportedAmong(survivors, new Map([...results, ...others]));
    const corrected = await replay(given, plain, survivors, warm, reported);
    return new Map([...results, ...others, ...corrected]);
  }

  /** The survivors that the proof would show to the reader. */
  private reportedAmong(
    survivors: readonly Candidate[],
    results: ReadonlyMap<Candidate, MutantResult>,
  ): Set<Candidate> {
    const byTarget = new Map<Target, LineResult>();
    for (const [target, candidates] of this.candidates)
      for (const candidate of candidates) {
        const result = results.get(candidate);
        if (result) byTarget.set(target, lineResultOf(result, candidate));
      }
    const patches = new Set(linesOf(byTarget).unnoticed.map(({ patch }) => patch));
    return new Set(survivors.filter(({ code, mutant }) => patches.has(patchOf(code, mutant))));
  }
}

function lineResultOf(result: MutantResult, { mutant }: Candidate): LineResult {
  if (result.kind === "refused") return { kind: "untried", reason: REFUSED, isRefused: true };
  if (result.kind === "unnoticed") return { ...result, mutant };
  return result.kind === "noticed" && mutant.isProbe ? { kind: "immutable" } : result;
}

/** Each file's first target, then each file's second, so that a long file cannot use up the limits alone. */
function inTurns(targets: readonly Target[]): Target[] {
  const counts = new Map<unknown, number>();
  const ranked = targets.map((target) => {
    counts.set(target.code, (counts.get(target.code) ?? 0) + 1);
    return { target, rank: counts.get(target.code) ?? 0 };
  });
  return ranked.sort((one, other) => one.rank - other.rank).map(({ target }) => target);
}
