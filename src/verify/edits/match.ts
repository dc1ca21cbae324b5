// Looks for each old test among the new ones.
import { groupBy } from "../../platform/lists.ts";
import {
  type Assertion,
  chainOf,
  changedValues,
  implies,
  isAlike,
  isEquality,
  pins,
} from "../../syntax/tests/assertions.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import { make, type Term, termsIn } from "../../syntax/tests/term.ts";
import type { Step } from "../../syntax/tests/trace.ts";
import type { Difference, Likeness } from "../findings/edit-evidence.ts";
import { correctionIn } from "./corrections.ts";
import type { Moves } from "./moves.ts";

export interface Match {
  old: TestCase;
  /** The new tests that took its place. */
  heirs: TestCase[];
  likeness: Likeness;
  differences: Difference[];
}

const MAX_SHOWN_ITEMS = 4;

const hasSameKey = (one: { key: string }, other: { key: string }): boolean => one.key === other.key;

export function matchCases(old: readonly TestCase[], current: readonly TestCase[], moves: Moves): Match[] {
  const byFirstStep = groupBy(current, ({ steps }) => steps[0]?.key);
  const kept = old.map((one) => keptAs(one, one.steps[0] ? (byFirstStep.get(one.steps[0].key) ?? []) : current, moves));
  // A new test that goes on after an old one's end may hold more old tests.
  const taken = new Set(
    kept.flatMap(
      (match) => match?.heirs.filter(({ assertions }) => assertions.length === match.old.assertions.length) ?? [],
    ),
  );
  const free = current.filter((one) => !taken.has(one));
  const used = new Set<Assertion>();
  return old.map((one, index) => kept[index] ?? searchFor(one, ranked(one, free, moves), used, moves));
}

/** The likeliest heirs first. A file with no test is only compared with its own next version. */
function ranked(old: TestCase, current: readonly TestCase[], { pathOf }: Moves): TestCase[] {
  const inputs = inputsOf(old);
  const scoreOf = (one: TestCase): number =>
    1000 * Number(one.title === old.title) +
    10 * Number(pathOf(one.path) === old.path) +
    [...inputsOf(one).keys()].filter((key) => inputs.has(key)).length;
  return current
    .filter(({ title, path }) =>
      old.title === null && old.assertions.length === 0 ? title === null && pathOf(path) === old.path : true,
    )
    .filter(({ modifiers }) => modifiers.every((modifier) => old.modifiers.includes(modifier)))
    .map((one) => ({ one, score: scoreOf(one) }))
    .sort((first, second) => second.score - first.score)
    .map(({ one }) => one);
}

/** A new test that takes the same steps and makes the same assertions, or stricter ones, before it does anything else. */
function keptAs(old: TestCase, current: readonly TestCase[], moves: Moves): Match | null {
  let extended: Match | null = null;
  for (const heir of ranked(
    old,
    current.filter(({ steps }) => old.steps.every(({ key }, at) => steps[at]?.key === key)),
    moves,
  )) {
    const holds = (isKept: (now: Assertion, one: Assertion) => boolean): boolean =>
      old.assertions.every((one) =>
        heir.assertions.some((now) =>
          one.kind === "runs" ? now.guard === one.guard : now.position === one.position && isKept(now, one),
        ),
      );
    const added = addedTo(old.context, heir.context);
    if (!added || added.some(({ effect }) => effect)) continue;
    const match = { old, heirs: [heir], differences: [] };
    if (added.length === 0 && holds((now, one) => implies(now, one, hasSameKey))) return { ...match, likeness: "same" };
    if (holds((now, one) => implies(now, one, hasSameKey) || pins(now, one)))
      extended ??= { ...match, likeness: "extended" };
  }
  return extended;
}

/** The steps that `current` has beyond `old`, or null if it lacks one. Declarations that nothing reads may come and go. */
function addedTo(old: readonly Step[], current: readonly Step[]): Step[] | null {
  const [before, after] = [old, current].map((steps) =>
    steps.filter(({ isDeclaration, effect, term }) => !isDeclaration || effect || term.type === "assignment"),
  );
  const added: Step[] = [];
  let at = 0;
  for (const step of after ?? [])
    if (before?.[at]?.key === step.key) at++;
    else added.push(step);
  return at === before?.length ? added : null;
}

/** For a test that was rewritten: each of its assertions and inputs must turn up again. */
function searchFor(old: TestCase, current: readonly TestCase[], used: Set<Assertion>, moves: Moves): Match {
  const heirs = new Set<TestCase>();
  const kept: Assertion[] = [];
  const find = (isKept: (now: Assertion) => unknown): Assertion | undefined => {
    for (const heir of [...heirs, ...current]) {
      const found = heir.assertions.find((now) => !used.has(now) && isKept(now));
      if (!found) continue;
      heirs.add(heir);
      used.add(found);
      kept.push(found);
      return found;
    }
    return undefined;
  };
  const unmatched = old.assertions
    .filter((one) => one.kind !== "runs" && !find((now) => implies(now, one, hasSameKey) || pins(now, one)))
    .filter((one) => !find((now) => implies(now, one, isAlike)));
  const changes = unmatched.map((one) => ({ one, now: find((now) => changedValues(now, one)) }));
  const [likeliest] = current;
  const assertsNothing = old.assertions.every(({ kind }) => kind === "runs");
  if (
    likeliest &&
    assertsNothing &&
    old.assertions.every(({ guard }) => likeliest.assertions.some((now) => now.guard === guard))
  )
    heirs.add(likeliest);
  if (heirs.size === 0 && testsOnly(old, moves)) return { old, heirs: [], likeness: "obsolete", differences: [] };

  const home = [...heirs][0] ?? current.find(({ title }) => title === old.title);
  const place = home ? { path: home.path, line: home.line } : null;
  const oldValues: Term[] = [];
  const newValues: Term[] = [];
  const differences = changes.map(({ one, now }): Difference => {
    // An assertion outside every test is inherited by all of them, so none is named for it.
    const test = one.position < 0 ? null : old.title;
    const values = now ? (changedValues(now, one) ?? []) : [];
    oldValues.push(...values.map(([value]) => value));
    newValues.push(...values.map(([, value]) => value));
    const heir = [...heirs].find(({ assertions }) => now && assertions.includes(now));
    if (!now || !heir) {
      const instead = home?.assertions.find((other) => !used.has(other) && other.text);
      const where = home && instead ? { path: home.path, line: instead.line } : place;
      return { kind: "assertion", test, place: where, before: one.text, after: instead?.text ?? "" };
    }
    const [before = "", after = ""] = [0, 1].map((side) => values.map((pair) => textsOf(...pair)[side]).join(", "));
    // A looser bound beside another change would fail on the old source too, and so pass for a new value.
    const isValue = isEquality(one) || (unmatched.length === 1 && !moves.hasRenames);
    return { kind: isValue ? "value" : "assertion", test, place: { path: heir.path, line: now.line }, before, after };
  });
  const lost = (kind: Difference["kind"], before: string, test = old.title): Difference => ({
    kind,
    test,
    place,
    before,
    after: "",
  });
  if (heirs.size === 0)
    return {
      old,
      heirs: [],
      likeness: "different",
      differences: home && differences.length > 0 ? differences : [lost("test", old.assertions.at(-1)?.text ?? "")],
    };

  const [first, second] = heirs;
  if (first && !second && differences.length > 0 && hasSameSteps(without(old, oldValues), without(first, newValues)))
    return {
      old,
      heirs: [first],
      likeness: differences.every(({ kind }) => kind === "value") ? "revalued" : "different",
      differences,
    };
  const inputs = new Set([...heirs].flatMap((heir) => [...inputsOf(heir).keys()]));
  const input = [...inputsOf(without(old, oldValues))].find(([key]) => !inputs.has(key));
  const isOwn = input && inputsOf({ ...old, context: [] }).has(input[0]);
  if (input) differences.push(lost("input", input[1], isOwn ? old.title : null));
  const targetOf = ({ term }: Step): string | undefined => term.parts[0]?.key;
  const allowed = overwritesIn([old]).map(targetOf);
  const overwrite = overwritesIn([...heirs]).find((step) => {
    const index = allowed.indexOf(targetOf(step));
    return index < 0 || allowed.splice(index, 1).length === 0;
  });
  const correction = overwrite?.term ?? correctionIn(old, [...heirs], kept);
  if (correction) differences.push(lost("overwrite", correction.text));
  return { old, heirs: [...heirs], likeness: differences.length > 0 ? "different" : "rearranged", differences };
}

/** Of two long lists or objects, or two values of the same variable, only the parts that differ are shown. */
function textsOf(old: Term, now: Term): string[] {
  const onlyIn = ({ parts }: Term, other: Term): Term[] => {
    const keys = new Set(other.parts.map(({ key }) => key));
    return parts.filter(({ key }) => !keys.has(key));
  };
  const sides = [onlyIn(old, now), onlyIn(now, old)];
  const isLong = old.type === now.type && old.parts.length > MAX_SHOWN_ITEMS && sides.flat().length > 0;
  if (isLong) return sides.map((parts) => ["…", ...parts.map(({ text }) => text)].join(", "));
  const [before, after] = sides.map(([first]) => first);
  return old.text === now.text && before && after ? textsOf(before, after) : [old.text, now.text];
}

const overwritesIn = (cases: readonly TestCase[]): Step[] =>
  cases.flatMap(({ context, steps }) => [...context, ...steps].filter(({ effect }) => effect === "overwrite"));

/** Leaves out the calls that only build these values. */
function without(test: TestCase, values: readonly Term[]): TestCase {
  const inside = termsIn(values);
  return { ...test, steps: test.steps.filter(({ term }) => !inside.has(term)) };
}

function hasSameSteps(old: TestCase, heir: TestCase): boolean {
  const added = addedTo(old.context, heir.context);
  return (
    added?.every(({ effect }) => !effect) === true && old.steps.every(({ key }, at) => heir.steps[at]?.key === key)
  );
}

const knownInputs = new WeakMap<TestCase, Map<string, string>>();

/** What a test feeds to its calls, with a text for each: literals, lists of literal arguments, and the repository's names and methods. */
function inputsOf(test: TestCase): Map<string, string> {
  const inputs = knownInputs.get(test) ?? new Map<string, string>();
  if (knownInputs.has(test)) return inputs;
  const steps = [...test.steps, ...test.context.filter(({ isDeclaration }) => !isDeclaration || test.title === null)];
  for (const term of termsIn(steps.map(({ term }) => term))) {
    const given = term.type === "call" ? term.parts.slice(1) : [];
    if (given.length > 1 && given.every(({ type }) => type === "literal"))
      inputs.set(make("arguments", given).key, term.text);
    const { names } = term.type === "call" ? chainOf(term) : { names: [] };
    // A method of something that the repository or a hook made. Those of packages and globals may be swapped.
    if (names.length > 1 && /^$|#./.test(names[0] ?? "")) inputs.set(`.${names.at(-1)}`, term.text);
    if (term.type === "literal" && term.value !== '"') inputs.set(term.key, term.text);
    if (term.type === "import") inputs.set(term.value.replace(/^.*#/, "#"), term.text);
  }
  knownInputs.set(test, inputs);
  return inputs;
}

/** Whether every assertion of a test is about something that the source no longer has. */
function testsOnly(test: TestCase, { removed, stillUsed }: Moves): boolean {
  const isRemoved = ({ type, value }: Term): boolean =>
    type !== "literal" &&
    !(type === "name" && stillUsed.has(value)) &&
    [value, ...value.split("#")].some((part) => removed.has(part));
  const mentions = (terms: readonly Term[]): boolean => [...termsIn(terms)].some(isRemoved);
  // A test that gives a removed constant to a function that stays is a test of that function.
  const callsWhatStays = (operands: readonly Term[]): boolean => {
    // The set grows while it is read.
    const open = new Set(operands);
    for (const { type, parts } of open) {
      const callee = type === "call" ? parts.slice(0, 1) : [];
      if (mentions(callee) || (type === "member" && parts.some(isRemoved))) continue;
      if ([...termsIn(callee)].some(({ type }) => type === "import" || type === "unknown")) return true;
      for (const part of parts) open.add(part);
    }
    return false;
  };
  return (
    test.assertions.length > 0 &&
    test.assertions.every(({ operands }) => mentions(operands) && !callsWhatStays(operands))
  );
}
