// Holds what the warm path calls unnoticed to the plain test command. Each of these mutants has already survived by itself.
// Applying them together finds what a warm runner cannot see: a build that refuses one, a copy of the source, a process
// that the switch does not reach, or a test that reads the source as text.
import { nodesAround } from "../../ecosystems/switches.ts";
import { isFunction } from "../../syntax/walk.ts";
import type { Candidate, Experiment, MutantResult } from "./experiment.ts";
import { reactionOf } from "./outcome.ts";
import { applied } from "./patch.ts";
import { type PlainPath, UNSTEADY } from "./plain.ts";
import { type CheckedTest, fileOf, idOf, type Selection, testsOf } from "./runner.ts";
import type { WarmPath } from "./warm.ts";

/** Gives the results that differ. `reported` are the survivors whose patches will be shown, unless a result differs. */
export async function replay(
  { lanes, progress }: Experiment,
  plain: PlainPath,
  survivors: readonly Candidate[],
  warm: WarmPath,
  reported: ReadonlySet<Candidate>,
): Promise<Map<Candidate, MutantResult>> {
  const results = new Map<Candidate, MutantResult>();
  const runner = await lanes.at(0);
  const setAll = (batch: readonly Candidate[], result: MutantResult): void => {
    for (const candidate of batch) results.set(candidate, result);
  };

  /** Says whether the batch was green. */
  const check = async (batch: readonly Candidate[], selection: Selection, isWhole = false): Promise<boolean> => {
    if (plain.isSpent) {
      setAll(batch, plain.spent);
      return false;
    }
    if (batch.length === 1 && !isWhole) {
      for (const [candidate, result] of await plain.tryOn(batch, selection))
        if (result.kind !== "unnoticed") results.set(candidate, result);
      return !batch.some((candidate) => results.has(candidate));
    }
    const reaction = await plain.react(runner, textsWith(batch), selection);
    if (reaction.kind === "green") return true;
    const failed = reaction.kind === "noticed" ? reaction.by : [];
    const files = new Set(failed.map(fileOf));
    const inFiles = testsOf(runner.usual).filter((test) => test.status === "passed" && files.has(fileOf(test)));
    const narrow = isWhole && inFiles.length > 0 ? { tests: inFiles, build: true } : selection;
    if (isWhole && reaction.kind === "noticed") {
      const control = await plain.withComments(runner, narrow);
      const readers = control && reactionOf(control, runner.usual);
      const reading = new Set(readers?.kind === "noticed" ? readers.by.map(idOf) : []);
      const isOnlyText = failed.length > 0 && failed.every((test) => reading.has(idOf(test)));
      const isOneFile = new Set(batch.map(({ code }) => code.path)).size === 1;
      if (!control || (isOnlyText && isOneFile)) {
        setAll(batch, control ? plain.onlyText : { kind: "untried", reason: UNSTEADY });
        return false;
      }
    }
    const half = Math.ceil(batch.length / 2);
    for (const part of [batch.slice(0, half), batch.slice(half)]) if (part.length > 0) await check(part, narrow);
    return false;
  };

  // Mutants that overlap cannot be applied together. Once all tests have agreed with the coverage, it chooses the tests.
  let isCoverageRight = false;
  for (const batch of apart(survivors, reported)) {
    if (isCoverageRight && results.size === 0 && !batch.some((one) => reported.has(one))) break;
    const tests: CheckedTest[] = isCoverageRight ? warm.testsOf(batch) : [];
    // A runner such as ts-jest compiles code that no test reaches.
    if (isCoverageRight && tests.length === 0 && !runner.hasBuild && !batch.some(masksErrors)) continue;
    const selection = tests.length > 0 ? { tests, build: true } : await warm.mightNotice(survivors);
    const isGreen: boolean = await progress.step("a replay of what went unnoticed", () =>
      check(batch, selection, true),
    );
    isCoverageRight ||= isGreen;
  }
  return results;
}

function textsWith(batch: readonly Candidate[]): Map<string, string> {
  const mutantsOf = (path: string): Candidate["mutant"][] =>
    batch.flatMap(({ code, mutant }) => (code.path === path ? [mutant] : []));
  const codes = new Map(batch.map(({ code }) => [code.path, code]));
  return new Map([...codes].map(([path, { text }]) => [path, applied(text, mutantsOf(path))]));
}

const masksErrors = ({ code }: Candidate): boolean => code.rules.mutation.masksErrors?.(code.path) ?? false;

/**
 * Groups in which no two mutants overlap or touch, with the reported ones first. Where one mutant can hide another's
 * type error, a reported one also has its function to itself.
 */
function apart(survivors: readonly Candidate[], reported: ReadonlySet<Candidate>): Candidate[][] {
  const owners = new Map(
    survivors.filter(masksErrors).map((one) => [one, nodesAround(one.code.root, one.mutant).findLast(isFunction)]),
  );
  const groups: Candidate[][] = [];
  for (const candidate of [...reported, ...survivors.filter((one) => !reported.has(one))]) {
    const { code, mutant } = candidate;
    const owner = owners.get(candidate);
    const clashes = (other: Candidate): boolean =>
      (other.code.path === code.path && other.mutant.start <= mutant.end && mutant.start <= other.mutant.end) ||
      (owner !== undefined && reported.has(other) && owners.get(other) === owner);
    const group = groups.find((members) => !members.some(clashes));
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  return groups;
}
