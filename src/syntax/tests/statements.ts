// Reads the statements that are more than their parts.
import { childOf } from "../parse.ts";
import { truthOf } from "./assertions.ts";
import { type Evaluation, NOTHING, partOf, unknown } from "./evaluation.ts";
import { importsOf } from "./modules.ts";
import { matched, rowsOf, Scope, usageIn, type Value } from "./scope.ts";
import { make, type Term } from "./term.ts";
import { canLeave, type Place } from "./trace.ts";

const FAILS_AT_ONCE = /^((t\.(Errorf?|Fatalf?|Fail|FailNow)|self\.fail|panic!?)\(|throw |raise )/;

/** `if got != want { t.Errorf(…) }` is an assertion on its condition. */
export function failsIf(evaluator: Evaluation, term: Term, place: Place): Value | null {
  const [initializer, condition, body] = ["initializer", "condition", "consequence"].map((field) =>
    partOf(term, field),
  );
  const statement = body?.type === "block" ? body.parts[0] : body;
  if (!condition || partOf(term, "alternative") || !FAILS_AT_ONCE.test(statement?.text ?? "")) return null;
  // A function of the tests' own may have that name, and need not fail.
  if (place.scope.get(statement?.parts[0]?.value ?? "")) return null;
  const inner = { ...place, scope: new Scope(place.scope), isInner: true };
  if (initializer) evaluator.evaluate(initializer, inner);
  const value = evaluator.evaluate(condition, inner);
  const claim = truthOf(value, true);
  // JavaScript's `!=` converts types.
  if (claim.kind === "==" && statement?.type === "throw_statement") claim.kind = "assert.equal";
  return evaluator.assert(claim, { ...value, text: `if ${value.text}` }, place, term);
}

export function unrolled(evaluator: Evaluation, term: Term, place: Place): Value | null {
  const header = term.parts.find(({ type }) => type === "range_clause") ?? term;
  const [pattern, source] = [
    partOf(header, "left") ?? partOf(header, "pattern"),
    partOf(header, "right") ?? partOf(header, "value"),
  ];
  const body = partOf(term, "body");
  const isOverKeys = childOf(term.node, "operator")?.type === "in";
  const isPlain = source && (source.type === "variable" || rowsOf(source));
  if (!pattern || !isPlain || !body || isOverKeys || canLeave(body) || partOf(term, "alternative")) return null;
  const rows = rowsOf(evaluator.evaluate(source, place));
  const values = rows?.map((row, index) => {
    const inner = { ...place, scope: new Scope(place.scope) };
    // Go gives the index first, and nothing else to a single variable.
    const position = unknown(`row ${index}`);
    const value = header === term ? row : pattern.type === "variable" ? position : make("list", [position, row]);
    for (const [name, part] of matched(pattern, value, (one) => evaluator.evaluate(one, inner)))
      inner.scope.set(name, usageIn(body).assigned.has(name) ? evaluator.hold(name, part, inner) : part);
    return evaluator.host.defines(body, inner) ? NOTHING : evaluator.evaluate(body, inner);
  });
  return values ? make("block", values) : null;
}

export function readImport(evaluator: Evaluation, term: Term, place: Place): Value {
  const moduleOf = (specifier: string): Value => evaluator.host.moduleOf(specifier, place);
  const bindings = term.node && importsOf(term.node, moduleOf, evaluator.host.nameOf);
  for (const [name, value] of bindings ?? []) place.scope.set(evaluator.host.nameOf(name), value);
  const loaded = bindings ? null : moduleOf(childOf(term.node, "source")?.text.slice(1, -1) ?? "");
  if (loaded) place.trace.step(loaded, place, loaded.type === "import" ? "mock" : null);
  return NOTHING;
}
