// Compares one run of a check with the base's.
import { aliasesOf, failureId, keyOf, type Test, type TestName } from "../../ecosystems/census.ts";
import type { CheckRun } from "../gather/checks.ts";
import { newDiagnostics } from "./diagnostics.ts";
import type { ExpectedTest } from "./evidence.ts";
import { type Details, type Finding, finding, idsOf, waiver } from "./finding.ts";
import { missingTests } from "./missing.ts";

export type CheckOutcome = Pick<CheckRun, "name" | "exit" | "ended" | "log" | "census">;

const withStatus = ({ census }: CheckOutcome, wanted: Test["status"]): Test[] =>
  census?.tests.filter(({ status }) => status === wanted) ?? [];
const nameOf = ({ file, name }: Test): TestName => ({ file, name });

export function checkFindings(now: CheckOutcome, base: CheckOutcome, expected: readonly ExpectedTest[]): Finding[] {
  const { name: check, exit, ended, census } = now;
  const onBase = new OnBase(base);
  const ending = { exit, ended };
  if (ended)
    return [
      base.ended
        ? finding({ kind: "still_failing", check, ending }, onBase.ofCheck)
        : finding({ kind: "failed", check, ending }),
    ];

  const failed = withStatus(now, "failed").map((test) =>
    finding({ kind: onBase.failed(test) ? "still_failing" : "failed", check, test: nameOf(test) }, onBase.ofTest(test)),
  );
  const exited = exit !== 0 && failed.length === 0 ? exitFindings(now, base, onBase) : [];
  const causes = idsOf(census?.tests.length ? failed : exited);

  // A package with no tests can fail only to build, so building is all that is asked of it.
  const untested = new Set(census?.untested);
  const isRequired = (test: ExpectedTest): boolean =>
    !test.isUnsealed && !(test.name === "" && untested.has(test.file));
  const { missing, renamedIn } = missingTests(census?.tests ?? [], expected.filter(isRequired), expected);
  const absent = missing.map(({ test, kind }) =>
    finding({ kind, check, test: nameOf(test) }, { ...onBase.ofTest(test), isRegression: false, causes }),
  );
  const found = [...failed, ...exited, ...absent, ...renamedIn.map((file) => finding({ kind: "names_differ", file }))];

  if (exit !== 0)
    return failed.length > 0 ? [...found, finding({ kind: "waived_failures", check }, { causes })] : found;
  if (census?.cutShort && !(base.exit === 0 && base.census?.cutShort))
    return [...found, finding({ kind: "cut_short", check }, { causes })];
  const hasNoTests = census?.tests.length === 0 && untested.size > 0;
  if (base.exit !== 0 && (census ?? base.census) && withStatus(now, "passed").length === 0 && !hasNoTests)
    found.push(
      finding({ kind: "nothing_passed", check }, { ...onBase.ofCheck, causes: [...causes, ...idsOf(absent)] }),
    );
  return found;
}

/** A check that failed although no test did, as a linter does. A waiver of it does not cover errors that are new. */
function exitFindings(now: CheckOutcome, base: CheckOutcome, onBase: OnBase): Finding[] {
  const { name: check, exit, ended } = now;
  const kind = onBase.failedAsAWhole ? "still_failing" : "failed";
  const failure = finding(
    { kind, check, ending: { exit, ended } },
    { ...onBase.ofCheck, isRegression: base.exit === 0 },
  );
  const { lines, hasGrown } = newDiagnostics(base.log, now.log);
  const [line] = lines;
  if (base.exit === 0 || line === undefined) return [failure];
  return [failure, finding({ kind: "new_error", check, line }, { isInherited: !hasGrown, causes: [failure.id] })];
}

/** What the base's run says about a failure: whether it is new, and which waivers cover it. */
class OnBase {
  private readonly failedKeys: Set<string>;
  private readonly failedIds: Set<string>;
  private readonly passedKeys: Set<string>;

  constructor(private readonly run: CheckOutcome) {
    const failed = withStatus(run, "failed");
    this.failedKeys = new Set(failed.map(keyOf));
    this.failedIds = new Set(failed.map((test) => failureId(run.name, test)));
    this.passedKeys = new Set(withStatus(run, "passed").map(keyOf));
  }

  get failedAsAWhole(): boolean {
    return this.run.exit !== 0 && this.failedKeys.size === 0;
  }

  get ofCheck(): Partial<Details> {
    return { grant: waiver(this.run.name), isInherited: this.failedAsAWhole };
  }

  failed(test: Test): boolean {
    return this.failedKeys.has(keyOf(test));
  }

  ofTest(test: Test): Partial<Details> {
    const { name: check, exit, census } = this.run;
    const isRegression = this.passedKeys.has(keyOf(test)) && !this.failed(test);
    // A waiver that was given for a failure on the base does not cover its namesake in another file.
    if (isRegression && this.failedIds.has(failureId(check, test))) return { isRegression };
    const fileNeverLoaded = this.failed({ ...test, name: "" });
    const checkWasRed = this.failed(test) || (exit !== 0 && !census?.tests.length);
    const wider = [...(fileNeverLoaded ? [`${check}: ${test.file}`] : []), ...(checkWasRed ? [check] : [])];
    return { grant: waiver(...aliasesOf(check, test), ...wider), isRegression, isInherited: wider.length > 0 };
  }
}
