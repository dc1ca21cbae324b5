// What the variables of a test stand for, and how a value is taken apart.
import { childOf, type SyntaxNode } from "../parse.ts";
import { findAll } from "../walk.ts";
import { LIST, leaf, make, stringOf, type Term, termsIn } from "./term.ts";

/** A term whose variables have been replaced by what they stand for. */
export interface Value extends Term {
  /** For a function of the tests' own, which is read where it is called. */
  helper?: Helper;
  /** For a module: what it exports under a name. */
  exported?: (name: string) => Value;
  /** Data in a variable, which code may have changed since. A "table" is read only once. */
  held?: "table" | "shared";
}

export interface Helper {
  name: string;
  term: Term;
  scope: Scope;
  isUsed: boolean;
}

export class Scope {
  private readonly values = new Map<string, Value>();

  constructor(private readonly outer?: Scope) {}

  get(name: string): Value | undefined {
    return this.values.get(name) ?? this.outer?.get(name);
  }

  set(name: string, value: Value): void {
    this.values.set(name, value);
  }
}

export const ASSIGNMENT = /assignment|^update_expression$|^(inc|dec|delete)_statement$/;

interface Usage {
  /** Variables that get another value somewhere inside, so that no one value stands for them. */
  assigned: Set<string>;
  /** Assignments that are as good as a new declaration, because the variable's value is known at every statement. */
  rebindings: Set<Term>;
  mentions: Map<string, number>;
}
const usages = new WeakMap<Term, Usage>();

export function usageIn(block: Term): Usage {
  const known = usages.get(block);
  if (known) return known;
  const usage: Usage = { assigned: new Set(), rebindings: rebindingsIn(block), mentions: new Map() };
  const direct = new Set(block.parts);
  for (const term of termsIn([block])) {
    if (term.type === "variable") usage.mentions.set(term.value, (usage.mentions.get(term.value) ?? 0) + 1);
    // Python declares by assigning, so one that stands deeper may be to the same variable.
    const mayAssign = term.type === "declare" && !direct.has(term) && isUnscoped(term);
    const target = (ASSIGNMENT.test(term.type) || mayAssign) && term.parts.find(({ type }) => type !== "token");
    const isPlace = target && /^(member|subscript|index_)/.test(target.type);
    for (const { type, value } of target && !isPlace && !usage.rebindings.has(term) ? termsIn([target]) : [])
      if (type === "variable") usage.assigned.add(value);
  }
  usages.set(block, usage);
  return usage;
}

/** The block's own statements of the form `a = b`, where the block declares `a` and no function inside it can read `a` later. */
function rebindingsIn({ parts }: Term): Set<Term> {
  const declared = new Set(parts.flatMap(({ type, parts: [pattern] }) => (type === "declare" ? pattern?.key : [])));
  const plain = parts.filter(
    ({ type, parts: [target] }) => type === "assignment_expression" && declared.has(target?.key),
  );
  if (plain.length === 0) return new Set();
  const functions = [...termsIn(parts)].filter(({ type }) => type === "function");
  const captured = new Set([...termsIn(functions)].map(({ key }) => key));
  return new Set(plain.filter(({ parts: [target] }) => target?.type === "variable" && !captured.has(target.key)));
}

/** Whether a declaration outlives its block. */
export function isUnscoped({ node }: Term): boolean {
  return node?.type === "expression_statement" || node?.type === "assignment";
}

/** A field or an item of a value. It is the very term where the value is written out and cannot have changed. */
export function select(value: Value, key: Term, text = key.text): Value {
  const name = key.type === "name" ? key.value : stringOf(key);
  if (value.exported && name !== undefined) return value.exported(name);
  const isPlain = !value.held && value.parts.every(({ type }) => !/spread|splat/.test(type));
  const field = value.parts.findLast(({ type, parts }) => type === "pair" && parts[0]?.value === name)?.parts[1];
  const item = LIST.test(value.type) && key.type === "literal" ? value.parts[Number(key.value)] : undefined;
  return (isPlain && (field ?? item)) || make("member", [value, name === undefined ? key : leaf("name", name)], text);
}

/** The variables of a pattern, each with its part of `value`. An argument that was not given is undefined. */
export function matched(pattern: Term, value: Value | undefined, evaluate: (term: Term) => Value): [string, Value][] {
  const given = value ?? leaf("literal", "undefined");
  const [inner, fallback] = pattern.parts;
  if (pattern.type === "variable") return [[pattern.value, given]];
  if (pattern.type === "default" && inner && fallback) {
    const chosen = !value ? evaluate(fallback) : value.isData ? value : make("default", [value, evaluate(fallback)]);
    return matched(inner, chosen, evaluate);
  }
  // A hole in a pattern leaves no term, so such a pattern is not taken apart.
  if (
    /^(array_pattern|(tuple|list)_pattern|pattern_list|expression_list)$/.test(pattern.type) &&
    !/[[,]\s*,/.test(pattern.text)
  )
    return pattern.parts.flatMap((part, index) => matched(part, select(given, leaf("literal", `${index}`)), evaluate));
  if (pattern.type === "object_pattern")
    return pattern.parts.flatMap((part) => {
      const [key = part, target = part] = part.type === "pair_pattern" ? part.parts : [part.parts[0], part];
      return matched(target, select(given, leaf("name", stringOf(key) ?? key.value)), evaluate);
    });
  const variables = [...termsIn([pattern])].filter(({ type }) => type === "variable");
  return variables.map((variable) => [variable.value, make("part", [given, pattern, variable])]);
}

/** The rows of a table that is written out, or null. */
export function rowsOf(table: Value): Value[] | null {
  if (table.held === "shared") return null;
  const [, body] = table.parts;
  if (table.type === "reference_expression" && body) return rowsOf(body);
  if (table.type === "composite_literal" && body) {
    const fields = fieldsOf(table.node);
    const named = (row: Term): Term =>
      row.type === "literal_value" && fields.length === row.parts.length && row.parts[0]?.type !== "pair"
        ? make(
            row.type,
            row.parts.map((part, index) => make("pair", [leaf("name", fields[index] ?? ""), part])),
            row.text,
          )
        : row;
    return body.parts.map((row) => named(row.type === "pair" ? (row.parts[1] ?? row) : row));
  }
  const isWhole = table.parts.every(({ type }) => !/spread|splat/.test(type));
  // Rust writes a repeated item as `[item; count]`.
  return LIST.test(table.type) && isWhole && !childOf(table.node, "length") ? [...table.parts] : null;
}

/** The fields of a struct that is declared in the literal itself. */
function fieldsOf(literal: SyntaxNode | undefined): string[] {
  const isValues = ({ type }: SyntaxNode): boolean => type === "literal_value";
  return literal ? findAll(literal, ({ type }) => type === "field_identifier", isValues).map(({ text }) => text) : [];
}
