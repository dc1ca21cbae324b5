// Finds additions that change what old tests test. The run with the base's tests cannot show these, since it lacks them.
import { type Assertion, chainOf, isEquality } from "../../syntax/tests/assertions.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import { LIST, MEMBERSHIP, stringOf, type Term, termsIn } from "../../syntax/tests/term.ts";
import type { Step } from "../../syntax/tests/trace.ts";
import type { Tree } from "../../workspace/tree.ts";
import { isMutation } from "./corrections.ts";

const SEQUENCE = /^(object|dictionary|set|block)$/;
/** Through these a hook of pytest turns a failure into a pass. */
const REPORT_FIELD = /^(outcome|excinfo|wasxfail)$/;
/** Assertions whose first operand, or whose later ones, may list the results that are allowed. */
const CHOICES_FIRST = /^(?!.*not).*(contain|include)/i;
const CHOICES_LATER = /^in$|assertIn$|oneOf|IsInstance/i;

/** Whether a file that only gained code has an old test that may no longer check what it did. */
export function isRedirected(old: readonly TestCase[], current: readonly TestCase[]): boolean {
  const guards = new Set(current.flatMap(({ assertions }) => assertions.map(({ guard }) => guard)));
  return old.some(
    (one) =>
      one.assertions.length > 0 &&
      !current.some((now) => (now.title === one.title || one.title === null) && isIntact(one, now, guards)),
  );
}

/** `guards` are those of the whole file. One changes when its table grows, but a copy that never runs must not count. */
function isIntact(old: TestCase, now: TestCase, guards: ReadonlySet<string>): boolean {
  if (now.modifiers.length > old.modifiers.length) return false;
  // A table that grows adds cases, but a list that is searched may name the cases to leave out.
  if (!old.searched.every((list) => now.searched.includes(list))) return false;
  if (effectsOn(old, now).length > effectsOn(old, old).length) return false;
  const claims = old.assertions.filter(({ kind }) => kind !== "runs");
  const kept = claims.map((one) =>
    now.assertions.find((other) => (other.guard === one.guard || !guards.has(one.guard)) && isKept(one, other)),
  );
  if (kept.includes(undefined)) return false;
  // A call that no assertion reads is there for what it does, and before an old assertion that may decide its result.
  const actionsOf = ({ steps, assertions }: TestCase, before: readonly (Assertion | undefined)[]): number => {
    const read = termsIn(assertions.flatMap(({ operands }) => operands));
    const end = Math.max(0, ...before.map((one) => one?.position ?? 0));
    return steps.slice(0, end).filter(({ term }) => !read.has(term) || isMutation(term)).length;
  };
  if (actionsOf(now, kept) > actionsOf(old, claims)) return false;
  const imported = importsOf(now);
  return [...importsOf(old)].every((key) => imported.has(key));
}

function importsOf({ steps }: TestCase): Set<string> {
  return new Set(
    [...termsIn(steps.map(({ term }) => term))].flatMap(({ type, key }) => (type === "import" ? key : [])),
  );
}

/** The mocks and overwrites of `now` that `old` would meet. A new helper or fixture is for new tests, and may mock as it likes. */
function effectsOn(old: TestCase | undefined, now: TestCase): Step[] {
  const known = new Set(
    [...(old?.context ?? []), ...(old?.steps ?? [])].map(
      ({ owner, term }) => owner ?? (term.type === "fixture" ? term.parts[0]?.value : undefined),
    ),
  );
  return [...now.context, ...now.steps].filter(({ effect, owner }) => effect && (!owner || known.has(owner)));
}

function isKept(old: Assertion, now: Assertion): boolean {
  if (old.kind !== now.kind || old.operands.length !== now.operands.length) return false;
  const listsChoices = (index: number): boolean =>
    !isEquality(old) &&
    (/raises|warns|not.*equal/i.test(old.kind) || (index === 0 ? CHOICES_FIRST : CHOICES_LATER).test(old.kind));
  return old.operands.every((one, index) => grows(one, now.operands[index] ?? one, listsChoices(index)));
}

/** Whether `now` is `old` with more items in its lists. A list of choices must not grow, since it would allow more. */
function grows(old: Term, now: Term, isChoice: boolean): boolean {
  if (old.key === now.key) return true;
  if (old.type !== now.type || old.value !== now.value) return false;
  if (LIST.test(old.type) || SEQUENCE.test(old.type)) {
    let at = 0;
    for (const part of now.parts) {
      const next = old.parts[at];
      if (next && grows(next, part, false)) at++;
    }
    return at === old.parts.length && (!isChoice || at === now.parts.length);
  }
  // An added call that equals an old one changes only the old one's number.
  const parts = old.type === "numbered" ? old.parts.slice(0, 1) : old.parts;
  const isLookUp = old.type === "member" && MEMBERSHIP.test(old.parts[1]?.value ?? "");
  const holdsChoices = isLookUp || old.parts[1]?.value === "in" || old.parts[0]?.value === "isinstance";
  // The lists that a test gives to the code are its input.
  const isInput = old.type === "call" && chainOf(old).names[0]?.includes("#");
  return (
    old.parts.length === now.parts.length &&
    parts.every((part, index) => grows(part, now.parts[index] ?? part, holdsChoices || (isChoice && !isInput)))
  );
}

/**
 * A mock of the repository's own code, or a hook that sets tests' results, which a file with no test has gained. It
 * reaches too many tests for a sample of mutants to clear it. Mocks of packages and of the platform are ordinary set-up.
 */
export function newSharedMock(old: readonly TestCase[], [now]: readonly TestCase[], base: Tree): Step | undefined {
  if (now?.title !== null) return undefined;
  const ownNames = new Set(base.paths.flatMap((path) => path.replace(/\.\w+$/, "").split("/")));
  const namesOwnCode = ({ term }: Step): boolean => {
    if (term.type === "import") return false;
    const target = term.type === "call" ? term.parts[1] : term.parts.find(({ type }) => type !== "token");
    const specifier = stringOf(target);
    if (specifier === undefined) return [...termsIn(target ? [target] : [])].some(({ type }) => type === "import");
    return /^([@~]\/|[#$])/.test(specifier) || ownNames.has(/^([\w-]+)[./]/.exec(specifier)?.[1] ?? "");
  };
  const setsResult = ({ term }: Step): boolean => REPORT_FIELD.test(term.parts[0]?.parts[1]?.value ?? "");
  const targetOf = ({ term }: Step): string =>
    term.parts
      .slice(0, term.type === "call" ? 3 : 1)
      .map((part, index) => (index < 2 || stringOf(part) !== undefined ? part.key : ""))
      .join() || term.key;
  const had = new Set(old.flatMap(({ context }) => context.filter(({ effect }) => effect).map(targetOf)));
  return effectsOn(old[0], now).find(
    (step) => !had.has(targetOf(step)) && (step.effect === "mock" ? namesOwnCode(step) : setsResult(step)),
  );
}
