import type { Dialect } from "../../syntax/outline/code.ts";
import { leaf, type Outline, sequence } from "../../syntax/outline/outline.ts";

/** Attributes that do not change what a test does. */
const REMARK = /^#!?\[\s*(allow|expect|warn|doc|rustfmt)\b/;
/** Attributes that are each one row of a table. */
const CASE = /^#\[\s*(case|test_case)\b/;

export const dialect: Dialect = (node, outline) => {
  const { children } = outline;
  switch (node.type) {
    case "expression_statement":
      // A block's last expression gains a semicolon when a statement follows it.
      return children.length === 1 ? (children[0] ?? null) : outline;
    case "attribute_item":
      return REMARK.test(node.text) ? null : { ...outline, affects: CASE.test(node.text) ? undefined : "all" };
    case "inner_attribute_item":
      return REMARK.test(node.text) ? null : { ...outline, affects: /\bcfg/.test(node.text) ? "all" : undefined };
    case "string_literal":
      return leaf(node.text.replace(/\\(?:\n\s*|(.))/g, (whole, escaped) => (escaped ? whole : "")));
    case "array_expression":
      return { ...outline, isOpen: !children.some(({ field }) => field === "length") };
    case "token_tree":
      return macroInput(children);
    default:
      return outline.isOpen ? { ...outline, children: withAttributes(children) } : outline;
  }
};

/** The grammar makes an attribute a sibling of its item, where adding `#[ignore]` would pass for a new statement. */
function withAttributes(siblings: Outline[]): Outline[] {
  const items: Outline[] = [];
  let attributes: Outline[] = [];
  for (const sibling of siblings) {
    if (sibling.label === "attribute_item") attributes.push(sibling);
    else {
      const own = sequence("attributes", attributes);
      items.push({ label: "item", children: [own, sibling], affects: sibling.affects });
      attributes = [];
    }
  }
  return [...items, ...attributes];
}

/** A macro's input is only tokens. Round brackets hold arguments, and the others hold lists or statements. */
function macroInput(tokens: Outline[]): Outline {
  const bracket = tokens[0]?.label ?? "";
  const items: Outline[] = [];
  let item: Outline[] = [];
  const endItem = (): void => {
    if (item.length > 0) items.push({ label: "tokens", children: item });
    item = [];
  };
  for (const token of tokens.slice(1, -1)) {
    if (token.label !== ", ,") item.push(token);
    if (token.label === ", ," || (bracket === "{ {" && ["; ;", bracket].includes(token.label))) endItem();
  }
  endItem();
  return { ...sequence(bracket, items), isOpen: bracket !== "( (" };
}
