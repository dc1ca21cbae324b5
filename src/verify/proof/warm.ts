// The warm path: all mutants in one instrumented copy, one run for coverage, and then only the tests that reach each.
import type { Candidate, Experiment, MutantResult } from "./experiment.ts";
import { instrument } from "./instrument.ts";
import type { Judge } from "./kills.ts";
import { EVERYTHING } from "./plain.ts";
import type { CheckedTest, Runner, Selection } from "./runner.ts";
import { Session } from "./session.ts";
import { MUTANTS_PER_LANE, Survey } from "./survey.ts";
import { type Outcome, Sweep } from "./sweep.ts";

/** A compiler may stop at its first errors, so refused mutants are taken out in this many rounds at most. */
const MAX_COMPILES = 12;

export class WarmPath {
  /** Null when no instrumented copy could be made. */
  private survey: Survey | null = null;
  private switched = new Set<number>();
  private readonly refused = new Set<number>();
  private readonly sessions = new Map<Runner, Session>();
  private readonly leaky = new Set<string>();

  constructor(private readonly given: Experiment) {}

  /**
   * Instruments the source, and runs the likely tests with no mutant on. If a warm runner saw them all pass, this says
   * whether they needed the build. `next` are the mutants that will be tried first.
   */
  async start(candidates: readonly Candidate[], next: readonly Candidate[] = []): Promise<{ build: boolean } | null> {
    const { lanes, tree, likely, progress } = this.given;
    const first = await lanes.at(0);
    // What set-up has built is a build of the source as it was.
    let needsBuild = first.hasRebuild;
    for (let round = 0; round < MAX_COMPILES; round++) {
      const { texts, stacks, switched, blame } = await instrument(
        candidates.filter(({ id }) => !this.refused.has(id)),
        tree,
      );
      if (switched.length === 0) break;
      const survey = new Survey(this.given, { texts, stacks, needsBuild }, first, (runner) => this.sessionOf(runner));
      const buildOutput = await this.sessionOf(first).show(survey.copy);
      if (buildOutput === null) await progress.step("coverage", () => survey.cover(likely, this.pendingOf(next)));
      const output = buildOutput ?? survey.failedOutput;
      const blamed = output ? blame(output).filter((id) => switched.includes(id)) : [];
      for (const id of blamed) this.refused.add(id);
      if (blamed.length > 0) continue;
      if (buildOutput !== null) break;
      if (first.hasBuild && !needsBuild && !(survey.isClean && survey.hasHits)) needsBuild = true;
      else {
        [this.survey, this.switched] = [survey, new Set(switched)];
        return survey.isClean && !survey.hasUnserved ? { build: needsBuild } : null;
      }
    }
    return null;
  }

  /** Mutants that are not in the result need the plain path. */
  async try(candidates: readonly Candidate[]): Promise<Map<Candidate, MutantResult>> {
    const results = new Map<Candidate, MutantResult>();
    for (const candidate of candidates) if (this.refused.has(candidate.id)) results.set(candidate, { kind: "refused" });
    const { survey } = this;
    if (!survey) return results;
    const open = candidates.filter(({ id }) => this.switched.has(id));
    const outcomes = await this.settle(survey, open, false);
    const isOutdated = ({ id }: Candidate): boolean => {
      const kills = outcomes.get(id)?.kills ?? [];
      return kills.length > 0 && kills.every(([judge, verdict]) => judge.isOutdated(verdict));
    };
    for (const [id, outcome] of await this.settle(survey, open.filter(isOutdated), true)) outcomes.set(id, outcome);
    for (const candidate of open) {
      const result = resultOf(survey, candidate.id, outcomes.get(candidate.id));
      if (result) results.set(candidate, result);
    }
    return results;
  }

  reaches({ id }: Candidate): boolean {
    return this.survey?.groups.some((group) => group.reaches(id)) ?? false;
  }

  /** The tests that reach any of these. */
  testsOf(candidates: readonly Candidate[]): CheckedTest[] {
    return (this.survey?.groups ?? []).flatMap((group) =>
      [...new Set(candidates.flatMap(({ id }) => group.testsOf(id)))].map((test) => group.checked(test)),
    );
  }

  /** As `testsOf`, with every test about which the coverage may be wrong. */
  async mightNotice(candidates: readonly Candidate[]): Promise<Selection> {
    return this.survey?.mightNotice(candidates.map(({ id }) => id)) ?? EVERYTHING;
  }

  /** A run stops at its first failure, so this asks the tests that `isWanted` whether they notice a killed mutant too. */
  async findNoticers(
    killed: ReadonlyMap<Candidate, CheckedTest[]>,
    isWanted: (test: CheckedTest) => boolean,
  ): Promise<void> {
    const { survey } = this;
    if (!survey) return;
    const session = this.sessionOf(await this.given.lanes.at(0));
    for (const judge of survey.judges) {
      const { group } = judge;
      if (![...group.tests.values()].some((test) => isWanted(group.checked(test)))) continue;
      for (const isQuick of [true, false]) {
        for (const [{ id }, by] of killed) {
          if (!group.testsOf(id).some((test) => isWanted(group.checked(test)))) continue;
          await session.show(survey.copy);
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

  private sessionOf(runner: Runner): Session {
    const session = this.sessions.get(runner) ?? new Session(runner, this.leaky);
    this.sessions.set(runner, session);
    return session;
  }

  private pendingOf(candidates: readonly Candidate[]): Set<number> {
    return new Set(this.given.everyKiller ? [] : candidates.map(({ id }) => id));
  }

  /** Asks the tests that are covered. The others are covered only if a mutant survives those. */
  private async settle(survey: Survey, open: readonly Candidate[], isThorough: boolean): Promise<Map<number, Outcome>> {
    const outcomes = await this.sweep(survey, survey.judges, open, isThorough);
    const survivors = open.filter(({ id }) => this.given.everyKiller || !outcomes.get(id)?.kills.length);
    if (survivors.length > 0) await survey.dropUnrelated();
    if (survivors.length === 0 || survey.isComplete) return outcomes;
    const added = await this.given.progress.step("coverage of the other tests", () =>
      survey.cover([], this.pendingOf(isThorough ? [] : survivors)),
    );
    for (const [id, { kills, isUnsteady }] of await this.sweep(survey, added, survivors, isThorough)) {
      const before = outcomes.get(id) ?? { kills: [], isUnsteady: false };
      outcomes.set(id, { kills: [...before.kills, ...kills], isUnsteady: isUnsteady || before.isUnsteady });
    }
    return outcomes;
  }

  private async sweep(
    survey: Survey,
    judges: readonly Judge[],
    candidates: readonly Candidate[],
    isThorough: boolean,
  ): Promise<Map<number, Outcome>> {
    const { lanes, everyKiller, progress } = this.given;
    const ids = candidates.map(({ id }) => id).filter((id) => judges.some(({ group }) => group.reaches(id)));
    const sweep = new Sweep(judges, ids, { everyKiller, isThorough });
    await progress.mutants(ids.length, "in a warm runner", (count) => {
      for (let settled = sweep.waiting; settled < ids.length; settled++) count();
      const work = async (runner: Runner): Promise<void> => {
        const session = this.sessionOf(runner);
        if (sweep.waiting > 0 && (await session.show(survey.copy)) === null) await sweep.work(session, count);
      };
      return lanes.each(sweep.waiting / MUTANTS_PER_LANE, work, () => sweep.needsHelp);
    });
    if (sweep.waiting > 0) survey.doubt("all");
    return sweep.outcomes;
  }
}

function resultOf(survey: Survey, id: number, outcome: Outcome | undefined): MutantResult | null {
  if (outcome?.kills.length) {
    const by = outcome.kills.flatMap(([{ group }, kill]) =>
      kill.by.filter(({ file, name }) => file || name).map((test) => group.checked(test)),
    );
    return { kind: "noticed", by };
  }
  if (outcome?.isUnsteady || survey.isInDoubt(id)) return null;
  return { kind: "unnoticed", isUnreached: !survey.groups.some((group) => group.reaches(id)) };
}
