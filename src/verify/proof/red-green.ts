// Which tests may show the change, and which of them went from red to green.

import { posix } from "node:path";
import { COUNTED, failureId } from "../../ecosystems/census.ts";
import { groupBy } from "../../platform/lists.ts";
import type { Tree } from "../../workspace/tree.ts";
import { Imports } from "../imports.ts";
import { type ChangedFile, linesIn } from "./changes.ts";
import { type CheckedTest, fileOf, idOf, type TestRun, testsOf } from "./runner.ts";

type Runs = readonly Pick<TestRun, "name" | "exit" | "ended" | "census">[];

/** How the tests that pass now did without the change. */
export interface Before {
  /** They ran, and failed or hung. */
  failed: CheckedTest[];
  /** They did not get to run, most often because they use a name that the change adds. */
  unloaded: CheckedTest[];
}

/** What the change does to the tests. */
export interface Expected {
  fresh: readonly CheckedTest[];
  likely: readonly CheckedTest[];
  testFiles: readonly string[];
}

export const failureIdOf = (test: CheckedTest): string => failureId(test.check, test);

export function passedIn(runs: Runs): CheckedTest[] {
  return testsOf(runs).filter(({ status }) => status === "passed");
}

/** The tests that pass now and are new, fixed or edited. */
export function freshTests(base: Runs, candidate: Runs, files: readonly ChangedFile[]): CheckedTest[] {
  const old = new Set(passedIn(base).map(idOf));
  const edited = new Set(
    files.flatMap(({ after, added }) =>
      (after?.tests.length ? after.rules.flags.testsIn(after.root) : [])
        .filter((test) => after && linesIn(after, test).some((line) => added.has(line)))
        .map(({ title }) => title),
    ),
  );
  const isEdited = ({ name }: CheckedTest): boolean =>
    name.split(/ > |::/).some((part) => edited.has(part) || edited.has(part.replace(/\[.*\]$/s, "")));
  return passedIn(candidate).filter((test) => !old.has(idOf(test)) || isEdited(test));
}

/** The tests to run first: the files of the fresh tests, or else those that import a changed file. Empty for all. */
export async function likelyTests(
  candidate: Tree,
  runs: Runs,
  fresh: readonly CheckedTest[],
  files: readonly ChangedFile[],
): Promise<CheckedTest[]> {
  const passed = passedIn(runs);
  const changedTests = files.filter(({ isTest }) => isTest).map(({ path }) => path);
  const own = new Set([...fresh, ...passed.filter(({ file }) => changedTests.includes(file))].map(fileOf));
  // Any test may read a changed helper or fixture, and a check with no census may hold the new test.
  const hasUnseenTests =
    changedTests.length > 0 && (own.size === 0 || runs.some(({ census }) => !census?.tests.length));
  if (hasUnseenTests) return [];
  const chosen = (tests: CheckedTest[]): CheckedTest[] =>
    tests.length === passed.length && runs.every(({ census }) => census?.tests.length) ? [] : tests;
  if (own.size > 0) return chosen(passed.filter((test) => own.has(fileOf(test))));
  const imports = await Imports.in(candidate);
  const changed = new Set(files.map(({ path }) => path));
  const importers = new Set<string>();
  for (const [path, text] of await candidate.texts(new Set(passed.map(({ file }) => file)))) {
    // Only a file that holds the name is worth parsing.
    if (!files.some((file) => text.includes(posix.parse(file.path).name))) continue;
    if ((await imports.filesOf([[path, text]])).some((file) => changed.has(file))) importers.add(path);
  }
  return chosen(passed.filter(({ file }) => importers.has(file)));
}

/** `without` ran the candidate's tests on the base's source, and `green` ran the same tests on the candidate's. */
export function compareRuns(without: Runs, green: Runs, { fresh, testFiles }: Expected): Before {
  const onBase = withSameNames(testsOf(without), testsOf(green));
  const statuses = new Map<string, CheckedTest["status"]>();
  for (const test of onBase) if (statuses.get(idOf(test)) !== "failed") statuses.set(idOf(test), test.status);
  const failing = new Set(
    testsOf(green)
      .filter(({ status }) => status === "failed")
      .map(idOf),
  );
  const passed = passedIn(green).filter((test) => !failing.has(idOf(test)));
  const isRed = (check: string): boolean => without.some(({ name, exit }) => name === check && exit !== 0);
  const freshIds = new Set(fresh.map(idOf));

  // Some runners name a test only when it fails.
  const counting = new Set(passed.filter(({ name }) => name === COUNTED).map(({ check }) => check));
  const namedOnce = testsOf(without).filter(
    (test) => test.status === "failed" && counting.has(test.check) && !failing.has(idOf(test)),
  );
  const redFiles = passed.filter((test) => statuses.get(idOf(test)) === "failed");
  const absent = passed.filter((test) => freshIds.has(idOf(test)) && !statuses.has(idOf(test)) && isRed(test.check));
  // Of a check with no census only the exit status is known, and a failure to load gives the same.
  const wholeChecks = green
    .filter(({ name, exit, census }) => exit === 0 && !census?.tests.length && isRed(name))
    .map(({ name }): CheckedTest => ({ check: name, file: "", name: "", status: "passed" }));
  // Such a runner names a module that did not load as it would a test.
  const isWholeFile = ({ file, name }: CheckedTest): boolean =>
    name === "" || (file === "" && testFiles.some((path) => posix.parse(path).name === name.split(".").at(-1)));
  const hasHung = ({ check }: CheckedTest): boolean => without.some(({ name, ended }) => name === check && ended);
  const red = [...redFiles, ...namedOnce];
  const failedOutside = failedOutsideTests(onBase, testsOf(green), freshIds).filter(({ check }) => isRed(check));
  const failedIds = new Set([...failedOutside, ...red].map(idOf));
  const unseen = absent.filter(
    (test) => !failedIds.has(idOf(test)) && (test.name !== COUNTED || namedOnce.length === 0),
  );
  return {
    failed: [...red.filter((test) => !isWholeFile(test)), ...failedOutside, ...unseen.filter(hasHung)],
    unloaded: [...red.filter(isWholeFile), ...unseen.filter((test) => !hasHung(test)), ...wholeChecks],
  };
}

/** A title with a random value or a time differs in every run, so such tests are matched by their order in the file. */
function withSameNames(tests: readonly CheckedTest[], others: readonly CheckedTest[]): CheckedTest[] {
  const unmatched = (side: readonly CheckedTest[], other: readonly CheckedTest[]): Map<string, CheckedTest[]> => {
    const ids = new Set(other.map(idOf));
    const own = side.filter((test) => test.file && test.name && !ids.has(idOf(test)));
    return groupBy(own, fileOf);
  };
  const theirs = unmatched(others, tests);
  const names = new Map<CheckedTest, string>();
  for (const [file, own] of unmatched(tests, others)) {
    const partners = theirs.get(file) ?? [];
    if (partners.length !== own.length) continue;
    for (const [index, test] of own.entries()) names.set(test, partners[index]?.name ?? test.name);
  }
  return tests.map((test) => ({ ...test, name: names.get(test) ?? test.name }));
}

/**
 * The tests of files that loaded on the base and then failed outside any test, in a set-up hook or by an unhandled error.
 * Where a test of the file failed too, that explains the failure.
 */
function failedOutsideTests(
  onBase: readonly CheckedTest[],
  green: readonly CheckedTest[],
  fresh: ReadonlySet<string>,
): CheckedTest[] {
  const now = groupBy(green, fileOf);
  return [...groupBy(onBase, fileOf)].flatMap(([file, tests]) => {
    const current = now.get(file) ?? [];
    const failures = tests.filter(({ status }) => status === "failed");
    const isOutside = ({ name }: CheckedTest): boolean => !current.some((test) => test.name === name);
    const hasLoaded = tests.some((test) => test.file && test.name);
    if (!hasLoaded || failures.length === 0 || !failures.every(isOutside)) return [];
    const passed = current.filter(({ status }) => status === "passed");
    const keptFromRunning = passed.filter(
      ({ name }) => !tests.some((test) => test.name === name && test.status === "passed"),
    );
    const suspects = [keptFromRunning, passed.filter((test) => fresh.has(idOf(test))), passed];
    return suspects.find(({ length }) => length > 0) ?? [];
  });
}

/** Some runners give a whole package as a test's file. Its old tests say nothing about a new one. */
function mayVouch(test: CheckedTest, { fresh, testFiles }: Expected): boolean {
  return test.file === "" || testFiles.includes(test.file) || fresh.some((other) => idOf(other) === idOf(test));
}

/** Whether the test's file is among those that noticed a mutant. */
export function isVouchedFor(test: CheckedTest, noticers: readonly CheckedTest[], expected: Expected): boolean {
  // A mutant that keeps a file from loading shows no more than the base did. A plain script has no tests to name.
  return noticers.some(
    (other) => fileOf(other) === fileOf(test) && (other.name !== "" || test.name === "") && mayVouch(other, expected),
  );
}
