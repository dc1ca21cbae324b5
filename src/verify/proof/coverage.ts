// What one run with no mutant shows: which tests reach which mutants.
import { stableName } from "../../ecosystems/census.ts";
import type { Ready, Trial, TrialResult } from "../../ecosystems/warm.ts";
import type { CheckedTest } from "./runner.ts";

/** Where test files share a process, one may leave state for another. Up to this many tests, they are always run together. */
export const SMALL_SUITE = 50;

export type TestResult = TrialResult["tests"][number];
export const keyOf = ({ file, name }: Pick<TestResult, "file" | "name">): string => `${file}\0${name}`;

/** Test files that run in one trial: a single file, where the runner keeps files apart. */
export class Group {
  /** The tests that passed, by key. Tests of the same name count as one. */
  readonly tests = new Map<string, TestResult>();
  /** Tests that fail with no mutant, so that their failures mean nothing. */
  readonly failing = new Set<string>();
  /** The mutants that are reached outside any test, most often at load time. */
  readonly outside: ReadonlySet<number>;
  readonly hits: number;
  private readonly byMutant = new Map<number, TestResult[]>();

  constructor(
    readonly check: string,
    readonly files: readonly string[],
    readonly ready: Ready,
    result: TrialResult,
    readonly durationMs: number,
  ) {
    this.outside = new Set(result.reachedOutside);
    this.hits = result.hits;
    for (const test of result.tests) if (test.status === "failed") this.failing.add(keyOf(test));
    for (const test of result.tests.filter((one) => !this.failing.has(keyOf(one)))) {
      const merged = this.tests.get(keyOf(test)) ?? { ...test, reached: [] };
      this.tests.set(keyOf(test), merged);
      const known = new Set(merged.reached);
      for (const id of test.reached.filter((one) => !known.has(one))) {
        merged.reached.push(id);
        this.byMutant.get(id)?.push(merged) ?? this.byMutant.set(id, [merged]);
      }
    }
  }

  /** How many mutants it reaches. */
  get reached(): number {
    return new Set([...this.outside, ...this.byMutant.keys()]).size;
  }

  get costPerMutant(): number {
    return this.durationMs / (this.byMutant.size + 1);
  }

  reaches(id: number): boolean {
    return this.outside.has(id) || this.byMutant.has(id);
  }

  testsOf(id: number): TestResult[] {
    return this.outside.has(id) ? [...this.tests.values()] : (this.byMutant.get(id) ?? []);
  }

  filesOf(id: number): readonly string[] {
    if (this.outside.has(id) || this.tests.size <= SMALL_SUITE) return this.files;
    return this.files.filter((file) => this.testsOf(id).some((test) => test.file === file));
  }

  /** The whole files that run up to these tests. */
  upTo(tests: readonly Pick<TestResult, "file">[]): Trial["files"] {
    const own = this.files.filter((file) => tests.some((test) => test.file === file));
    const last = this.files.findLastIndex((file) => own.includes(file));
    const files = last < 0 ? this.files : this.tests.size <= SMALL_SUITE ? this.files.slice(0, last + 1) : own;
    return files.map((file) => ({ file, names: null }));
  }

  /** The test as the census names it. */
  checked({ file, name }: Pick<TestResult, "file" | "name">): CheckedTest {
    return { check: this.check, file, name: stableName(name), status: "failed" };
  }
}

/**
 * The mutants on which this run cannot be trusted, because a test that usually passes has failed or is missing. A test that
 * fails and reaches no mutant is left out of that: it reads the source as text. `usual` are these files' usual results.
 */
export function doubtsOf(result: TrialResult, usual: readonly CheckedTest[]): number[] | "all" {
  const named = (tests: readonly { name: string; status: string }[]): number =>
    tests.filter(({ name, status }) => name !== "" && status !== "skipped").length;
  const isKnown = ({ file, name }: TestResult): boolean =>
    usual.some((test) => test.status === "failed" && test.file === file && test.name === stableName(name));
  const failed = result.tests.filter((test) => test.status === "failed" && !isKnown(test));
  if (named(result.tests) < named(usual) || failed.some(({ name }) => name === "")) return "all";
  if (result.tests.length === 0 && usual.some(({ status }) => status === "passed")) return "all";
  return failed.length > 0 ? [...failed.flatMap(({ reached }) => reached), ...result.reachedOutside] : [];
}
