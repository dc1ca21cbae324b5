// Recognises an assertion, and says when one checks all that another does.
import known from "../../../config/verify/assertions.json" with { type: "json" };
import { digestOf, leaf, type Term, termsIn } from "./term.ts";

export interface Assertion {
  /** Such as "expect.not.toBe", "<" or "truth". */
  kind: string;
  operands: readonly Term[];
  /** The conditions, loops and callbacks that it stands in, and the ways out before it. */
  guard: string;
  isAwaited: boolean;
  text: string;
  line: number;
  /** How many steps of its test come before it. */
  position: number;
}

export type Claim = Pick<Assertion, "kind" | "operands">;

/** `a.b(x).c(y)` has the names a, b and c, and the operands x and y. A root that is no name is the first operand. */
export interface Chain {
  names: string[];
  operands: Term[];
}

const ASSERTING =
  /(^|[./#])((debug_)?assert\w*|expect(TypeOf|Type|Error)?|should|raises|warns|(get|find)(All)?By\w+|unwrap(_err)?)(\.|$)|testify\/require\.|^t(\.|$)(?!end|tearDown|test|Run|[lL]og|Parallel|Helper|Cleanup|TempDir|Setenv|Name|[cC]ontext|mock|after|before|diagnostic|teardown)/;
const FAILING = /^(t\.(Errorf?|Fatalf?|Fail|FailNow)|(assert|self|pytest)\.fail|panic)$/;
const COMPARISON = /^(binary_expression|comparison_operator)$/;
const MAX_CHAIN = 50;

/** How much an equality tells apart: 0 converts types, 1 ignores classes and undefined fields, 2 does neither. */
const STRENGTHS = {
  loose: { strictness: 0, isDeep: false },
  looseDeep: { strictness: 0, isDeep: true },
  deep: { strictness: 1, isDeep: true },
  strictDeep: { strictness: 2, isDeep: true },
  identity: { strictness: 2, isDeep: false },
};
const EQUALITIES = new Map(
  Object.entries(known.equalities).flatMap(([group, kinds]) =>
    kinds.map((kind) => [kind, STRENGTHS[group as keyof typeof STRENGTHS]] as const),
  ),
);

export const isEquality = ({ kind }: Claim): boolean => EQUALITIES.has(kind);

export function chainOf(term: Term, depth = 0): Chain {
  const [inner, ...rest] = term.parts;
  if (term.type === "variable" || term.type === "import") return { names: [term.value], operands: [] };
  if (!inner || depth > MAX_CHAIN || !/^(call|member|numbered)$/.test(term.type))
    return { names: [""], operands: [term] };
  const { names, operands } = chainOf(inner, depth + 1);
  if (term.type === "member") return { names: [...names, rest.map(({ value }) => value).join("")], operands };
  return { names, operands: term.type === "call" ? [...operands, ...rest] : operands };
}

/** What a call claims, or null if it is no assertion. Messages are left out. */
export function claimOf({ names, operands }: Chain): Claim | null {
  const kind = names.join(".");
  if (FAILING.test(kind)) return { kind: "failure", operands: [] };
  // Go hands its `t` to whatever may fail the test.
  const rest = operands[0]?.key === leaf("variable", "t").key ? operands.slice(1) : operands;
  if (!ASSERTING.test(kind) && rest === operands) return null;
  if (known.truths.includes(kind) && rest[0]) return truthOf(rest[0]);
  // The second argument of `expect` is a message, which would be taken for the expected value.
  const compared = /expect\./.test(kind) ? [...rest.slice(0, 1), ...rest.slice(1).slice(-1)] : rest.slice(0, 2);
  return { kind, operands: EQUALITIES.has(kind) ? compared : rest };
}

/** The claim that a condition holds, or with `isDenied` that it does not. */
export function truthOf(condition: Term, isDenied = false): Claim {
  const [left, operator, right, ...more] = condition.parts;
  if (!COMPARISON.test(condition.type) || !left || !operator || !right || more.length > 0)
    return { kind: isDenied ? "falsehood" : "truth", operands: [condition] };
  const sign = operator.value || operator.parts.map(({ value }) => value).join(" ");
  const kind = !isDenied ? sign : sign.startsWith("!=") ? sign.replace("!", "=") : `not ${sign}`;
  // JavaScript's `==` converts types, as `assert.equal` does. Go's is only met denied, and Python's has another type.
  const isLoose = kind === "==" && condition.type === "binary_expression" && !isDenied;
  return { kind: isLoose ? "assert.equal" : kind, operands: [left, right] };
}

/** Whether `now` cannot pass where `old` would fail, given that `old` holds today. `isSame` compares operands. */
export function implies(now: Assertion, old: Assertion, isSame: (old: Term, now: Term) => boolean): boolean {
  if (now.guard !== old.guard || (old.isAwaited && !now.isAwaited)) return false;
  const areSame = (operands: readonly Term[]): boolean =>
    operands.length === old.operands.length && old.operands.every((one, index) => isSame(one, operands[index] ?? one));
  if (now.kind === old.kind && areSame(now.operands)) return true;
  const [was, is] = [EQUALITIES.get(old.kind), EQUALITIES.get(now.kind)];
  if (!was || !is || !(areSame(now.operands) || areSame(now.operands.toReversed()))) return false;
  if (old.operands.some(({ type }) => type === "literal")) return is.strictness > 0 || was.strictness === 0;
  return is.strictness >= was.strictness && (was.isDeep || !is.isDeep);
}

/**
 * Whether `now` fixes the one value that `old` only says something about, as `toBe(20)` does for `toBeGreaterThan(0)`.
 * That is stricter only if `old` still holds, which a run must show.
 */
export function pins(now: Assertion, old: Assertion): boolean {
  const [subject, expected] = now.operands.toSorted((one, other) => Number(one.isData) - Number(other.isData));
  // An order converts types as a loose equality does.
  const isExact =
    (EQUALITIES.get(now.kind)?.strictness ?? -1) >= (/^[<>]/.test(old.kind) ? 0 : 1) &&
    expected?.isData &&
    !subject?.isData;
  const isPlain = !isEquality(old) && !old.isAwaited && !/Snapshot|Called|Type|Instance/i.test(old.kind);
  if (!subject || !isExact || !isPlain || now.guard !== old.guard) return false;
  const dependsOnSubject = (term: Term): boolean =>
    term.key === subject.key ||
    term.isData ||
    term.type === "token" ||
    (/binary|comparison|unary|boolean|not_/.test(term.type) && term.parts.every(dependsOnSubject));
  return [...termsIn(old.operands)].some(({ key }) => key === subject.key) && old.operands.every(dependsOnSubject);
}

/** The operands that differ, when `now` asks the same of the same subject and expects other values. */
export function changedValues(now: Assertion, old: Assertion): [old: Term, now: Term][] | null {
  const pairs = old.operands.map((one, index): [Term, Term] => [one, now.operands[index] ?? one]);
  const changed = pairs.filter(([one, other]) => one.key !== other.key);
  const asOld = { ...now, operands: old.operands };
  const hasSubject = pairs.some(([one, other]) => one.key === other.key && !one.isData);
  const isAlike =
    now.operands.length === old.operands.length && changed.every(([one, other]) => shapeOf(one) === shapeOf(other));
  return hasSubject && isAlike && implies(asOld, old, (one, other) => one.key === other.key) ? changed : null;
}

function memoized(compute: (term: Term) => string): (term: Term) => string {
  const known = new WeakMap<Term, string>();
  return (term) => known.get(term) ?? known.set(term, digestOf(compute(term))).get(term) ?? "";
}

const joined = (term: Term, keyOf: (part: Term) => string): string =>
  term.type === "numbered" && term.parts[0]
    ? keyOf(term.parts[0])
    : `${term.type} ${term.value}(${term.parts.map(keyOf)})`;

/** The same for equal terms, however many equal calls came before them. */
export const unnumberedKeyOf: (term: Term) => string = memoized((term) => joined(term, unnumberedKeyOf));

/** The same for terms that differ only in their data. */
const shapeOf: (term: Term) => string = memoized((term) => (term.isData ? "data" : joined(term, shapeOf)));

/** The same for terms that are written alike, whatever their variables hold, data aside. */
export const spellingOf: (term: Term) => string = memoized((term) => {
  const isOwnField = term.type === "member" && term.parts[0]?.value === "self";
  const name = term.isData ? undefined : isOwnField ? term.parts[1]?.value : term.alias;
  return name ?? (term.type === "import" ? term.value.replace(/^.*#/, "") : joined(term, spellingOf));
});

/** The calls and members that lead to a value, the last first, without their arguments. It ends in "?" at a hook's or a fixture's value. */
function routeOf(term: Term): string[] {
  const [first, second] = term.parts;
  if (term.type === "unknown" || (term.type === "member" && first?.value === "self")) return ["?"];
  if (first && term.type === "numbered") return routeOf(first);
  if (first && term.type === "call") return ["()", ...routeOf(first)];
  if (first && second && term.type === "member") return [spellingOf(second), ...routeOf(first)];
  if (second && term.type.startsWith("await")) return ["await", ...routeOf(second)];
  return [spellingOf({ ...term, alias: undefined })];
}

/** Whether two operands are written alike and come from the same calls, although what leads up to them differs. */
export function isAlike(old: Term, now: Term): boolean {
  if (old.key === now.key) return true;
  if (spellingOf(old) !== spellingOf(now)) return false;
  const before = routeOf(old);
  return routeOf(now).every((step, index) => step === before[index] || step === "?");
}
