// What the warm path and the plain path have in common.
import type { Mutant } from "../../ecosystems/proof.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Code } from "./changes.ts";
import type { Lanes } from "./lanes.ts";
import type { Progress } from "./progress.ts";
import type { CheckedTest } from "./runner.ts";
import type { Reach } from "./unrelated.ts";

/** One mutant to try. */
export interface Candidate {
  id: number;
  code: Code;
  mutant: Mutant;
}

export type MutantResult =
  /** `by` is empty when no single test is known to have failed, as after a crash. */
  | { kind: "noticed"; by: CheckedTest[] }
  | { kind: "unnoticed"; isUnreached: boolean }
  /** A compiler or a linter did not let the tests run. */
  | { kind: "refused" }
  | { kind: "untried"; reason: string };

export interface Experiment {
  tree: Tree;
  lanes: Lanes;
  /** The tests to run first. Empty for all. */
  likely: readonly CheckedTest[];
  /** When set, no other test is asked. */
  only: readonly CheckedTest[] | null;
  /** Whether this test's failure counts. */
  counts(test: CheckedTest): boolean;
  /** Whether to find every test that notices a mutant, and not stop at the first. */
  everyKiller: boolean;
  progress: Progress;
  /** What the imports of the test files show. */
  readImports(): Promise<Reach>;
}
