import { type Dialect, stringLeaf } from "../../syntax/outline/code.ts";
import { leaf, type Outline, sequence } from "../../syntax/outline/outline.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";

export const dialect: Dialect = (node, outline, parent) => {
  const { children } = outline;
  switch (node.type) {
    case "string_start":
      return leaf(node.text.toLowerCase().replace(/[u"']/g, ""));
    case "string_content":
      return /^\w?r/i.test(parent?.text ?? "") ? leaf(node.text) : stringLeaf(node.text);
    case "string_end":
    case "pass_statement":
      return null;
    case "integer":
    case "float":
      return leaf(node.text.toLowerCase().replaceAll("_", ""));
    case "expression_statement":
      return isDocstring(node) ? null : outline;
    case "expression_list":
      return sequence("tuple", children);
    case "pattern_list":
      return { ...outline, label: "tuple_pattern" };
    case "argument_list":
      return parent?.type === "class_definition" && children.length === 0 ? null : outline;
    case "comparison_operator":
      // One more item makes `x in [1, 2]` easier to satisfy.
      return node.children.some(({ type }) => type === "in") ? { ...outline, children: children.map(closed) } : outline;
    case "pair":
      return { ...outline, name: childOf(node, "key")?.text.replaceAll("'", '"') };
    case "function_definition":
    case "class_definition": {
      // Other names are defined twice on purpose: overloads, setters, and helpers within one test.
      const name = childOf(node, "name")?.text;
      return { ...outline, name: name && /^test/i.test(name) ? name : undefined };
    }
    case "decorated_definition":
      return { ...outline, name: children.at(-1)?.name };
    default:
      return outline;
  }
};

function closed(outline: Outline): Outline {
  return { ...outline, isOpen: false };
}

/** It counts as a comment, unless it holds a doctest. */
function isDocstring({ children, text }: SyntaxNode): boolean {
  return children.length === 1 && children[0]?.type === "string" && /^[ru]?["']/i.test(text) && !text.includes(">>>");
}
