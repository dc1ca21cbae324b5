// The Rust that gets no mutant.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { isFunction } from "../../syntax/walk.ts";
import { isMessage, isNamedWording } from "../noise.ts";

const INERT =
  /^((use|extern_crate|field)_declaration|(type|union|function_signature|foreign_mod)_item|type_(arguments|parameters|identifier)|\w+_type|where_clause|lifetime|visibility_modifier|mutable_specifier|ordered_field_declaration_list|empty_statement|struct|enum|->)$/;
const LOGGING =
  /^(\w+::)?(e?print(ln)?|dbg|trace|debug|info|warn|error|log|(debug_)?assert\w*|unreachable|todo|unimplemented)!/;
/** Attributes that only the compiler, its lints or the documentation read. */
const SILENT_ATTRIBUTE =
  /^#!?\[(derive|allow|expect|warn|deny|forbid|doc|inline|cold|must_use|deprecated|non_exhaustive|cfg|cfg_attr|default|error|from|source|track_caller|macro_\w+|(\w+::)?(instrument|async_trait)|(rustfmt|clippy)::)/;
export const EMPTY = /^(\w+::(new|default)\(\)|\w+::with_capacity\(.*\)|vec!\[\])$/;

export function isInert(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const { type, text } = node;
  const parent = ancestors.at(-1);
  if (INERT.test(type) || isMessage(node, ancestors)) return true;
  switch (type) {
    case "macro_invocation":
    case "expression_statement":
      return LOGGING.test(text);
    case "attribute_item":
    case "inner_attribute_item":
      return SILENT_ATTRIBUTE.test(text);
    case "mod_item":
      return !childOf(node, "body");
    case "let_declaration":
      return EMPTY.test(childOf(node, "value")?.text ?? "vec![]");
    case "field_initializer":
      return isNamedWording(childOf(node, "field"), childOf(node, "value"));
    case "token_tree":
      return /^(\w+::)?(panic|bail|anyhow|eyre)!/.test(parent?.text ?? "");
    case "string_literal":
      return parent?.type === "token_tree" && isNamedWording(parent.children[parent.children.indexOf(node) - 2], node);
    default:
      if (text === "Ok(())")
        return parent?.type === "block" && !!ancestors.at(-2) && isFunction(ancestors.at(-2) ?? node);
      return node.field === "name" && parent?.type === "enum_variant" && !childOf(parent, "value");
  }
}
