import type { Mutant } from "../../ecosystems/proof.ts";
import type { CheckedTest } from "./runner.ts";

/** What became of one target. */
export type LineResult =
  | { kind: "noticed"; by: CheckedTest[] }
  /** `isUnreached` when coverage showed that no test runs the code. */
  | { kind: "unnoticed"; mutant: Mutant; isUnreached?: boolean }
  /** `isRefused` when none of its mutants compiled. */
  | { kind: "untried"; reason: string; isRefused?: true }
  /** A test runs the line, and the language allows no mutant that would show more. */
  | { kind: "immutable" };
