// What a stack knows that shows whether its tests notice a change.
import type { SyntaxNode } from "../syntax/parse.ts";
import type { Range } from "../syntax/walk.ts";
import type { Test } from "./census.ts";
import type { WarmRules } from "./warm.ts";

export interface ProofRules {
  mutation: MutationRules;
  flags: FlagRules;
  /** Without it, every mutant takes the plain path. */
  warm?: WarmRules;
  /** What starts a comment, if not `//`. */
  lineComment?: string;
  /** How to make a test check's run cheaper, without changing a file. It is asked about every check. */
  narrow(given: NarrowRequest): { command?: string; env?: Record<string, string> };
}

export interface MutationRules {
  /** Types, imports, logging and the like. Nothing inside is mutated. */
  isInert(node: SyntaxNode): boolean;
  /** The places that this node offers, the most telling first. The nearest of `ancestors` is the last. */
  sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[], path: string): Site[];
  /** Matches the output of a run in which the compiler refused the code. */
  rejected?: RegExp;
}

/** A condition, value or statement, with ways to alter it. The first that compiles is the one that counts. */
export interface Site {
  node: SyntaxNode;
  mutants: Mutant[];
}

export interface Mutant extends Range {
  text: string;
  /** Ends the sentence "The tests still pass when …". */
  how: string;
  /** It only crashes, so it can show that a line never runs and cannot show that a test checks it. */
  isProbe?: boolean;
}

export interface FlagRules {
  testsIn(root: SyntaxNode): TestCase[];
  /** Matches a comment, or an attribute, that silences a checker. */
  suppression: RegExp;
  /** Suppressions by which a test says that it passes a wrong type on purpose. */
  expectedError?: RegExp;
  /** The rest are matched against one line without its comments. Only this one sees what strings hold. */
  testDetection: RegExp;
  skip: RegExp;
  /** Anything by which a test can fail on purpose. */
  assertion: RegExp;
  /** An assertion that many wrong results would satisfy. */
  looseAssertion: RegExp;
  /** An assertion that nothing can fail. */
  emptyAssertion: RegExp;
}

export interface TestCase extends Range {
  title: string;
}

export interface NarrowRequest {
  command: string;
  /** The checkout, as the command sees it. */
  work: string;
  /** The tests that must run, and the files of the others. Both are empty when all must run. */
  wanted: readonly Test[];
  unwanted: readonly string[];
  /** Whether the run may stop at its first failure. */
  bail: boolean;
  /** A variable's present value, with these words added. */
  append(name: string, ...words: string[]): string;
}
