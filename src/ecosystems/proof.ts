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
  /**
   * Code that cannot affect behaviour, or that no reasonable test would pin: types, imports, logging, wording and styling.
   * Any other changed code needs a site, or its line is reported as untried. The nearest of `ancestors` is the last.
   */
  isInert(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean;
  sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[], path: string): Site[];
  /** Parses a file that mixes languages, such as a Vue component. Null for any other file. */
  parseMixed?(path: string, text: string): Promise<SyntaxNode | null>;
  /** Matches the output of a run in which the compiler refused the code. */
  rejected?: RegExp;
  /** Whether one mutant can hide another's type error, as a branch that is always taken hides a missing `return`. */
  masksErrors?(path: string): boolean;
}

/** One thing that the tests can be asked about. */
export interface Site {
  /** The code that it stands for. The site belongs to the line on which this starts. */
  about: Range;
  /** Alternatives: the first that compiles is the one that counts. */
  mutants: Mutant[];
  /** When this code changed too, its own sites answer the question, as a function's body does for its first line. */
  unless?: Range;
  /** A detail, such as one argument, is tried only when the change is about it, or when its line offers nothing better. */
  isDetail?: boolean;
}

/** In the order in which they deserve a look when no test notices them. */
export const MUTANT_KINDS = ["condition", "effect", "value", "item", "failure", "markup", "crash"] as const;

export interface Mutant extends Range {
  text: string;
  /** Ends the sentence "The tests still pass when …". */
  how: string;
  kind: (typeof MUTANT_KINDS)[number];
  /** It is bound to crash, so it can show that a line is not needed and cannot show that a test checks it. */
  isProbe?: boolean;
  /** A declaration that `text` uses, to be added at the end of the file. */
  helper?: string;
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
