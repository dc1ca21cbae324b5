import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";
import { conditionSite, dropped, replaced, valueSite } from "../mutants.ts";
import type { MutationRules, Site } from "../proof.ts";

const INERT =
  /^(import_statement|export_clause|decorator|ambient_declaration|(interface|type_alias)_declaration|type_(annotation|arguments|parameters)|\w+_signature|\w+_type)$/;
const LOGGING = /^(await )?([\w#]+\??\.)*(console\.\w+|[_#]?(log|logger|debug)(\??\.\w+)?)(\?\.)?\(/i;
const IMPORT = /^(await )?(require|import)\(["'][^"']*["']\)(\.\w+)*$/;
const DEFINITION = /^(arrow_function|(generator_)?function(_expression)?|class)$/;
const EXPORT = /^(module\.)?exports\b/;
/** Nodes that hold a value, with the field in which it stands. */
const VALUES: Record<string, string> = {
  variable_declarator: "value",
  public_field_definition: "value",
  field_definition: "value",
  required_parameter: "value",
  assignment_pattern: "right",
  object_assignment_pattern: "right",
  export_statement: "value",
  arrow_function: "body",
  pair: "value",
  switch_case: "value",
};

function isInert(node: SyntaxNode): boolean {
  const { type, text } = node;
  if (type === "call_expression") return LOGGING.test(text) || IMPORT.test(text);
  if (type !== "expression_statement") return INERT.test(type);
  const [expression] = partsOf(node);
  return expression?.type === "string" || LOGGING.test(text) || IMPORT.test(expression?.text ?? "");
}

/** The old code stays in a branch that is never taken, so that the compiler finds nothing unused. */
function valueSites(node: SyntaxNode | undefined, path: string): Site[] {
  if (!node || node.type === "statement_block" || DEFINITION.test(node.type)) return [];
  if (isInert(node) || IMPORT.test(node.text)) return [];
  if (/^(parenthesized|as|satisfies)_expression$/.test(node.type)) return valueSites(partsOf(node)[0], path);
  if (node.type === "ternary_expression")
    return ["consequence", "alternative"].flatMap((branch) => valueSites(childOf(node, branch), path));
  if (node.type === "regex") return [{ node, mutants: [replaced(node, "/(?!)/", "a pattern that matches nothing")] }];
  const other = /^(undefined|null|void 0)$/.test(node.text) ? "1" : "undefined";
  const typed = /\.[cm]?tsx?$/.test(path) ? `(${other} as any)` : other;
  return [valueSite(node, [replaced(node, ` (false ? (${node.text}) : ${typed})`, `\`${other}\``)])];
}

/** A test that only finds a name defined has noticed nothing, so naming a function or an object is not mutated. */
function isNaming(value: SyntaxNode | undefined): boolean {
  return /^(identifier|object)$/.test(value?.type ?? "") || DEFINITION.test(value?.type ?? "");
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[], path: string): Site[] {
  const [first] = partsOf(node);
  const drop = (): Site[] => [{ node, mutants: [dropped(node, `{ if (false) { ${node.text} } }`)] }];
  const isTopLevel = !ancestors.some(({ type }) => type === "statement_block" || DEFINITION.test(type));
  switch (node.type) {
    case "if_statement":
    case "while_statement":
    case "do_statement":
    case "ternary_expression":
      return conditionSite(childOf(node, "condition"), (text) => `(!(${text}))`);
    case "for_statement": {
      const condition = childOf(node, "condition");
      return condition?.text.endsWith(";") ? [] : conditionSite(condition, (text) => `!(${text})`);
    }
    case "for_in_statement": {
      const items = childOf(node, "right");
      return items ? [{ node: items, mutants: [replaced(items, ` (false ? (${items.text}) : [])`, "`[]`")] }] : [];
    }
    case "return_statement":
      return first && first.text !== "undefined" ? valueSites(first, path) : drop();
    case "expression_statement": {
      const value = first?.type === "assignment_expression" ? childOf(first, "right") : undefined;
      if (!value || !(isTopLevel || EXPORT.test(node.text))) return drop();
      return isNaming(value) ? [] : valueSites(value, path);
    }
    case "throw_statement":
    case "continue_statement":
      return drop();
    case "break_statement":
      return /^switch_/.test(ancestors.findLast(({ type }) => type !== "statement_block")?.type ?? "") ? [] : drop();
    case "array":
      return partsOf(node).flatMap((item) => (item.type === "spread_element" ? [] : valueSites(item, path)));
    default: {
      const field = VALUES[node.type];
      const value = field ? childOf(node, field) : undefined;
      const isPlaceholder = node.type === "variable_declarator" && /^(undefined|null)$/.test(value?.text ?? "");
      return isPlaceholder || (isTopLevel && node.type !== "arrow_function" && isNaming(value))
        ? []
        : valueSites(value, path);
    }
  }
}

export const mutation: MutationRules = { isInert, sitesOf, rejected: /\berror TS\d+|\bTSError\b|Transform failed/ };
