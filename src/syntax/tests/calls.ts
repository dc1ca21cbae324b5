// Reads calls: a helper is entered, an assertion is noted, and any other call is a step.
import { posix } from "node:path";
import { chainOf, claimOf, spellingOf } from "./assertions.ts";
import { type Evaluation, isAsync, NOTHING, rebuilt } from "./evaluation.ts";
import { ASSIGNMENT, type Helper, rowsOf, select, type Value } from "./scope.ts";
import { leaf, MEMBERSHIP, make, stringOf, type Term, termsIn } from "./term.ts";
import { canLeave, guarded, noteIfGenerator, type Place } from "./trace.ts";

const MOCKING =
  /(^|\.)(mock|doMock|unstable_mock|stub|spyOn|useFake|setattr)|(^|mocker\.)patch|^(sinon|nock|proxyquire|esmock)|^expect\.extend|^(Object|Reflect)\.(assign|definePropert|set)|\.replaceProperty$/;
const ITERATING = /(each|map|every|some|filter|reduce|find|times|from|assert|property|forall)\w*$/i;
const LOGGING = /^(console\.\w+|print|fmt\.Print\w*|t\.(Logf?|Helper|Parallel|diagnostic))$/;

export function readMember(evaluator: Evaluation, term: Term, place: Place): Value {
  const [object = NOTHING, key = NOTHING, ...more] = term.parts;
  const inner = { ...place, isInner: true, via: `${place.via} ${key.value}` };
  const parts = [object, key, ...more].map((part) => evaluator.evaluate(part, inner));
  if (parts[0] && MEMBERSHIP.test(key.value)) place.trace.search(parts[0]);
  const value =
    parts[0] && parts[1] && more.length === 0
      ? select(parts[0], parts[1], rebuilt(term, parts).text)
      : rebuilt(term, parts);
  // Chai has assertions that are no calls, as in `expect(a).to.be.true`.
  const claim = !place.isInner && /\bexpect\(|\.should\./.test(term.text) ? claimOf(chainOf(value)) : null;
  return claim ? evaluator.assert(claim, value, place, term) : value;
}

export function readCall(evaluator: Evaluation, term: Term, place: Place): Value {
  const [head = NOTHING, ...given] = term.parts;
  const specifier = stringOf(given[0]);
  if (/^(require|import)$/.test(head.text) && specifier !== undefined) return evaluator.host.moduleOf(specifier, place);
  const inner = { ...place, awaited: null, via: `${place.via} ${place.awaited}` };
  const [table, method] = head.type === "member" ? head.parts : [];
  const own = table?.value === "self" ? place.scope.get(`self.${method?.value}`) : undefined;
  const callee = own ?? evaluator.lazily(head, { ...inner, isInner: true });
  if (callee.helper && !given.some(({ type }) => /spread|splat/.test(type)))
    return inline(evaluator, callee.helper, own && table ? [table, ...given] : given, term, place);
  if (evaluator.host.defines(term, place, callee)) return NOTHING;
  const rows =
    method?.value === "forEach" && callee.parts[0] && given[0]?.type === "function" ? rowsOf(callee.parts[0]) : null;
  if (rows && given[0] && !isAsync(given[0]))
    return make(
      "block",
      rows.map((row, index) => evaluator.enter(given[0] ?? NOTHING, place, [row, leaf("literal", `${index}`)])),
    );

  const name = chainOf(callee).names.join(".");
  const acts = ({ type }: Term): boolean => type === "call" || type === "named_expression" || ASSIGNMENT.test(type);
  if (LOGGING.test(name) && ![...termsIn(given)].some(acts)) return NOTHING;
  const isMock = MOCKING.test(name.replace(/^.*#/, "")) && !/assert|^expect\.(?!extend)/.test(name);
  // Mocha's `done` is known as `t`, and asserts something only when it is given an error.
  const isPlain = isMock || (name === "t" && given.length === 0);
  const isAssertion = !isPlain && claimOf(chainOf(callee)) !== null;
  // How often a callback runs depends on what is iterated. Otherwise the call counts as it is written.
  const keyOf = ITERATING.test(name) ? ({ key }: Value): string => key : spellingOf;
  const parts: Value[] = [callee.helper ? evaluator.evaluate(head, inner) : callee];
  for (const argument of given)
    parts.push(
      evaluator.evaluate(argument, { ...inner, isInner: isAssertion, via: `${inner.via} ${parts.map(keyOf)}` }),
    );
  // A mock names a module from its own folder, which changes when the test moves.
  if (isMock && /^\.\.?\//.test(specifier ?? ""))
    parts[1] = leaf("literal", `"${posix.join(posix.dirname(evaluator.host.path), specifier ?? "")}`, given[0]?.text);
  const value = rebuilt(term, parts);
  const claim = isPlain ? null : claimOf(chainOf(value));
  if (claim && !place.isInner) evaluator.assert(claim, value, place, term);
  // The table of `test.each` is read row by row, where its test is defined.
  if (isAssertion || (place.isInner && /\.(each|for)$/.test(name))) return value;
  place.trace.step(value, place, isMock ? "mock" : null);
  return place.trace.numbered(value);
}

function inline(evaluator: Evaluation, helper: Helper, given: readonly Term[], call: Term, place: Place): Value {
  const inner = { ...place, isInner: false, awaited: null };
  const byName = given.filter(({ type }) => type === "keyword_argument");
  const values = given.filter((one) => !byName.includes(one)).map((one) => evaluator.lazily(one, inner));
  const parameters = helper.term.parts[0]?.parts ?? [];
  const named = byName.map((one) => evaluator.evaluate(one, inner));
  const all = parameters.map((pattern, index) => {
    const name = (pattern.parts[0] ?? pattern).value;
    // `...rest` and `**options` stand for all that was given.
    if (/rest|splat|variadic/.test(pattern.type)) return make("list", [...values.slice(index), ...named]);
    return values[index] ?? named.find(({ parts }) => parts[0]?.value === name)?.parts[1];
  });
  noteIfGenerator(helper.term, place);
  const isLeftRunning = isAsync(helper.term) && !place.awaited;
  const line = place.line ?? evaluator.host.lineOf(call.node?.start ?? 0);
  // A helper's failure may be caught by what follows its call, as in `check().catch(ignore)`.
  const within = isLeftRunning ? guarded(place, "not awaited", place.via) : place;
  const result = evaluator.unlessActive(helper, ({ term, scope }) => {
    const body = evaluator.enter(term, { ...within, scope, line }, all);
    if (term.parts[1]?.type !== "block") return body;
    const last = body.parts.at(-1);
    const hasOneExit = !term.parts[1].parts.slice(0, -1).some(canLeave);
    return hasOneExit && last?.type === "return_statement" ? (last.parts[1] ?? body) : { ...body, text: call.text };
  });
  const alias = `${helper.name}(${[...values, ...named].map(spellingOf)})`;
  return result.isData || !helper.name ? result : { ...result, alias, text: call.text };
}

/** Rust's assertions are macros, whose arguments are tokens between commas. */
export function readMacro(evaluator: Evaluation, term: Term, name: Term, place: Place): Value {
  const value = evaluator.other(term, { ...place, isInner: true });
  const operands: Term[][] = [[]];
  for (const token of value.parts.at(-1)?.parts.slice(1, -1) ?? [])
    if (token.value === ",") operands.push([]);
    else operands.at(-1)?.push(token);
  const terms = operands
    .filter(({ length }) => length > 0)
    .map((tokens) =>
      tokens.length === 1 && tokens[0] ? tokens[0] : make("tokens", tokens, tokens.map(({ text }) => text).join("")),
    );
  const claim = claimOf({ names: [name.value || name.text], operands: terms });
  if (claim) return evaluator.assert(claim, value, place, term);
  if (!/^(e?print(ln)?|vec|format)$/.test(name.value)) place.trace.step(value, place);
  return value;
}
