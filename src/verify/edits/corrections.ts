// Finds what a rewritten test does to a result before it checks it. Rounding or sorting it hides faults that mutants seldom make.
import { type Assertion, chainOf, unnumberedKeyOf } from "../../syntax/tests/assertions.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import { ASSIGNMENT } from "../../syntax/tests/scope.ts";
import { LIST, type Term, termsIn } from "../../syntax/tests/term.ts";

const MUTATING = /^(sort|reverse|fill|splice|copyWithin|push|pop|shift|unshift|append|extend|setdefault)$/;
/** These hand a value on as it is. */
const CARRIER =
  /^(numbered|await\w*|object|dictionary|pair|keyword_argument|callback|block|return_statement|yield|decorated_definition)$/;

const methodOf = ({ type, parts: [callee] }: Term): string =>
  (type === "call" && callee?.type === "member" && callee.parts[1]?.value) || "";

/** Whether a call changes a built-in collection in place. */
export const isMutation = (term: Term): boolean => MUTATING.test(methodOf(term));

/** `kept` are the assertions of the heirs that stand for the old test's. */
export function correctionIn(old: TestCase, heirs: readonly TestCase[], kept: readonly Assertion[]): Term | undefined {
  const before = usesIn(old, old.assertions);
  const methods = new Set([...old.context, ...old.steps].map(({ term }) => methodOf(term)));
  for (const heir of heirs) {
    const own = heir.assertions.filter((one) => kept.includes(one));
    for (const [result, uses] of usesIn(heir, own))
      for (const [use, term] of uses) if (before.get(result)?.has(use) === false) return term;
    const read = new Set([...termsIn(own.flatMap(({ operands }) => operands))].map(({ key }) => key));
    const steps = [...heir.context, ...heir.steps.slice(0, Math.max(0, ...own.map(({ position }) => position)))];
    const mutation = steps.find(
      ({ term }) => isMutation(term) && !methods.has(methodOf(term)) && read.has(term.parts[0]?.parts[0]?.key ?? ""),
    );
    if (mutation) return mutation.term;
  }
  return undefined;
}

/** For each call's result that reaches the assertions, the operations that the test itself applies to it on the way. */
function usesIn(test: TestCase, assertions: readonly Assertion[]): Map<string, Map<string, Term>> {
  const uses = new Map<string, Map<string, Term>>();
  const seen = new Map<Term, Set<Term | null>>();
  const visit = (term: Term, user: Term | null): void => {
    const users = seen.get(term) ?? new Set();
    if (users.has(user)) return;
    seen.set(term, users.add(user));
    for (const value of valuesOf(term, test)) visit(value, user);
    if (term.type === "call") {
      const own = uses.get(unnumberedKeyOf(term)) ?? new Map<string, Term>();
      uses.set(unnumberedKeyOf(term), user ? own.set(operationOf(user), user) : own);
    }
    // What the repository's code does with a value is the mutants' business.
    const isOwnCall = term.type === "call" && isOwn(term.parts[0]);
    const next = CARRIER.test(term.type) || LIST.test(term.type) ? user : isOwnCall ? null : term;
    const isResult = ({ type }: Term): boolean => term.type !== "block" || /^(return_statement|yield)$/.test(type);
    for (const part of term.parts.filter(isResult)) visit(part, next);
  };
  for (const operand of assertions.flatMap(({ operands }) => operands)) visit(operand, null);
  return uses;
}

const isOwn = (callee: Term | undefined): boolean =>
  callee?.type === "import" || (callee?.type === "new" && isOwn(callee.parts[0]));

function operationOf(term: Term): string {
  if (term.type === "call") return `call ${chainOf(term).names.at(-1)}`;
  return `${term.type} ${term.parts.flatMap(({ type, value }) => (type === "token" || type === "name" ? value : []))}`;
}

/** What hooks, fixtures and assignments put into a variable. */
function valuesOf({ type, key, value, parts }: Term, { context, steps }: TestCase): Term[] {
  if (type !== "unknown" && !(type === "member" && /^(self|this)$/.test(parts[0]?.value ?? ""))) return [];
  return [...context, ...steps].flatMap(({ term }) => {
    const [target] = term.parts;
    const isSet = term.type === "fixture" ? target?.value === value : ASSIGNMENT.test(term.type) && target?.key === key;
    return isSet ? term.parts.slice(1).slice(-1) : [];
  });
}
