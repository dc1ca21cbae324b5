// Compares one run of a check with the base's. No I/O.
import { aliasesOf, COUNTED, failureId, keyOf, type Test } from "../../ecosystems/census.ts";
import type { CheckRun } from "../gather/checks.ts";
import { endingOf } from "../gather/logs.ts";
import { newDiagnostics } from "./diagnostics.ts";
import type { Failure } from "./failure.ts";

export interface Allowances {
  waived: ReadonlySet<string>;
  /** Whatever did not pass on the base may fail. */
  tolerant: boolean;
  /** Whether the advisor let this test change or go. */
  isUnsealed(test: Test): boolean;
  /** Whether its name is put together while the tests run, and so may differ between runs. */
  isComputed(test: Test): boolean;
  note(text: string): void;
  caveat(text: string): void;
}

/** `expected` are the tests that must run again, unless they were skipped. */
export function judge(now: CheckRun, base: CheckRun, expected: readonly Test[], allowances: Allowances): Failure[] {
  const check = now.name;
  const tests = now.census?.tests ?? [];
  const baseTests = base.census?.tests ?? [];
  const failedOnBase = baseTests.filter(({ status }) => status === "failed");
  const failedKeys = new Set(failedOnBase.map(keyOf));
  const failedIds = new Set(failedOnBase.map((test) => failureId(check, test)));
  const passedKeys = new Set(baseTests.filter(({ status }) => status === "passed").map(keyOf));
  const passedOnBase = (test: Test): boolean => passedKeys.has(keyOf(test)) && !failedKeys.has(keyOf(test));
  const checkWaived =
    allowances.waived.has(check) || (allowances.tolerant && base.exit !== 0 && failedOnBase.length === 0);
  const isWaived = (test: Test): boolean => {
    // A waiver that was given for a failure on the base does not cover its namesake in another file.
    if (aliasesOf(check, test).some((id) => allowances.waived.has(id)))
      return !(passedOnBase(test) && failedIds.has(failureId(check, test)));
    const neverLoaded =
      failedKeys.has(keyOf({ ...test, name: "" })) &&
      (allowances.tolerant || allowances.waived.has(`${check}: ${test.file}`));
    if (neverLoaded || (checkWaived && base.exit !== 0 && baseTests.length === 0)) return true;
    return failedKeys.has(keyOf(test)) && (allowances.tolerant || checkWaived);
  };
  const about = (kind: Failure["kind"], text: string, regression = false): Failure => ({
    check,
    id: check,
    kind,
    text: `the check ${check} ${text}`,
    regression,
  });

  if (now.ended) {
    if (!checkWaived || !base.ended) return [about("census", endingOf(now))];
    allowances.caveat(`The check ${check} ${endingOf(now)} and is waived, so it showed nothing.`);
    return [];
  }
  const failed = tests.filter(({ status }) => status === "failed");
  const failures = failed
    .filter((test) => !isWaived(test))
    .map(
      (test): Failure => ({
        check,
        id: failureId(check, test),
        kind: "test",
        text: `${describe(check, test)} failed`,
        regression: passedOnBase(test),
      }),
    );

  if (now.exit !== 0 && failed.length === 0) {
    const fresh = checkWaived && base.exit !== 0 ? newDiagnostics(base.log, now.log, allowances.tolerant) : [];
    if (!checkWaived) failures.push(about("exit", endingOf(now), base.exit === 0));
    else if (fresh.length > 0)
      failures.push(about("census", `is waived, but reports what the base does not: ${fresh[0]}`));
    else
      allowances.caveat(
        `The check ${check} fails and is waived. Its errors were compared with the base's as text, which misses one that replaces its like or hides behind an earlier error.`,
      );
  } else if (now.exit !== 0 && failures.length === 0) {
    allowances.caveat(
      `The check ${check} fails only in waived tests. What its command would do after a failure did not run.`,
    );
  }
  // A failure explains why later tests did not run.
  if (failures.some(({ kind }) => kind === "test") || (failures.length > 0 && tests.length === 0)) return failures;

  // A package with no tests can fail only to build, so building is all that is asked of it.
  const untested = new Set(now.census?.untested);
  const builds = ({ file, name }: Test): boolean => name === "" && untested.has(file);
  const hasNoTests = tests.length === 0 && untested.size > 0;
  const absent = absentFrom(
    tests,
    expected.filter((test) => !isWaived(test) && !builds(test) && !allowances.isUnsealed(test)),
    expected,
    allowances,
  );
  for (const [test, how] of absent)
    failures.push({
      check,
      id: failureId(check, test),
      kind: how === "did not run" ? "absent" : "census",
      test,
      text: `${describe(check, test)} ${how}`,
      regression: false,
    });
  if (now.exit === 0 && now.census?.cutShort && !(base.exit === 0 && base.census?.cutShort)) {
    failures.push(about("census", "exited with 0 before its tests had finished"));
  } else if (
    now.exit === 0 &&
    base.exit !== 0 &&
    (now.census ?? base.census) &&
    !tests.some(({ status }) => status === "passed") &&
    !hasNoTests &&
    !checkWaived &&
    absent.length === 0
  ) {
    failures.push(about("census", "exited with 0, but no test passed"));
  }
  return failures;
}

/** The tests of `required` that did not run, each with what happened instead. */
function absentFrom(
  tests: readonly Test[],
  required: readonly Test[],
  known: readonly Test[],
  allowances: Allowances,
): [Test, string][] {
  const ran = new Map<string, number>();
  for (const test of tests) if (test.status !== "skipped") ran.set(keyOf(test), (ran.get(keyOf(test)) ?? 0) + 1);
  const take = (test: Test): boolean => {
    const left = ran.get(keyOf(test)) ?? 0;
    ran.set(keyOf(test), left - 1);
    return left > 0;
  };
  const skipped = new Set(tests.filter(({ status }) => status === "skipped").map(keyOf));
  const filesThatRan = new Set(tests.filter(({ status }) => status !== "skipped").map(({ file }) => file));
  const missing = required.filter(
    (test) => test.status !== "skipped" && !(test.name ? take(test) : filesThatRan.has(test.file)),
  );
  const knownKeys = new Set(known.map(keyOf));
  const spare =
    missing.length > 0
      ? tests.filter((test) => test.status === "passed" && (!knownKeys.has(keyOf(test)) || test.name === COUNTED))
      : [];

  return missing.flatMap((test): [Test, string][] => {
    if (skipped.has(keyOf(test)) && test.name !== COUNTED) return [[test, "was skipped"]];
    const index = spare.findIndex(
      (other) => other.file === test.file && standsIn(other, test, allowances) && take(other),
    );
    if (index < 0) return [[test, "did not run"]];
    const [standIn] = spare.splice(index, 1);
    if (standIn?.name !== COUNTED)
      allowances.note(
        `Test names in ${test.file || "the report"} differ between runs, so some were matched by their number.`,
      );
    return [];
  });
}

function standsIn(other: Test, test: Test, allowances: Allowances): boolean {
  if (other.name === COUNTED) return test.status === "failed";
  const shape = (name: string): string => name.replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? "#" : word));
  return (
    test.name !== "" && allowances.isComputed(test) && (test.file !== "" || shape(other.name) === shape(test.name))
  );
}

function describe(check: string, test: Test): string {
  return `"${failureId(check, test)}"${test.file && test.name ? ` (${test.file})` : ""}`;
}
