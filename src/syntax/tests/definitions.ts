// The ways in which tests, tables of tests and suites are defined.
import { chainOf } from "./assertions.ts";
import { type Evaluation, isAsync } from "./evaluation.ts";
import { rowsOf, Scope, select, type Value } from "./scope.ts";
import { LIST, leaf, make, stringOf, type Term } from "./term.ts";
import { guarded, noteIfGenerator, type Place } from "./trace.ts";

const TEST =
  /(^|#)((t|tap)\.(test|Run)|tape|ava|[xf]?(it|test|specify))(\.(?!describe|before|after|step|extend|use)\w+)*$/;
const SUITE = /(^|#|test\.)[xf]?(describe|suite|context)(\.(?!configure)\w+)*$/;

export interface Definer {
  readonly evaluator: Evaluation;
  /** Reads a test, or with no title a suite, once the scope around it is complete. */
  open(
    title: string | null,
    at: Term,
    modifiers: readonly string[],
    place: Place,
    read: (place: Place) => unknown,
  ): void;
}

/** `test("title", body)`, with modifiers such as `.skip` and `.each(table)`, and the same for a suite. */
export function definesByCall(reader: Definer, call: Term, place: Place, callee: Value): boolean {
  const { names, operands } = chainOf(callee);
  const [name, isTest] = [names.join("."), TEST.test(names.join("."))];
  const given = call.parts.slice(1);
  const last = given.findLast((one) => one.type === "function" || place.scope.get(one.value)?.helper);
  if (!last || !(isTest || SUITE.test(name))) return false;
  const { helper } = reader.evaluator.lazily(last, place);
  if (!helper) return false;
  const [title, ...options] = given.filter((one) => one !== last).map((one) => reader.evaluator.evaluate(one, place));
  const rows =
    /^(each|for)$/.test(name.replace(/^.*\./, "")) && operands.length === 1 && operands[0] ? rowsOf(operands[0]) : null;
  const words = name
    .split(".")
    .filter((word) => !/^(t|tap|tape|ava|it|test|Run|specify|describe|suite|context|each|for|concurrent)$/.test(word));
  // A timeout changes nothing that is checked.
  const settings = options.flatMap((one) => (one.type === "object" ? one.parts : one.type === "literal" ? [] : [one]));
  const modifiers = [...words, ...settings.filter(({ text }) => !/^timeout\b/.test(text)).map(({ key }) => key)];
  const within = rows || operands.length === 0 ? place : guarded(place, callee.key);
  const isSpread = (row: Value): boolean => name.endsWith(".each") && LIST.test(row.type);
  const argumentsOf = (row: Value): readonly Value[] => (isSpread(row) ? row.parts : [row]);
  const unrolled = rows?.map(argumentsOf) ?? [operands.length === 0 ? [leaf("variable", "t")] : undefined];
  for (const values of unrolled) {
    const read = (inner: Place): unknown =>
      reader.evaluator.enter(helper.term, { ...inner, scope: helper.scope }, values);
    // A subtest is part of the test that starts it.
    if (place.trace.isTest) read(modifiers.length > 0 ? guarded(within, modifiers) : within);
    else reader.open(isTest ? titleOf(title) : null, call, modifiers, within, read);
  }
  return true;
}

/** A function that is a test by its name or by an attribute. */
export function definesByName(
  reader: Definer,
  name: string,
  definition: Term,
  decorators: readonly Term[],
  given: Place,
): void {
  let place = given;
  let rows: [string, Value][][] = [[]];
  const others: Term[] = [];
  for (const decorator of decorators.filter(({ text }) => text !== "#[test]")) {
    const isTable = /^@[\w.]*parametrize\(/.test(decorator.text);
    const [, names, table] = isTable
      ? (decorator.parts[1]?.parts.map((one) => reader.evaluator.evaluate(one, { ...place, isDeclaration: true })) ??
        [])
      : [];
    const more = names && table && !/\bindirect\b/.test(decorator.text) ? parametersOf(names, table) : null;
    if (more) rows = rows.flatMap((row) => more.map((other) => [...row, ...other]));
    else if (isTable) place = guarded(place, names?.key, table?.key);
    else others.push(decorator);
  }
  const isModifier = ({ text }: Term): boolean => /^#|skip|xfail|expectedFailure/.test(text);
  for (const row of rows)
    reader.open(
      name,
      definition,
      others.filter(isModifier).map(({ key }) => key),
      place,
      (inner) => {
        for (const decorator of others.filter((one) => !isModifier(one) && !/^@pytest\.mark\.\w+$/.test(one.text)))
          inner.trace.step(reader.evaluator.evaluate(decorator, inner), inner, "mock");
        noteIfGenerator(definition, inner);
        // A runner that does not await a test passes it unrun.
        if (isAsync(definition)) inner.trace.step(leaf("token", "async"), inner, "mock");
        const values = definition.parts[0]?.parts.map((pattern) => {
          const fromRow = row.find(([parameter]) => parameter === pattern.value)?.[1];
          if (fromRow || /^(t|self)$/.test(pattern.value)) return fromRow ?? pattern;
          // A fixture does its work whether or not the test reads it.
          inner.trace.step(make("fixture", [pattern], pattern.text), inner);
          return leaf("unknown", pattern.value);
        });
        reader.evaluator.enter(definition, inner, values);
      },
    );
}

/** A Python class, or a Rust module. */
export function definesSuite(reader: Definer, definition: Term, decorators: readonly Term[], place: Place): boolean {
  const body = definition.parts.find(({ type }) => type === "block");
  if (!body || !/\bdef test|#\[(\w+::)*test\b/.test(body.text)) return false;
  // A class inherits tests and assertions, so its bases must stay.
  const bases = definition.parts.find(({ node }) => node?.field === "superclasses")?.parts ?? [];
  const conditions = [...bases, ...decorators].filter(
    ({ text }) => !/^(unittest\.)?TestCase$|^object$|^#\[cfg\(test\)\]$/.test(text),
  );
  const within =
    conditions.length > 0
      ? guarded(
          place,
          conditions.map((one) => reader.evaluator.evaluate(one, place).key),
        )
      : place;
  reader.open(null, definition, [], within, (inner) => {
    const { parts } = reader.evaluator.block(body, { ...inner, scope: new Scope(place.scope) });
    // Tests read a class's variables through `self`, where no value stands in for them.
    if (definition.type === "class_definition")
      for (const value of parts.filter(({ type }) => type === "declared")) inner.trace.step(value, inner);
  });
  return true;
}

/** The fixed part of a title. */
function titleOf(title: Term | undefined): string {
  const pieces = (title?.type === "template" ? title.parts : [title]).map((part) => stringOf(part) ?? "");
  return (
    pieces
      .flatMap((piece) => piece.split(/%[a-zA-Z#$]|\$[\w.#]+|\\./))
      .sort((one, other) => other.length - one.length)[0]
      ?.trim() ?? ""
  );
}

/** Rust's attributes stand before their item. */
export function attributesOf(item: Term, block: Term): Term[] {
  if (!/_item$/.test(item.node?.type ?? "")) return [];
  const before = block.parts.slice(0, block.parts.indexOf(item));
  return before.slice(before.findLastIndex(({ type }) => type !== "attribute_item") + 1);
}

/** The rows of `pytest.mark.parametrize`, or null when they are not written out. */
function parametersOf(given: Value, table: Value): [string, Value][][] | null {
  const names = stringOf(given)?.match(/\w+/g) ?? given.parts.map((part) => stringOf(part) ?? "");
  const rows = rowsOf(table)?.map((row) => {
    const { names: callee, operands } = chainOf(row);
    const isParam = callee.join(".") === "pytest.param";
    const values = operands.filter(({ text }) => !/^id\s*=/.test(text));
    if (isParam) return values.length === names.length ? make("tuple", values) : null;
    return stringOf(given) !== undefined && names.length === 1 ? make("tuple", [row]) : row;
  });
  if (!rows || rows.includes(null)) return null;
  return rows.map((row) => names.map((name, index) => [name, select(row ?? table, leaf("literal", `${index}`))]));
}
