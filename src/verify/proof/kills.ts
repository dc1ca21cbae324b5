// Whether a group of tests kills a mutant. A failure counts only if it repeats, and is gone without the mutant.
import type { Reset, Trial, TrialResult } from "../../ecosystems/warm.ts";
import { type Group, keyOf, type TestResult } from "./coverage.ts";
import type { Session } from "./session.ts";

/** A mutant is an endless loop when the switch is asked this much more often than without it. */
const HIT_FACTOR = 100;
const HIT_MARGIN = 100_000;
/** The clock only catches what the count cannot, such as a loop in other code, so it is generous. */
const HANG_FACTOR = 10;
const HANG_MARGIN_MS = 20_000;
/** Stands for a crash or an endless loop, in which no single test fails. */
const NO_TEST = { file: "", name: "" };

/** More mutants than this, or more time, are worth sharing among the lanes. */
const MAX_EARLY_MUTANTS = 100;
const MAX_EARLY_MS = 5000;
/** Tests are slow if a mutant costs more than this share of loading and running their file. */
const SLOW_SHARE = 0.25;
/** After this many doubtful results, a group gets a new process wherever it would have had its modules reloaded. */
const MAX_BAD_RELOADS = 3;

/** The runs after the first failure: "M" with the mutant, and "-" with none. A test that has been erratic needs many more. */
const REPEATS = { known: "M-", new: "M--", erratic: "M--M-MM--M" };

type Failure = Pick<TestResult, "file" | "name">;
export type Verdict =
  /** `isQuick` when the project's modules were not loaded anew. */
  | { kind: "killed"; by: Failure[]; isQuick: boolean }
  | { kind: "passed" }
  /** A test fails without the mutant too. */
  | { kind: "unsteady" };

export class Judge {
  /** What `whileLoaded` found. */
  readonly early = new Map<number, Verdict>();
  /** Tests that do not run the same way twice in one process. They are tried only after a reset. */
  private readonly stateful = new Set<string>();
  /** Tests whose result has changed by itself, even after a reset. */
  private readonly erratic = new Set<string>();
  /** How often a result from reloaded modules was doubtful. */
  private badReloads = 0;
  private readonly killers = new Set<string>();
  /** For each kill, whether its tests were known to be erratic, and so were repeated more. */
  private readonly strict = new WeakSet<Verdict>();

  /** With `everyKiller`, no run stops at its first failure. `counts` says whose failures count. */
  constructor(
    readonly group: Group,
    private readonly everyKiller: boolean,
    private readonly counts: (test: Failure) => boolean,
  ) {}

  /**
   * Gives quick trials to some of the `pending` mutants right after the coverage, which saves loading the file again. Those
   * that die are removed. If the tests turn out slow, the rest wait for a file that may kill them sooner.
   */
  async whileLoaded(session: Session, pending: Set<number>): Promise<void> {
    const { group, early } = this;
    let spentMs = 0;
    for (const id of pending) {
      const limitMs = Math.min(MAX_EARLY_MS, group.durationMs * (1 + early.size * SLOW_SHARE));
      if (early.size >= MAX_EARLY_MUTANTS || spentMs > limitMs) return;
      if (!group.reaches(id) || group.outside.has(id)) continue;
      const started = performance.now();
      const verdict = await this.quickly(session, id);
      spentMs += performance.now() - started;
      early.set(id, verdict);
      if (verdict.kind === "killed") pending.delete(id);
    }
  }

  /** The cheap way to a kill: only the tests that reach the mutant, in the process as it stands. A pass shows nothing. */
  async quickly(session: Session, id: number, isWanted = (_: Failure): boolean => true): Promise<Verdict> {
    const reset = this.group.outside.has(id) ? this.reload : "nothing";
    const tests = this.group.testsOf(id).filter((test) => isWanted(test) && !this.stateful.has(keyOf(test)));
    if (tests.length === 0) return { kind: "passed" };
    const verdict = await this.confirm(
      session,
      { ...this.trialOf(id, reset), files: byFile(tests) },
      this.stateful,
      true,
    );
    return verdict.kind === "killed" ? verdict : { kind: "passed" };
  }

  /**
   * The way that decides. Whole files run on freshly loaded code, since a test may check what an earlier one left behind.
   * A new process is used for code that runs at load time, and whenever loading anew gives a doubtful result.
   */
  async thoroughly(session: Session, id: number, bail = true): Promise<Verdict> {
    const trial = this.trialOf(id, "process");
    trial.bail &&= bail;
    if (!this.group.outside.has(id) && this.reload === "modules") {
      const verdict = await this.confirm(session, { ...trial, reset: "modules" }, new Set());
      if (verdict.kind !== "doubtful") return verdict;
      this.badReloads++;
    }
    let verdict = await this.confirm(session, trial, this.erratic);
    // An erratic test may have stopped the run before one that notices.
    if (verdict.kind === "doubtful") verdict = await this.confirm(session, { ...trial, bail: false }, this.erratic);
    return verdict.kind !== "doubtful" ? verdict : { kind: verdict.hasPassed ? "passed" : "unsteady" };
  }

  /** Whether a kill was made before its tests were found to be unreliable. */
  isOutdated(verdict: Verdict): boolean {
    if (verdict.kind !== "killed" || this.strict.has(verdict)) return false;
    const unreliable = (key: string): boolean => this.erratic.has(key) || (verdict.isQuick && this.stateful.has(key));
    return verdict.by.map(keyOf).every(unreliable);
  }

  private get reload(): Reset {
    return this.group.ready.isAlwaysFresh || this.badReloads >= MAX_BAD_RELOADS ? "process" : "modules";
  }

  private trialOf(mutant: number, reset: Reset): Trial {
    const { group } = this;
    const canBail = !this.everyKiller && group.failing.size === 0 && [...group.tests.values()].every(this.counts);
    const files = group.filesOf(mutant).map((file) => ({ file, names: null }));
    return { mutant, files, reset, bail: canBail, hitLimit: group.hits * HIT_FACTOR + HIT_MARGIN };
  }

  /** Tests whose failure does not hold up are added to `suspects`. */
  private async confirm(
    session: Session,
    trial: Trial,
    suspects: Set<string>,
    isQuick = false,
  ): Promise<Verdict | { kind: "doubtful"; hasPassed: boolean }> {
    const first = await this.run(session, trial);
    let by = this.failuresIn(first);
    if (by.length === 0) {
      const wasTried = first !== null && first.tests.length > 0 && (!first.isMissed || trial.reset === "process");
      return wasTried ? { kind: "passed" } : { kind: "doubtful", hasPassed: false };
    }
    const isStrict = by.every((test) => this.erratic.has(keyOf(test)));
    const repeats = isStrict ? "erratic" : by.some((test) => this.killers.has(keyOf(test))) ? "known" : "new";
    const alone = isQuick && by.every(({ name }) => name) ? { ...trial, files: byFile(by) } : trial;
    // A test may fail alone, and pass after the tests that the plain command runs before it.
    const inOrder = isQuick ? { ...this.trialOf(trial.mutant, this.reload), files: this.group.upTo(by) } : trial;
    let hasPassed = true;
    for (const step of REPEATS[repeats]) {
      const result = await this.run(session, step === "M" ? inOrder : { ...alone, mutant: 0 });
      const failed = new Set(this.failuresIn(result).map(keyOf));
      // In the plain order an earlier test may be the first to fail, and end the run.
      if (step === "M" && isQuick && failed.size > 0 && !by.some((test) => failed.has(keyOf(test))))
        return { kind: "doubtful", hasPassed: false };
      const holds = (test: Failure): boolean => {
        // A title may be computed, and differ from run to run.
        const hasFailed = failed.has(keyOf(test)) || (failed.size > 0 && !this.group.tests.has(keyOf(test)));
        if (step === "M") return hasFailed;
        return result !== null && !hasFailed && !(trial.reset === "nothing" && this.tookOtherPath(result, test));
      };
      for (const test of by.filter((one) => !holds(one))) suspects.add(keyOf(test));
      by = by.filter(holds);
      if (by.length > 0) continue;
      hasPassed = step === "M" && failed.size === 0;
      return { kind: "doubtful", hasPassed: hasPassed || (await this.passesOnce(session, trial, isQuick)) };
    }
    for (const test of by) this.killers.add(keyOf(test));
    const verdict: Verdict = { kind: "killed", by, isQuick };
    if (isStrict) this.strict.add(verdict);
    return verdict;
  }

  private async passesOnce(session: Session, trial: Trial, isQuick: boolean): Promise<boolean> {
    return !isQuick && trial.reset === "process" && this.failuresIn(await this.run(session, trial)).length === 0;
  }

  /** A test that reaches other code than it did at first has met state from an earlier trial, such as a filled cache. */
  private tookOtherPath({ tests }: TrialResult, test: Failure): boolean {
    const before = this.group.tests.get(keyOf(test))?.reached;
    const now = new Set(tests.flatMap((other) => (keyOf(other) === keyOf(test) ? other.reached : [])));
    return (
      !this.group.ready.isAlwaysFresh &&
      before !== undefined &&
      (before.length !== now.size || before.some((id) => !now.has(id)))
    );
  }

  private run(session: Session, trial: Trial): Promise<TrialResult | null> {
    return session.try(this.group.check, trial, this.group.durationMs * HANG_FACTOR + HANG_MARGIN_MS);
  }

  private failuresIn(result: TrialResult | null): Failure[] {
    const failed = (result?.tests ?? []).filter(
      (test) => test.status === "failed" && !this.group.failing.has(keyOf(test)) && this.counts(test),
    );
    if (failed.length === 0 && (!result || result.isEndless)) return [NO_TEST];
    return failed.map(({ file, name }) => ({ file, name }));
  }
}

function byFile(tests: readonly Failure[]): Trial["files"] {
  return [...new Set(tests.map(({ file }) => file))].map((file) => {
    const names = tests.flatMap((test) => (test.file === file ? [test.name] : []));
    return { file, names: names.includes("") ? null : names };
  });
}
