// Takes the coverage of one instrumented copy, a few test files at a time, and keeps what is known and what is in doubt.
import type { Ready } from "../../ecosystems/warm.ts";
import { doubtsOf, Group, SMALL_SUITE } from "./coverage.ts";
import type { Experiment } from "./experiment.ts";
import { Judge } from "./kills.ts";
import { EVERYTHING } from "./plain.ts";
import { type CheckedTest, fileOf, type Runner, type Selection, testsOf } from "./runner.ts";
import type { Copy, Session, Unserved } from "./session.ts";

/** A further lane costs a checkout and a runner's start, so it needs this much work. */
const FILES_PER_LANE = 6;
export const MUTANTS_PER_LANE = 50;
/** With fewer test files than this, running them all is cheap, and surer than reading their imports. */
const MIN_FILES_TO_SPARE = 10;

/** A test file, or with null for `file` a check that names none. */
interface Unit {
  check: string;
  file: string | null;
}

const keyOf = ({ check, file }: Unit): string => fileOf({ check, file: file ?? "" });
const holds = ({ files }: Ready, { file }: Unit): boolean => files?.includes(file ?? "") ?? true;

export class Survey {
  /** One for each group of tests that has been covered, in the order in which to ask them. */
  readonly judges: Judge[] = [];
  /** The output of commands that failed before a runner came. */
  failedOutput = "";
  /** Whether some tests ran with no warm runner. */
  hasUnserved = false;
  hasHits = false;
  private uncovered: Unit[];
  private readonly unrelated: Unit[] = [];
  /** The mutants that only the plain path can call unnoticed, since tests that may reach them are not served. */
  private doubts: Set<number> | "all" = new Set();

  constructor(
    private readonly given: Experiment,
    readonly copy: Copy,
    private readonly first: Runner,
    private readonly sessionOf: (runner: Runner) => Session,
  ) {
    this.uncovered = unitsOf(first, given.only);
  }

  /** Whether every test that has run so far did as usual. */
  get isClean(): boolean {
    return this.doubts !== "all" && this.doubts.size === 0 && this.groups.every(({ failing }) => failing.size === 0);
  }

  get isComplete(): boolean {
    return this.uncovered.length === 0;
  }

  get groups(): Group[] {
    return this.judges.map(({ group }) => group);
  }

  isInDoubt(id: number): boolean {
    // With no hit at all, the tests may run where the switch cannot be asked.
    return this.doubts === "all" || this.doubts.has(id) || (this.hasUnserved && !this.hasHits);
  }

  doubt(ids: readonly number[] | "all"): void {
    if (ids === "all") this.doubts = "all";
    else if (this.doubts !== "all") for (const id of ids) this.doubts.add(id);
  }

  /**
   * Takes the coverage of these tests' files, or with no tests of all that are left, and gives the new judges. The mutants
   * in `pending` are tried while a file is still loaded, and those that die are removed from it.
   */
  async cover(tests: readonly CheckedTest[], pending: Set<number>): Promise<Judge[]> {
    const wanted = new Set(tests.map(fileOf));
    const isWanted = (unit: Unit): boolean => tests.length === 0 || wanted.has(keyOf(unit));
    const known = this.judges.length;
    /** Lanes can share the files only of a runner that keeps them apart. `untilShared` stops at the first such runner. */
    const work = async (runner: Runner, untilShared = false): Promise<void> => {
      const session = this.sessionOf(runner);
      for (let unit = this.uncovered.find(isWanted); unit; unit = this.uncovered.find(isWanted)) {
        this.take((other) => other === unit);
        if ((await session.show(this.copy)) !== null) this.doubt("all");
        const opened = await session.open(unit.check, unit.file);
        if (!("resets" in opened)) this.noteUnserved(unit, opened);
        else if (untilShared && opened.isolatesFiles) return void this.uncovered.unshift(unit);
        else {
          const judge = await this.coverFiles(runner, unit.check, this.filesWith(unit, opened, isWanted), opened);
          if (opened.isolatesFiles) await judge?.whileLoaded(session, pending);
        }
      }
    };
    await work(this.first, true);
    const left = this.uncovered.filter(isWanted).length;
    const lanes = Math.max(left / FILES_PER_LANE, Math.min(left, pending.size / MUTANTS_PER_LANE));
    if (left > 0) await this.given.lanes.each(lanes, work);
    // A file that is quick for each mutant that it reaches comes first.
    const added = this.judges.splice(known).sort((one, other) => one.group.costPerMutant - other.group.costPerMutant);
    this.judges.push(...added);
    return added;
  }

  /** Leaves out of the coverage the files whose imports cannot lead to a mutant. */
  async dropUnrelated(): Promise<void> {
    const units = this.uncovered.filter((unit) => this.isApart(unit));
    if (units.length < MIN_FILES_TO_SPARE) return;
    const { unrelated } = await this.given.readImports();
    // If a file that seems unrelated has reached a mutant, the imports do not tell the whole story.
    if (this.groups.some(({ reached, files }) => reached > 0 && files.every((file) => unrelated.has(file)))) return;
    this.unrelated.push(...this.take((unit) => units.includes(unit) && unrelated.has(unit.file ?? "")));
  }

  /**
   * The tests that might fail on these mutants under the plain command. A file is left out only if it gets at the source
   * by its imports alone, and either they do not lead to a mutant or its coverage shows that it reaches none of these.
   */
  async mightNotice(ids: readonly number[]): Promise<Selection> {
    const { usual, hasBuild } = this.first;
    const idle = this.groups.filter((group) => group.ready.isolatesFiles && !ids.some((id) => group.reaches(id)));
    // Without the build, tests that use its output did not run the instrumented code.
    const canSpare =
      (!hasBuild || this.copy.needsBuild) && this.groups.length + this.unrelated.length >= MIN_FILES_TO_SPARE;
    const confined = canSpare ? (await this.given.readImports()).confined : new Set();
    const unreaching = idle.flatMap(({ check, files }) => files.map((file) => ({ check, file })));
    const spared = new Set([...this.unrelated, ...unreaching.filter(({ file }) => confined.has(file))].map(keyOf));
    if (spared.size === 0) return EVERYTHING;
    const whole = (check: string): CheckedTest[] => [{ check, file: "", name: "", status: "passed" }];
    const all = usual.flatMap((run) => (run.census?.tests.length ? testsOf([run]) : whole(run.name)));
    const tests = all.filter((test) => !spared.has(fileOf(test)));
    // One file still runs, for the sake of whatever else the test command does.
    const missing = usual.filter(({ name }) => !tests.some(({ check }) => check === name));
    return { tests: [...tests, ...missing.flatMap((run) => testsOf([run]).slice(0, 1))], build: true };
  }

  /** Where files share a process, any may depend on what another leaves behind. */
  private isApart({ check }: Unit): boolean {
    const own = this.groups.filter((group) => group.check === check);
    return own.length > 0 && own.every(({ ready }) => ready.isolatesFiles);
  }

  private take(isTaken: (unit: Unit) => boolean): Unit[] {
    const taken = new Set(this.uncovered.filter(isTaken));
    this.uncovered = this.uncovered.filter((unit) => !taken.has(unit));
    return [...taken];
  }

  /** The files that run in one trial with `unit`, in their usual order. */
  private filesWith(unit: Unit, ready: Ready, isWanted: (unit: Unit) => boolean): string[] {
    if (ready.isolatesFiles) return [unit.file ?? ""];
    const order = testsOf(this.first.usual).flatMap(({ check, file }) => (check === unit.check ? [file] : []));
    const others = this.take(
      (other) => other.check === unit.check && (isWanted(other) || order.length <= SMALL_SUITE) && holds(ready, other),
    );
    return [unit, ...others]
      .map(({ file }) => file ?? "")
      .sort((one, other) => order.indexOf(one) - order.indexOf(other));
  }

  private async coverFiles(runner: Runner, check: string, files: string[], ready: Ready): Promise<Judge | null> {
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
    if (!result || doubts === "all") return null;
    const group = new Group(check, files, ready, result, performance.now() - started);
    const judge = new Judge(group, everyKiller, (test) => counts(group.checked(test)));
    this.hasHits ||= group.reached > 0;
    this.judges.push(judge);
    return judge;
  }

  /** The check ran as usual on the instrumented copy, which still shows what it reaches. */
  private noteUnserved({ check }: Unit, { ending, reached, runners }: Unserved): void {
    this.take((other) => other.check === check && !runners.some((ready) => holds(ready, other)));
    const isAsUsual = ending?.exit === this.first.usual.find(({ name }) => name === check)?.exit;
    if (ending?.exit !== 0) this.failedOutput += ending?.output ?? "";
    this.hasUnserved = true;
    this.hasHits ||= reached.length > 0;
    this.doubt(isAsUsual ? reached : "all");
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
