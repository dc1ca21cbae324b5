// Puts a switch round each mutant of Python, at the nearest expression, statement or block that can hold one.
// `_oms(id)` is a built-in that config/verify/python/warm/oms_switch.py adds. A process that lacks it fails loudly, so
// a line is never taken for unreached because the switch did not get there.
import { isError, parse, type SyntaxNode } from "../../syntax/parse.ts";
import { contains, findAll, partsOf, type Range } from "../../syntax/walk.ts";
import { type Branch, type Place, withSwitches } from "../switches.ts";
import type { Instrumented, MutatedFile, NumberedMutant } from "../warm.ts";

/** Any expression may stand in these places, so parentheses there cannot change how it binds. */
const LISTS = /^(argument_list|list|set|tuple|parenthesized_expression|return_statement)$/;
const SLOTS =
  /^((pair|keyword_argument|(typed_)?default_parameter)\.value|(lambda|(list|set)_comprehension|generator_expression)\.body|(if_statement|elif_clause|while_statement)\.condition|((augmented_)?assignment|for_statement)\.right)$/;
const NO_EXPRESSION = /^(keyword_argument|\w+_splat|as_pattern|(augmented_)?assignment)$/;
/** What stands in these is read as text or as a pattern, or is assigned to. */
const NOT_EVALUATED = /^(string|type|case_pattern|delete_statement|as_pattern_target)$/;
const DEFINITION = /^(function|class|decorated)_definition$/;
/** The parser takes these for names when they start a statement. */
const CLAUSE = /^\s*(else|elif|except|finally)\b/;
const STRING_COMMENT_OR_LINE = /#.*|("""|'''|"|')(?:\\[\s\S]|(?!\1)[^\\])*\1|\n(?!$)/g;

export async function instrument(files: readonly MutatedFile[]): Promise<Instrumented> {
  const result: Instrumented = { texts: new Map(), switched: [] };
  for (const file of files) {
    const places = new Map<NumberedMutant, Place | null>();
    for (const mutant of file.mutants) places.set(mutant, await placeIn(file.root, file.text, mutant));
    const { text, switched } = withSwitches(file, (mutant) => places.get(mutant) ?? null);
    if (switched.length > 0) result.texts.set(file.path, text);
    result.switched.push(...switched);
  }
  return result;
}

/** The smallest place inside `parent` that can hold the mutant. */
async function placeIn(parent: SyntaxNode, source: string, mutant: NumberedMutant): Promise<Place | null> {
  const mutated = ({ start, end }: Range): string =>
    source.slice(start, mutant.start) + mutant.text + source.slice(mutant.end, end);
  for (const node of NOT_EVALUATED.test(parent.type) ? [] : partsOf(parent)) {
    // A definition cannot be parted from its decorators.
    const lines = parent.type === "decorated_definition" ? null : linesOf(source, node);
    if (!contains(linesAround(source, node), mutant)) continue;
    const inner = await placeIn(node, source, mutant);
    if (inner) return inner;
    if (changesScope(node, source.slice(mutant.start, mutant.end), mutant.text)) continue;
    const isSlot = LISTS.test(parent.type) || SLOTS.test(`${parent.type}.${node.field}`);
    if (isSlot && contains(node, mutant) && !NO_EXPRESSION.test(node.type) && (await isExpression(mutated(node), node)))
      return { start: node.start, end: node.end, write: asExpression };
    if (!lines || !(await areStatements(mutated(lines), source.slice(lines.start, lines.end)))) continue;
    // Inside the switch, a docstring would no longer be one.
    const first = node.type === "block" ? partsOf(node)[0] : undefined;
    const docstring = first?.children[0]?.type === "string" ? `${source.slice(lines.start, first.end)}\n` : "";
    return { ...lines, write: (branches, original) => docstring + asStatements(branches, original) };
  }
  return null;
}

function linesAround(source: string, { start, end }: Range): Range {
  return { start: source.lastIndexOf("\n", start) + 1, end: source.indexOf("\n", end - 1) + 1 || source.length };
}

/** The lines of a statement or block. Null when it shares one with other code. */
function linesOf(source: string, node: SyntaxNode): Range | null {
  if (!/^block$|_(statement|definition)$/.test(node.type)) return null;
  // The block of a `match` holds its cases, which are no statements.
  if (partsOf(node)[0]?.type === "case_clause") return null;
  const { start, end } = linesAround(source, node);
  const isAlone = /^[ \t]*$/.test(source.slice(start, node.start)) && /^\s*(#|$)/.test(source.slice(node.end, end));
  return isAlone ? { start, end } : null;
}

/** `global`, `nonlocal` and `yield` act on their whole function, even from a branch that is not taken. */
function changesScope(node: SyntaxNode, before: string, after: string): boolean {
  const declares = ({ type }: SyntaxNode): boolean => /^(global|nonlocal|future_import)_statement$/.test(type);
  if (DEFINITION.test(node.type)) return false;
  if (findAll(node, declares, ({ type }) => DEFINITION.test(type)).length > 0) return true;
  const keyword = /\b(yield|global|nonlocal)\b/;
  return keyword.test(before) !== keyword.test(after);
}

/** Two items in place of one would become a tuple inside the switch's parentheses. */
async function isExpression(text: string, original: SyntaxNode): Promise<boolean> {
  const type = (await onlyStatementOf(`(${text})`))?.children[0]?.type;
  return type === "parenthesized_expression" || (type === "tuple" && original.type === "expression_list");
}

/** Whether `text` is whole statements at the depth of the original. */
async function areStatements(text: string, original: string): Promise<boolean> {
  if (!text.trim()) return true;
  if (indentOf(text) !== indentOf(original) || text.endsWith("\n") !== original.endsWith("\n")) return false;
  return !CLAUSE.test(text) && (await onlyStatementOf(`if 0:\n${indented(text, " ")}`)) !== undefined;
}

async function onlyStatementOf(text: string): Promise<SyntaxNode | undefined> {
  const root = await parse("python", text);
  const statements = root && findAll(root, isError).length === 0 ? partsOf(root) : [];
  return statements.length === 1 ? statements[0] : undefined;
}

function asExpression(branches: readonly Branch[], original: string): string {
  return `(${branches.map(({ id, text }) => `(${text}) if _oms(${id}) else `).join("")}(${original}))`;
}

function asStatements(branches: readonly Branch[], original: string): string {
  const indent = indentOf(original);
  // Python refuses a space before a tab, where that makes the depth depend on the tab's width.
  const step = /^\t/m.test(original) ? "\t" : " ";
  const body = (text: string): string => indented(text.trim() ? text : `${indent}pass`, step).replace(/\n?$/, "\n");
  const tests = branches.map(({ id, text }, index) => `${indent}${index ? "elif" : "if"} _oms(${id}):\n${body(text)}`);
  return `${tests.join("")}${indent}else:\n${body(original)}`;
}

function indentOf(lines: string): string {
  return lines.match(/^[ \t]*(?=[^\s#])/m)?.[0] ?? "";
}

/** Lines inside a string are its content, and stay as they are. */
function indented(lines: string, step: string): string {
  return step + lines.replace(STRING_COMMENT_OR_LINE, (found) => (found === "\n" ? found + step : found));
}
