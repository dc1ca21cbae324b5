// Puts a switch round each mutant of JavaScript, TypeScript or JSX, at the nearest expression, statement or block that can hold one.
// Stryker's instrumenter is not used: it switches only its own mutants, and prints the file anew through Babel. This one
// takes any replacement of text, so the mutant that runs is exactly the patch that is reported.
import { childOf, isError, parse, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, partsOf } from "../../syntax/walk.ts";
import { type Branch, nodesAround, type Place, withSwitches } from "../switches.ts";
import type { Instrumented, MutatedFile, NumberedMutant } from "../warm.ts";

/**
 * Where any expression may stand with no parentheses, so that a mutant binds there as it does in the file.
 * For each parent, the fields that hold such an expression, or null for all its parts.
 */
const SLOTS: Record<string, string[] | null> = {
  arguments: null,
  array: null,
  spread_element: null,
  template_substitution: null,
  jsx_expression: null,
  computed_property_name: null,
  return_statement: null,
  throw_statement: null,
  variable_declarator: ["value"],
  public_field_definition: ["value"],
  field_definition: ["value"],
  required_parameter: ["value"],
  optional_parameter: ["value"],
  export_statement: ["value"],
  pair: ["value"],
  switch_case: ["value"],
  arrow_function: ["body"],
  subscript_expression: ["index"],
  ternary_expression: ["consequence", "alternative"],
  for_statement: ["condition", "increment"],
  for_in_statement: ["right"],
  assignment_expression: ["right"],
  augmented_assignment_expression: ["right"],
  assignment_pattern: ["right"],
  object_assignment_pattern: ["right"],
};
const NO_EXPRESSION = /^(spread_element|;)$|_(statement|block)$/;
/** Such a value takes its name from where it stands, and would lose it inside a switch. */
const DEFINITION = /^(arrow_function|(generator_)?function(_expression)?|class)$/;
/** Calls that a bundler or a compiler reads as they are written. */
const MACRO =
  /^(import|require|import\.meta\.\w+|define(Props|Emits|Model|Options|Slots|Expose)|withDefaults|\$(state|derived|props|bindable)(\.\w+)?)$/;

const isOn = (id: number): string => `globalThis.__oms?.(${id})`;
const isMacro = (node: SyntaxNode): boolean =>
  node.type === "call_expression" && MACRO.test(childOf(node, "function")?.text ?? "");

function asExpression(branches: readonly Branch[], original: string): string {
  return ` (${branches.map(({ id, text }) => `${isOn(id)} ? (${text}) : `).join("")}(${original}))`;
}

function asStatement(branches: readonly Branch[], original: string): string {
  return `{${branches.map(({ id, text }) => `if (${isOn(id)}) {${text}\n} else `).join("")}{${original}\n}}`;
}

export async function instrument(files: readonly MutatedFile[]): Promise<Instrumented> {
  const result: Instrumented = { texts: new Map(), switched: [] };
  for (const file of files) {
    const places = new Map<NumberedMutant, Place | null>();
    for (const mutant of file.mutants) places.set(mutant, await placeOf(file, mutant));
    const { text, switched } = withSwitches(file, (mutant) => places.get(mutant) ?? null);
    if (switched.length === 0) continue;
    const isScript = /\.[cm]?[jt]sx?$/.test(file.path);
    result.texts.set(file.path, isScript ? text.replace(/^\uFEFF?(#!.*\r?\n)?/, "$&// @ts-nocheck\n") : text);
    result.switched.push(...switched);
  }
  return result;
}

async function placeOf({ path, text, root }: MutatedFile, mutant: NumberedMutant): Promise<Place | null> {
  const grammar = /\.tsx$/.test(path) ? "tsx" : /\.[cm]?jsx?$/.test(path) ? "javascript" : "typescript";
  const nodes = nodesAround(root, mutant);
  const macro = nodes.findIndex(isMacro);
  for (let depth = nodes.length - 1; depth > 0; depth--) {
    const [node, parent] = [nodes[depth], nodes[depth - 1]];
    if (!node || !parent || isPinned(node)) continue;
    const isInMacro = macro >= 0 && depth >= macro && /^(import|require|define|with)/.test(nodes[macro]?.text ?? "");
    if (isInMacro || isMacro(node)) continue;
    const { start, end } = node;
    const mutated = text.slice(start, mutant.start) + mutant.text + text.slice(mutant.end, end);
    if (isSlot(node, parent, nodes[depth - 2]) && (await isExpression(grammar, mutated)))
      return { start, end, write: asExpression };
    if (isStatement(node, parent) && (await parsed(grammar, `{${mutated}\n}`)))
      return { start, end, write: asStatement, rank: 1 };
  }
  return null;
}

function isSlot(node: SyntaxNode, parent: SyntaxNode, grandparent: SyntaxNode | undefined): boolean {
  if (NO_EXPRESSION.test(node.type) || !partsOf(parent).includes(node)) return false;
  if (DEFINITION.test(node.type) && parent.type !== "arguments") return false;
  // Other parentheses may hold what is called or assigned to, which a switch would turn into a mere value.
  if (parent.type === "parenthesized_expression")
    return /_statement$|^(arrow_function|variable_declarator|binary_expression|ternary_expression)$/.test(
      grandparent?.type ?? "",
    );
  const fields = SLOTS[parent.type];
  return fields === null || (fields?.includes(node.field ?? "") ?? false);
}

/** A declaration is no such statement, since a block would hide its name. */
function isStatement({ type, field }: SyntaxNode, parent: SyntaxNode): boolean {
  if (/^(labeled_statement|internal_module|module)$/.test(parent.type)) return false;
  if (parent.type === "for_statement" && field !== "body") return false;
  return type === "statement_block" || (type.endsWith("_statement") && !/^(import|export)_/.test(type));
}

/** TypeScript wants `super()` at the top level of a constructor. */
function isPinned(node: SyntaxNode): boolean {
  const statements = node.type === "statement_block" ? node.children : [node];
  return statements.some(({ type, text }) => type === "expression_statement" && /^super\s*\(/.test(text));
}

async function isExpression(grammar: string, text: string): Promise<boolean> {
  const [statement, ...others] = partsOf((await parsed(grammar, `[${text}]`)) ?? undefined);
  const [list] = partsOf(statement);
  const [item] = partsOf(list);
  return others.length === 0 && list?.type === "array" && list.children.length === 3 && item?.type !== "spread_element";
}

async function parsed(grammar: string, text: string): Promise<SyntaxNode | null> {
  const root = await parse(grammar, text);
  return root && findAll(root, isError).length === 0 ? root : null;
}
