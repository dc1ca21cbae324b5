import { type Dialect, stringLeaf } from "../../syntax/outline/code.ts";
import { leaf, type Outline, sequence } from "../../syntax/outline/outline.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";

/** Options with which a runner leaves tests out, or expects them to fail. */
const SWITCHES = /^string (skip|todo|only|fails)$/;
const BRANCHES = /^(if_statement|else_clause|for_statement|for_in_statement|while_statement)$/;

/** JavaScript, TypeScript and JSX. */
export const dialect: Dialect = (node, outline, parent) => {
  const { type, text } = node;
  const { children } = outline;
  const [first] = children;
  if (BRANCHES.test(type)) return { ...outline, children: children.map(withBraces) };
  switch (type) {
    case "string":
      return stringLeaf(text.slice(1, -1));
    case "template_string":
      if (node.field !== "arguments")
        return node.children.some((child) => child.type === "template_substitution")
          ? outline
          : stringLeaf(text.slice(1, -1));
      return /\.(each|for)$/.test(childOf(parent, "function")?.text ?? "") ? rowsOf(text) : outline;
    case "property_identifier":
      return node.field === "key" || node.field === "name" ? stringLeaf(text) : outline;
    case "number":
      return leaf(`number ${Number(text.replaceAll("_", "")) || text.toLowerCase()}`);
    case "jsx_text":
      return text.trim() ? leaf(text.trim().replace(/\s+/g, " ")) : null;
    case "array":
      // A hole is an item too.
      if (node.children.some(({ type }, at) => type === "," && /^[,[]$/.test(node.children[at - 1]?.type ?? "")))
        return leaf(text.replace(/\s+/g, ""));
      return outline;
    case "pair":
      return { ...outline, name: first?.label, affects: SWITCHES.test(first?.label ?? "") ? "all" : undefined };
    case "function_declaration":
      return { ...outline, name: childOf(node, "name")?.text };
    case "expression_statement":
      return { ...outline, name: snapshotName(node) };
    case "lexical_declaration":
    case "variable_declaration":
      return node.children.every((child) => child.type !== "variable_declarator" || isRequire(childOf(child, "value")))
        ? null
        : outline;
    case "arrow_function":
      return { ...outline, children: children.map(withoutParentheses) };
    case "arguments":
      return parent?.type === "new_expression" && !first ? null : outline;
    case "union_type":
    case "intersection_type":
      // Formatters put an operator before the first member of a long type.
      return children.length === 2 ? (children[1] ?? null) : outline;
    default:
      return outline;
  }
};

function withBraces(child: Outline): Outline {
  const isBare = child.label.endsWith("_statement") && child.field !== "initializer" && child.field !== "condition";
  return isBare ? { ...sequence("statement_block", [child]), field: child.field ?? null } : child;
}

/** `(x) => …` is `x => …`. */
function withoutParentheses(child: Outline): Outline {
  let inner = child;
  while (child.field === "parameters" && inner.children.length === 1) inner = inner.children[0] ?? inner;
  return inner !== child && inner.label.startsWith("identifier ") ? { ...inner, field: "parameter" } : child;
}

/** The table of a tagged `test.each`. */
function rowsOf(template: string): Outline {
  const rows = template.slice(1, -1).trim().split("\n");
  return sequence(
    "rows",
    rows.map((row) => leaf(row.replace(/\s+/g, " ").trim())),
  );
}

function snapshotName(statement: SyntaxNode): string | undefined {
  const target = childOf(statement.children[0], "left")?.text;
  return target?.startsWith("exports[") ? target : undefined;
}

function isRequire(node: SyntaxNode | undefined): boolean {
  if (node?.type === "member_expression") return isRequire(childOf(node, "object"));
  return childOf(node, "function")?.text === "require";
}
