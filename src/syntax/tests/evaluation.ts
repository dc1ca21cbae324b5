// What the parts of the evaluator share.
import type { Claim } from "./assertions.ts";
import type { Helper, Value } from "./scope.ts";
import { leaf, make, type Term } from "./term.ts";
import type { Place } from "./trace.ts";

/** What the evaluator needs of the file that it reads. */
export interface Host {
  path: string;
  lineOf(offset: number): number;
  nameOf(name: string): string;
  moduleOf(specifier: string, place: Place): Value;
  /** Reads a call or a statement that defines a test or a suite. False for any other. */
  defines(term: Term, place: Place, callee?: Value): boolean;
  /** Counts a term against the limit of the whole reading. */
  spend(): void;
}

/** evaluate.ts says what each of these does. */
export interface Evaluation {
  readonly host: Host;
  evaluate(term: Term, place: Place): Value;
  lazily(term: Term, place: Place): Value;
  block(block: Term, place: Place): Value;
  other(term: Term, place: Place): Value;
  enter(definition: Term, place: Place, given?: readonly (Value | undefined)[]): Value;
  unlessActive(helper: Helper, read: (helper: Helper) => Value): Value;
  hold(name: string, value: Value, place: Place): Value;
  assert(claim: Claim, value: Term, place: Place, written?: Term): Value;
}

export const NOTHING = leaf("token", "");
export const MAX_TEXT_CHARS = 300;

export const unknown = (name: string): Value => leaf("unknown", name);
export const isAsync = ({ text }: Term): boolean => /^(pub )?async\b/.test(text);
export const partOf = ({ parts }: Term, field: string): Term | undefined =>
  parts.find(({ node }) => node?.field === field);

/** `term` with other parts, and a text that shows them. */
export function rebuilt(term: Term, parts: readonly Value[]): Value {
  const start = term.node?.start ?? 0;
  let text = term.text;
  for (const [index, { node }] of [...term.parts.entries()].reverse())
    if (node && term.node && text.length <= 10 * MAX_TEXT_CHARS && parts[index]?.text)
      text = text.slice(0, node.start - start) + parts[index]?.text + text.slice(node.end - start);
  return { ...make(term.type, parts, text.slice(0, MAX_TEXT_CHARS)), node: term.node };
}
