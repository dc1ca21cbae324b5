// The warm path: all mutants in one instrumented copy, one run for coverage, and then only the tests that reach each.
import type { Instrumented, Ready } from "../../ecosystems/warm.ts";
import { doubtsOf, Group, SMALL_SUITE } from "./coverage.ts";
import type { Candidate, Experiment, MutantResult } from "./experiment.ts";
import { instrument } from "./instrument.ts";
import { Judge } from "./kills.ts";
import { EVERYTHING } from "./plain.ts";
import { type CheckedTest, fileOf, type Runner, type Selection, testsOf } from "./runner.ts";
import { type Copy, Session, type Unserved } from "./session.ts";
import { type Outcome, Sweep } from "./sweep.ts";

/** A compiler may stop at its first errors, so refused mutants are taken out in this many rounds at most. */
const MAX_COMPILES = 12;
/** A further lane costs a checkout and a runner's start, so it needs this much work. */
const FILES_PER_LANE = 6;
const MUTANTS_PER_LANE = 50;

/** With fewer test files left than this, running them is cheap, and surer than reading their imports. */
const MIN_FILES_TO_SPARE = 10;

/** A test file, or with null for `file` a check that names none. */
interface Unit {
  check: string;
  file: string | null;
}

export class WarmPath {
  private copy: Copy = { texts: new Map(), stacks: [], needsBuild: false };
  private switched = new Set<number>();
  private readonly refused = new Set<number>();
  private readonly sessions = new Map<Runner, Session>();
  private judges: Judge[] = [];
  private uncovered: Unit[] = [];
  /** The mutants that only the plain path can call unnoticed, since tests that may reach them are not served. */
  private doubts: Set<number> | "all" = new Set();
  private hasHits = false;
  private hasUnserved = false;
  private failedOutput = "";
  private unrelated: Unit[] = [];

  constructor(private readonly given: Experiment) {}

  /**
   * Instruments the source, and runs the likely tests with no mutant on. If a warm runner saw them all pass, this says
   * whether they needed the build.
   */
  async start(candidates: readonly Candidate[]): Promise<{ build: boolean } | null> {
    const { lanes, tree, likely, progress } = this.given;
    const first = await lanes.at(0);
    // What set-up has built is a build of the source as it was.
    let needsBuild = first.hasRebuild;
    for (let round = 0; round < MAX_COMPILES; round++) {
      const made = await instrument(
        candidates.filter(({ id }) => !this.refused.has(id)),
        tree,
      );
      if (made.switched.length === 0) break;
      this.switched = new Set(made.switched);
      this.copy = { texts: made.texts, stacks: made.stacks, needsBuild };
      [this.judges, this.doubts, this.hasHits, this.hasUnserved] = [[], new Set(), false, false];
      this.uncovered = unitsOf(first, this.given.only);

      const buildOutput = await this.sessionOf(first).show(this.copy);
      this.failedOutput = buildOutput ?? "";
      if (buildOutput === null) await progress.step("coverage", () => this.cover(likely));
      const isClean = buildOutput === null && !this.hasDoubts && this.judges.every(({ group }) => !group.failing.size);
      if (this.refuse(made)) continue;
      if (!(isClean && this.hasHits) && first.hasBuild && !needsBuild) needsBuild = true;
      else if (buildOutput !== null) break;
      else return isClean && !this.hasUnserved ? { build: needsBuild } : null;
    }
    this.switched.clear();
    return null;
  }

  private get hasDoubts(): boolean {
    return this.doubts === "all" || this.doubts.size > 0;
  }

  private refuse({ blame }: Pick<Instrumented, "blame">): boolean {
    const blamed = this.failedOutput ? (blame?.(this.failedOutput) ?? []).filter((id) => this.switched.has(id)) : [];
    for (const id of blamed) this.refused.add(id);
    return blamed.length > 0;
  }

  /** Mutants that are not in the result need the plain path. */
  async try(candidates: readonly Candidate[]): Promise<Map<Candidate, MutantResult>> {
    const results = new Map<Candidate, MutantResult>();
    for (const candidate of candidates) if (this.refused.has(candidate.id)) results.set(candidate, { kind: "refused" });
    const open = candidates.filter(({ id }) => this.switched.has(id));
    const outcomes = await this.sweep(this.judges, open);
    const survivors = open.filter(({ id }) => this.given.everyKiller || !outcomes.get(id)?.kills.length);
    if (survivors.length > 0) await this.dropUnrelated();
    if (survivors.length > 0 && this.uncovered.length > 0) {
      const known = this.judges.length;
      await this.given.progress.step("coverage of the other tests", () => this.cover([]));
      for (const [id, { kills, isUnsteady }] of await this.sweep(this.judges.slice(known), survivors)) {
        const before = outcomes.get(id);
        outcomes.set(id, {
          kills: [...(before?.kills ?? []), ...kills],
          isUnsteady: isUnsteady || !!before?.isUnsteady,
        });
      }
    }
    const isOutdated = ({ id }: Candidate): boolean => {
      const kills = outcomes.get(id)?.kills ?? [];
      return kills.length > 0 && kills.every(([judge, verdict]) => judge.isOutdated(verdict));
    };
    const outdated = open.filter(isOutdated);
    if (outdated.length > 0) await this.cover([]);
    for (const [id, outcome] of await this.sweep(this.judges, outdated, true)) outcomes.set(id, outcome);
    for (const candidate of open) {
      const result = this.resultOf(candidate, outcomes.get(candidate.id));
      if (result) results.set(candidate, result);
    }
    return results;
  }

  /** All tests, but for those whose imports show that they cannot reach a mutant. */
  related({ usual }: Runner): Selection {
    if (this.unrelated.length === 0) return EVERYTHING;
    const isSpared = (test: CheckedTest): boolean =>
      this.unrelated.some(({ check, file }) => check === test.check && file === test.file);
    const whole = (check: string): CheckedTest[] => [{ check, file: "", name: "", status: "passed" }];
    const tests = usual.flatMap((run) => (run.census?.tests.length ? testsOf([run]) : whole(run.name)));
    return { tests: tests.filter((test) => !isSpared(test)), build: true };
  }

  /** Where files share a process, any may depend on what another leaves behind, so none is left out. */
  private async dropUnrelated(): Promise<void> {
    const groups = this.judges.map(({ group }) => group);
    const isApart = ({ check }: Unit): boolean => {
      const own = groups.filter((group) => group.check === check);
      return own.length > 0 && own.every(({ ready }) => ready.isolatesFiles);
    };
    const units = this.uncovered.filter(isApart);
    if (units.length < MIN_FILES_TO_SPARE) return;
    const covered = groups.flatMap(({ files }) => files);
    const unrelated = await this.given.unrelatedAmong([
      ...covered,
      ...this.uncovered.flatMap(({ file }) => file ?? []),
    ]);
    // If a file that seems unrelated has reached a mutant, the imports do not tell the whole story.
    if (groups.some(({ reached, files }) => reached > 0 && files.every((file) => unrelated.has(file)))) return;
    const spared = new Set(units.filter(({ file }) => unrelated.has(file ?? "")));
    this.unrelated.push(...spared);
    this.uncovered = this.uncovered.filter((unit) => !spared.has(unit));
  }

  /** Null if that is not known. */
  reaches({ id }: Candidate): boolean | null {
    if (!this.switched.has(id)) return null;
    if (this.judges.some(({ group }) => group.reaches(id))) return true;
    return this.isInDoubt(id) || this.uncovered.length > 0 ? null : false;
  }

  /** The tests that reach any of these. */
  testsOf(candidates: readonly Candidate[]): CheckedTest[] {
    return this.judges.flatMap(({ group }) =>
      [...new Set(candidates.flatMap(({ id }) => group.testsOf(id)))].map((test) => group.checked(test)),
    );
  }

  /** A run stops at its first failure, so this asks the tests that `isWanted` whether they notice a killed mutant too. */
  async findNoticers(
    killed: ReadonlyMap<Candidate, CheckedTest[]>,
    isWanted: (test: CheckedTest) => boolean,
  ): Promise<void> {
    const session = this.sessionOf(await this.given.lanes.at(0));
    for (const judge of this.judges) {
      const { group } = judge;
      for (const isQuick of [true, false]) {
        for (const [{ id }, by] of killed) {
          if (!group.testsOf(id).some((test) => isWanted(group.checked(test)))) continue;
          await session.show(this.copy);
          const verdict = await (isQuick
            ? judge.quickly(session, id, (test) => isWanted(group.checked(test)))
            : judge.thoroughly(session, id, false));
          if (verdict.kind === "killed")
            by.push(...verdict.by.filter(({ file }) => file).map((one) => group.checked(one)));
        }
      }
    }
  }

  /** Ends the runners, so that the checkouts are free for plain runs. */
  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map((session) => session.close()));
  }

  private isInDoubt(id: number): boolean {
    // With no hit at all, the tests may run where the switch cannot be asked.
    return this.doubts === "all" || this.doubts.has(id) || (this.hasUnserved && !this.hasHits);
  }

  private resultOf(candidate: Candidate, outcome: Outcome | undefined): MutantResult | null {
    const isReached = this.judges.some(({ group }) => group.reaches(candidate.id));
    if (outcome?.kills.length) {
      const by = outcome.kills.flatMap(([{ group }, kill]) =>
        kill.by.filter(({ file, name }) => file || name).map((test) => group.checked(test)),
      );
      return { kind: "noticed", by };
    }
    return outcome?.isUnsteady || this.isInDoubt(candidate.id) ? null : { kind: "unnoticed", isUnreached: !isReached };
  }

  private sessionOf(runner: Runner): Session {
    const session = this.sessions.get(runner) ?? new Session(runner);
    this.sessions.set(runner, session);
    return session;
  }

  private async sweep(
    judges: Judge[],
    candidates: readonly Candidate[],
    isThorough = false,
  ): Promise<Map<number, Outcome>> {
    const { lanes, everyKiller, progress } = this.given;
    const ids = candidates.map(({ id }) => id).filter((id) => judges.some(({ group }) => group.reaches(id)));
    const sweep = new Sweep(judges, ids, { everyKiller, isThorough });
    await progress.mutants(ids.length, "in a warm runner", (count) =>
      lanes.each(ids.length / MUTANTS_PER_LANE, async (runner) => {
        const session = this.sessionOf(runner);
        if ((await session.show(this.copy)) === null) await sweep.work(session, count);
      }),
    );
    if (!sweep.isDone) this.doubts = "all";
    return sweep.outcomes;
  }

  /** Takes the coverage of these tests' files. With no tests, of all that are left. */
  private async cover(tests: readonly CheckedTest[]): Promise<void> {
    const wanted = new Set(tests.map(fileOf));
    const isWanted = ({ check, file }: Unit): boolean =>
      tests.length === 0 || wanted.has(fileOf({ check, file: file ?? "" }));
    const known = this.judges.length;
    const take = (isTaken: (unit: Unit) => boolean): Unit[] => {
      const taken = this.uncovered.filter(isTaken);
      this.uncovered = this.uncovered.filter((unit) => !isTaken(unit));
      return taken;
    };
    const work = async (runner: Runner): Promise<void> => {
      const session = this.sessionOf(runner);
      for (let unit = this.uncovered.find(isWanted); unit; unit = this.uncovered.find(isWanted)) {
        const { check, file } = unit;
        take((other) => other === unit);
        if ((await session.show(this.copy)) !== null) this.doubts = "all";
        const opened = await session.open(check, file);
        const holds = ({ files }: Ready, other: Unit): boolean => files?.includes(other.file ?? "") ?? true;
        if ("resets" in opened) {
          const usual = testsOf(runner.usual).filter((test) => test.check === check);
          const fits = (other: Unit): boolean =>
            other.check === check && (isWanted(other) || usual.length <= SMALL_SUITE) && holds(opened, other);
          const files = [unit, ...(opened.isolatesFiles ? [] : take(fits))].map((one) => one.file ?? "");
          const order = usual.map((test) => test.file);
          files.sort((one, other) => order.indexOf(one) - order.indexOf(other));
          await this.coverFiles(runner, check, files, opened);
        } else {
          take((other) => other.check === check && !opened.runners.some((ready) => holds(ready, other)));
          this.noteUnserved(runner, check, opened);
        }
        if (!this.judges.at(-1)?.group.ready.isolatesFiles || isShared) continue;
        return;
      }
    };
    // Only a runner that keeps files apart lets the lanes share them, which the first lane finds out.
    let isShared = false;
    await work(await this.given.lanes.at(0));
    isShared = true;
    const left = this.uncovered.filter(isWanted).length;
    if (left > 0) await this.given.lanes.each(left / FILES_PER_LANE, work);
    // A file that is quick for each mutant that it reaches comes first.
    const added = this.judges.splice(known);
    this.judges.push(...added.sort((one, other) => one.group.costPerMutant - other.group.costPerMutant));
  }

  private async coverFiles(runner: Runner, check: string, files: string[], ready: Ready): Promise<void> {
    const { everyKiller, counts } = this.given;
    const started = performance.now();
    const result = await this.sessionOf(runner).try(
      check,
      { mutant: 0, files: files.map((file) => ({ file, names: null })), reset: "process", bail: false, hitLimit: 0 },
      runner.limitMsOf(check),
    );
    const usual = testsOf(runner.usual).filter((test) => test.check === check && files.includes(test.file));
    const doubts = result ? doubtsOf(result, usual) : "all";
    this.doubt(doubts);
    if (!result || doubts === "all") return;
    const group = new Group(check, files, ready, result, performance.now() - started);
    this.hasHits ||= group.reached > 0;
    this.judges.push(new Judge(group, everyKiller, (test) => counts(group.checked(test))));
  }

  /** The check ran as usual on the instrumented copy, which still shows what it reaches. */
  private noteUnserved(runner: Runner, check: string, { ending, reached }: Unserved): void {
    const isAsUsual = ending?.exit === runner.usual.find(({ name }) => name === check)?.exit;
    if (ending?.exit !== 0) this.failedOutput += ending?.output ?? "";
    this.hasUnserved = true;
    this.hasHits ||= reached.length > 0;
    this.doubt(isAsUsual ? reached : "all");
  }

  private doubt(ids: readonly number[] | "all"): void {
    if (ids === "all") this.doubts = "all";
    else if (this.doubts !== "all") for (const id of ids) this.doubts.add(id);
  }
}

function unitsOf({ usual }: Runner, only: readonly CheckedTest[] | null): Unit[] {
  return usual.flatMap((run): Unit[] => {
    const tests = (only ?? testsOf([run])).filter(({ check, status }) => check === run.name && status !== "skipped");
    const files = [...new Set(tests.map(({ file }) => file))];
    return files.length > 0 || only
      ? files.map((file) => ({ check: run.name, file }))
      : [{ check: run.name, file: null }];
  });
}
