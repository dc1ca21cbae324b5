// Finds the tests that were read from a file among those that a runner reported.
import { COUNTED } from "../../ecosystems/census.ts";
import { inlineTestsOf } from "../../ecosystems/paths.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { CheckRun } from "../gather/checks.ts";
import { type CheckedTest, idOf, testsOf } from "../proof/runner.ts";
import type { Comparison } from "./compare.ts";

export class Report {
  /** Those that were not skipped. */
  readonly tests: CheckedTest[];

  constructor(
    readonly tree: Tree,
    readonly runs: readonly CheckRun[],
  ) {
    this.tests = testsOf(runs).filter(({ status }) => status !== "skipped");
  }

  get hasUnnamed(): boolean {
    return this.tests.some(({ name }) => name === COUNTED);
  }

  idsWith(wanted: "passed" | "failed"): Set<string> {
    return new Set(this.tests.filter(({ status }) => status === wanted).map(idOf));
  }

  inFile(path: string): CheckedTest[] {
    return this.tests.filter((test) => test.file === path && this.isLocated(test));
  }

  /** Whether a failure in another file may have ended the run before it reached this test. */
  stoppedBefore(test: TestCase): boolean {
    const isSilent = this.of(test).length === 0 && this.inFile(test.path).length === 0;
    return isSilent && this.tests.some((other) => other.status === "failed" && this.isLocated(other));
  }

  /** Some runners name a package in place of the file, and Cargo names the root of a crate. */
  private isLocated({ file, definition }: CheckedTest): boolean {
    return this.tree.files.has(file) && !definition && !inlineTestsOf(file);
  }

  /** A title may be only the fixed part of a name. */
  of({ path, title, isFunction }: TestCase): CheckedTest[] {
    if (title === null) return this.inFile(path);
    return this.tests.filter((test) => {
      const { file, name } = test;
      const isNamed = isFunction ? name.split(/\W+/).includes(title) : name.includes(title);
      return isNamed && name !== COUNTED && (this.isLocated(test) ? file === path : title !== "");
    });
  }
}

/** The tests that ran on the base, and whose heirs are written down but did not run. */
export function notRun({ matches, growth, path }: Comparison, before: Report, after: Report): string[] {
  const heirs = [...new Set(matches.flatMap((match) => match.heirs))];
  return matches.flatMap(({ old, heirs: own }) => {
    const hasRun = (heir: TestCase): boolean => {
      if (before.tests.length === 0) return heir.path === old.path;
      if (before.inFile(path).length > 0 && after.inFile(heir.path).length === 0) return false;
      // Each row of a table must have run.
      const rows = heirs.filter(
        (other) => other.path === heir.path && other.title === heir.title && other.modifiers.length === 0,
      );
      if (old.title !== null && before.of(old).length > 0) return after.of(heir).length >= Math.max(1, rows.length);
      return (old.title !== null && !before.hasUnnamed) || after.tests.length - before.tests.length >= growth;
    };
    return own.every(hasRun) ? [] : [old.title ?? path];
  });
}
