// The plain path, which is the reference: one mutant is written to its file, and the project's own test command runs.
import { isError } from "../../syntax/parse.ts";
import { findAll } from "../../syntax/walk.ts";
import { type Code, codeOf } from "./changes.ts";
import type { Candidate, Experiment, MutantResult } from "./experiment.ts";
import { type Reaction, reactionOf } from "./outcome.ts";
import { applied } from "./patch.ts";
import { passedIn } from "./red-green.ts";
import { type CheckedTest, idOf, type KnownRun, type Round, type Runner, type Selection, testsOf } from "./runner.ts";

/** The plain path starts no further mutant after this many runs, or once this many tests have run in all. */
const MAX_RUNS = 600;
const MAX_TESTS_RUN = 200_000;
const MUTANTS_PER_LANE = 6;
/** A run has hung when it takes this much longer than it does without a mutant. */
const HANG_FACTOR = 5;
const HANG_MARGIN_MS = 5000;

export const EVERYTHING: Selection = { tests: [], build: true };
export const UNSTEADY = "Not tried, because the tests do not keep passing when they are repeated in one checkout.";
const ONLY_TEXT = "Not tried, because only a test that reads the source as text fails when this line changes.";
const TOO_MANY = `Not tried, because a proof starts the test command at most ${MAX_RUNS} times, for ${MAX_TESTS_RUN.toLocaleString("en")} tests in all.`;

export const hangLimitOf = (usualMs: number): number => usualMs * HANG_FACTOR + HANG_MARGIN_MS;

export interface Control {
  selection: Selection;
  /** The selection's green run with no mutant. */
  round: Round;
}

export class PlainPath {
  /** Whether it is still to be seen which tests notice a mutant. Until then, no run stops at its first failure. */
  needsEveryFailure = (): boolean => false;
  readonly noticers: CheckedTest[] = [];
  private found: Promise<Control | null> | undefined;
  private readonly readers = new Map<Selection, Promise<Round | null>>();
  private runs = 0;
  private testsRun = 0;

  constructor(
    private readonly given: Experiment,
    private readonly codes: readonly Code[],
  ) {}

  /** The cheapest selection in which the likely tests all run and pass with no mutant. */
  control(): Promise<Control | null> {
    const find = async (): Promise<Control | null> => {
      const { lanes, likely: tests } = this.given;
      const runner = await lanes.at(0);

      await runner.alter(new Map());
      const selections = [
        { tests, build: false },
        ...(runner.hasBuild ? [{ tests, build: true }] : []),
        ...(tests.length > 0 ? [EVERYTHING] : []),
      ];
      for (const selection of selections) {
        const round = await runner.run(selection, false);
        const passed = passedIn(round.runs);
        // Titles may be computed, so the tests are counted by file.
        const countIn = (all: readonly CheckedTest[], { check, file }: CheckedTest): number =>
          all.filter((test) => test.check === check && test.file === file).length;
        const isComplete = selection.tests.every((test) => countIn(passed, test) >= countIn(selection.tests, test));
        if (isComplete && reactionOf(round, runner.usual).kind === "green") return { selection, round };
      }
      return null;
    };
    this.found ??= this.given.progress.step("a control run", find);
    return this.found;
  }

  /** Each mutant runs by itself: against the likely tests, and if it survives, against all. */
  async try(candidates: readonly Candidate[]): Promise<Map<Candidate, MutantResult>> {
    const control = candidates.length > 0 ? await this.control() : null;
    if (!control) return new Map(candidates.map((one) => [one, { kind: "untried", reason: UNSTEADY }]));
    const { selection } = control;
    const results = await this.tryOn(candidates, selection);
    const { hasBuild } = await this.given.lanes.at(0);
    const rest = this.given.only ? { tests: this.given.only, build: true } : EVERYTHING;
    const isWhole = (this.given.only || selection.tests.length === 0) && (selection.build || !hasBuild);
    const survivors = candidates.filter((one) => !isWhole && results.get(one)?.kind === "unnoticed");
    return new Map([...results, ...(await this.tryOn(survivors, rest))]);
  }

  async tryOn(candidates: readonly Candidate[], selection: Selection): Promise<Map<Candidate, MutantResult>> {
    const results = new Map<Candidate, MutantResult>();
    const killed = new Map<Runner, Candidate[]>();
    const { lanes, progress } = this.given;
    await progress.mutants(candidates.length, "by the plain command", (count) =>
      lanes.share(candidates, MUTANTS_PER_LANE, async (candidate, runner) => {
        const result = this.isSpent ? this.spent : await this.judge(runner, candidate, selection);
        if (result.kind === "noticed") killed.set(runner, [...(killed.get(runner) ?? []), candidate]);
        if (result.kind === "noticed") this.noticers.push(...result.by);
        results.set(candidate, result);
        count();
      }),
    );
    // A test that fails because of what an earlier run left behind would seem to notice every mutant.
    for (const [runner, own] of killed) {
      if (own.length < 2 || (await this.react(runner, new Map(), selection)).kind === "green") continue;
      for (const candidate of own) results.set(candidate, { kind: "untried", reason: UNSTEADY });
    }
    return results;
  }

  get isSpent(): boolean {
    return this.runs >= MAX_RUNS || this.testsRun >= MAX_TESTS_RUN;
  }

  readonly spent: MutantResult = { kind: "untried", reason: TOO_MANY };
  readonly onlyText: MutantResult = { kind: "untried", reason: ONLY_TEXT };

  private async judge(runner: Runner, { code, mutant }: Candidate, selection: Selection): Promise<MutantResult> {
    const text = applied(code.text, [mutant]);
    // An interpreter reports a syntax error like any failure to load.
    const root = (await codeOf(code.path, text, false))?.root;
    if (!root || findAll(root, isError).length > findAll(code.root, isError).length) return { kind: "refused" };
    const alone = new Map([[code.path, text]]);
    const bail = !this.given.everyKiller && !this.given.only && !this.needsEveryFailure();
    const first = await this.react(runner, alone, selection, { bail });
    if (first.kind === "green") return { kind: "unnoticed", isUnreached: false };
    if (first.kind === "refused") return first;

    // The failure must repeat with the original kept in a comment, where a test that searches the text still finds it.
    const control = await this.withComments(runner, selection);
    if (!control) return { kind: "untried", reason: UNSTEADY };
    const kept = new Map([[code.path, text + commented(code, code.text)]]);
    const hasReaders = reactionOf(control, runner.usual).kind !== "green";
    const second = await this.react(runner, kept, selection, {
      bail: bail && !hasReaders,
      ...(hasReaders && { usual: control.runs }),
    });
    if (second.kind === "noticed" || second.kind === "hung") {
      return { kind: "noticed", by: second.kind === "noticed" ? second.by : [] };
    }
    const third = await this.react(runner, alone, selection, { bail });
    return third.kind === "green" ? { kind: "unnoticed", isUnreached: false } : this.onlyText;
  }

  /**
   * A run in which each source file has gained only a comment. The tests that fail in it, and pass without the comments,
   * read the source as text. Null when the tests fail even without.
   */
  withComments(runner: Runner, selection: Selection): Promise<Round | null> {
    const run = async (): Promise<Round | null> => {
      await runner.alter(new Map(this.codes.map((code) => [code.path, code.text + commented(code, "A comment.")])));
      const round = await runner.run(selection, false);
      const reaction = reactionOf(round, runner.usual);
      if (reaction.kind === "green") return round;
      const isNamed = reaction.kind === "noticed" && reaction.by.length > 0;
      return isNamed && (await this.react(runner, new Map(), selection)).kind === "green" ? round : null;
    };
    const round = this.readers.get(selection) ?? run();
    this.readers.set(selection, round);
    return round;
  }

  /** What fails in `usual` says nothing. */
  async react(
    runner: Runner,
    texts: ReadonlyMap<string, string>,
    selection: Selection,
    { bail = false, usual = runner.usual }: { bail?: boolean; usual?: readonly KnownRun[] } = {},
  ): Promise<Reaction> {
    await runner.alter(texts);
    const control = await this.found;
    const wholeMs = runner.usual.reduce((sum, { durationMs }) => sum + durationMs, runner.buildMs);
    const usualMs = selection === control?.selection ? control.round.durationMs + runner.buildMs : wholeMs;
    const round = await runner.run(selection, bail, hangLimitOf(Math.max(usualMs, control?.round.durationMs ?? 0)));
    this.runs++;
    this.testsRun += testsOf(round.runs).length;
    const rejected = this.codes.flatMap(({ path, rules }) => (texts.has(path) && rules.mutation.rejected) || []);
    const reaction = reactionOf(round, usual, rejected);
    if (reaction.kind !== "noticed" || reaction.by.length === 0) return reaction;
    const by = [...new Map(reaction.by.filter(this.given.counts).map((test) => [idOf(test), test])).values()];
    return by.length > 0 ? { kind: "noticed", by } : { kind: "green" };
  }
}

/** `text` as a comment to add at the end of this file. */
function commented({ path, rules }: Code, text: string): string {
  if (/\.(vue|svelte|astro)$/.test(path)) return `\n<!--\n${text.replaceAll("--", "- -")}\n-->\n`;
  return `\n${text.replace(/^/gm, `${rules.lineComment ?? "//"} `)}\n`;
}
