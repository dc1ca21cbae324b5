// Runs what reading cannot settle: the old tests on the new source, the new tests on the old source, and mutants.

import { COUNTED } from "../../ecosystems/census.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import type { EditRuns } from "../findings/edit-evidence.ts";
import type { CheckRun } from "../gather/checks.ts";
import { firstRun } from "../gather/first-run.ts";
import { type CheckedTest, idOf, runsOfKind } from "../proof/runner.ts";
import type { Seal } from "../seal/seal.ts";
import type { Comparison } from "./compare.ts";
import type { Match } from "./match.ts";
import { notRun, Report } from "./reported.ts";
import { strengthOf } from "./strength.ts";

export interface EditSubject {
  base: Tree;
  candidate: Tree;
  baseRuns: readonly CheckRun[];
  /** The candidate's own runs, in which nothing failed that counts. */
  own: readonly CheckRun[];
  /** The seal with the edited files still in it. */
  strict: Seal;
}

export async function runEdits(
  context: Context,
  { base, candidate, baseRuns, own, strict }: EditSubject,
  comparisons: readonly Comparison[],
): Promise<Map<string, EditRuns>> {
  // `onBase` is the old tests on the old source, `before` the old tests on the new, and `after` the new tests on the new.
  const [onBase, after] = [new Report(base, baseRuns), new Report(candidate, own)];
  const tested = runsOfKind(context, own, "test").map(({ name }) => name);
  const needed = [...tested, ...runsOfKind(context, own, "build").map(({ name }) => name)];
  const checks = context.plan.checks.filter(({ name }) => needed.includes(name));
  const run = async (label: string, tree: Tree): Promise<Report> => {
    try {
      const dependencies = await dependenciesOf(context, tree, base);
      return new Report(tree, await firstRun(context, label, tree, dependencies, checks));
    } catch (error) {
      if (error instanceof SetupFailure && !error.isOutage) return new Report(tree, []);
      throw error;
    }
  };
  const results = new Map(
    comparisons.map((one): [string, EditRuns] => [one.path, { notRun: notRun(one, onBase, after) }]),
  );
  const record = (path: string, more: Partial<EditRuns>): unknown => Object.assign(results.get(path) ?? {}, more);
  // Source that writes to a test, or switches its assertions off, could make any version of it pass.
  const isNew = (list: "rewritten" | "switchedOff", matches: (item: string) => boolean): boolean =>
    own.some((run) => run[list].some((item) => matches(item) && !baseRuns.some((usual) => usual[list].includes(item))));
  const isTampered = ({ path, matches }: Comparison): boolean =>
    isNew("switchedOff", () => true) ||
    isNew(
      "rewritten",
      (file) => file === path || matches.some(({ heirs }) => heirs.some((heir) => heir.path === file)),
    );
  const open = comparisons.filter(
    (one) => (one.likeness !== "different" || one.matches.length > 0) && !isTampered(one),
  );
  if (open.length === 0 || tested.length === 0 || baseRuns.length === 0) return results;

  const before = await run("old tests", strict.sealed);
  const outcomes = new Map(open.map((one) => [one, oldOutcome(one, onBase, before, after, tested)]));
  // If an old test fails and no edit to its own file explains that, an edit to another file is what makes it pass.
  const explained = new Set(
    comparisons.flatMap((one) => (outcomes.get(one) === "passes" ? [] : (testsIn(one, onBase) ?? []).map(idOf))),
  );
  const green = after.idsWith("passed");
  const hidesOtherFailure = before.tests.some(
    (test) => test.status === "failed" && green.has(idOf(test)) && !explained.has(idOf(test)),
  );
  for (const [{ path }, outcome] of outcomes)
    record(path, { oldOnNewSource: hidesOtherFailure ? "covered_up" : outcome });
  const having = (outcome: EditRuns["oldOnNewSource"]): Comparison[] =>
    open.filter(({ path }) => results.get(path)?.oldOnNewSource === outcome);

  const failing = having("fails").filter(
    ({ likeness }) => likeness !== "different" && likeness !== "same" && likeness !== "obsolete",
  );
  const reversed = failing.length > 0 && strict.proof ? await run("new tests on the old source", strict.proof) : null;
  for (const one of failing)
    if (reversed) record(one.path, { newOnOldSource: newOutcome(one, reversed, after, tested) });

  const passing = having("passes").filter(({ likeness }) => likeness === "rearranged" || likeness === "different");
  const strengths = await strengthOf(context, base, passing, { before, after, isTestFile: strict.isTestFile });
  for (const [path, mutants] of strengths) record(path, { mutants });
  return results;
}

/** The tests of a file, or all where they cannot be told, as for a helper or a fixture. Null if no check runs its tests. */
function testsIn({ path, matches }: Comparison, report: Report): CheckedTest[] | null {
  const own = [...report.inFile(path), ...matches.flatMap(({ old }) => report.of(old))];
  if (own.length > 0) return own;
  const hasTitles = matches.some(({ old }) => old.title !== null);
  return hasTitles && report.tests.length > 0 && !report.hasUnnamed ? null : report.tests;
}

function oldOutcome(
  one: Comparison,
  onBase: Report,
  before: Report,
  after: Report,
  tested: readonly string[],
): NonNullable<EditRuns["oldOnNewSource"]> {
  const tests = testsIn(one, onBase);
  const isRed = (report: Report, check: string): boolean => report.runs.find(({ name }) => name === check)?.exit !== 0;
  const hasTurnedRed = tested.some((check) => isRed(before, check) && !isRed(after, check));
  // A file that no report names may be a script that the check runs after its runner.
  if (hasTurnedRed && (!tests || tests === onBase.tests)) return "fails";
  if (!tests) return "not_checked";
  // A test that was red already is not made obsolete by deleting what it tested.
  const obsolete = one.matches.filter(({ likeness }) => likeness === "obsolete");
  const red = onBase.tests.filter(({ status }) => status === "failed");
  if (obsolete.some(({ old }) => red.some((test) => test.file === old.path || onBase.of(old).includes(test))))
    return "covered_up";
  // Nor is a test obsolete while it still passes.
  const stillPasses = ({ old }: Match): boolean =>
    old.title !== null &&
    onBase.of(old).length > 0 &&
    before.of(old).filter(({ status }) => status === "passed").length >= onBase.of(old).length;
  if (obsolete.some(stillPasses)) return "still_needed";
  const stillRed = after.idsWith("failed");
  const failed = before.tests.filter((test) => test.status === "failed" && !stillRed.has(idOf(test)));
  const passed = before.idsWith("passed");
  if (tests.length === 0 || tests.some(({ name }) => name === COUNTED)) {
    const hasStopped = before.tests.length < onBase.tests.length;
    return failed.length > 0 || hasStopped ? "fails" : "passes";
  }
  // A name may hold a random value, so a file's tests are also matched by their number.
  const count = (report: Report, file: string): number => report.inFile(file).length;
  const hasPassed = (test: CheckedTest): boolean =>
    passed.has(idOf(test)) ||
    stillRed.has(idOf(test)) ||
    (!failed.some(({ file }) => file === test.file) && count(before, test.file) >= count(onBase, test.file));
  return tests.every(hasPassed) ? "passes" : "fails";
}

/** "fails" only if each test that was edited does, since one that passes on both sources has been loosened. */
function newOutcome(
  one: Comparison,
  reversed: Report,
  after: Report,
  tested: readonly string[],
): EditRuns["newOnOldSource"] {
  const heirs = one.matches
    .flatMap(({ likeness, heirs }) => (likeness === one.likeness ? heirs : []))
    .filter((heir) => after.of(heir).length > 0);
  const passed = reversed.idsWith("passed");
  if (heirs.some((heir) => after.of(heir).every((test) => passed.has(idOf(test))))) return "passes";
  if (heirs.some((heir) => reversed.stoppedBefore(heir))) return undefined;
  if (heirs.length > 0) return "fails";
  return reversed.runs.some(({ name, exit }) => tested.includes(name) && exit !== 0) ? "fails" : "passes";
}
