// The mutants of JavaScript, TypeScript and JSX. Vue and Svelte components are parsed into the same nodes.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, isBlock, isFunction, partsOf, type Range, spanning } from "../../syntax/walk.ts";
import {
  asProbe,
  boundSites,
  type ConditionWriter,
  conditionSites,
  detail,
  dropped,
  droppedItem,
  expressionSites,
  heading,
  idle,
  isLogical,
  nearMiss,
  opening,
  quoted,
  replaced,
  site,
  stepSites,
  unwrapSites,
} from "../mutants.ts";
import type { Mutant, MutationRules, Site } from "../proof.ts";
import { parseComponent } from "./components.ts";
import { isInert, isLayout } from "./inert.ts";

/** Nodes that hold a value, with the field in which it stands. */
const VALUES: Record<string, string> = {
  variable_declarator: "value",
  public_field_definition: "value",
  field_definition: "value",
  required_parameter: "value",
  optional_parameter: "value",
  assignment_pattern: "right",
  object_assignment_pattern: "right",
  export_statement: "value",
};
const WRAPPER = /^(parenthesized|as|satisfies|non_null)_expression$/;
/** The parts of these have sites of their own. */
const COMPOUND = /^(object|array|class|ternary_expression|jsx_\w*element)$/;

const conditions: ConditionWriter = { forced: (_, value) => `${value}`, negated: ({ text }) => `!(${text})` };

interface Given {
  node: SyntaxNode;
  parent: SyntaxNode;
  ancestors: readonly SyntaxNode[];
  isTyped: boolean;
}

/** TypeScript may refuse a name that is left unused, so the second way keeps the old code in a branch that is never taken. */
function instead(node: SyntaxNode, value: string, { isTyped }: Given): Mutant[] {
  if (!isTyped) return [replaced(node, value.startsWith("{") ? `(${value})` : value, quoted(value))];
  const ways = [`(${value} as any)`, `(false ? (${node.text}) : (${value} as any))`];
  return ways.map((text) => replaced(node, text, quoted(value)));
}

function valueSites(holder: Range, value: SyntaxNode | undefined, given: Given): Site[] {
  if (!value) return [];
  if (WRAPPER.test(value.type)) return valueSites(holder, partsOf(value)[0], given);
  const about = spanning(holder, value);
  if (value.text === "[]") return [site(about, ...instead(value, "[null]", given))];
  const missing = instead(value, /^(undefined|null|void 0)$/.test(value.text) ? "1" : "undefined", given);
  const probes = missing.map((mutant) => asProbe(mutant));
  if (value.text === "{}") return [site(about, ...probes)];
  if (isFunction(value) || COMPOUND.test(value.type) || isLogical(value) || isInert(value, [given.node]))
    return heading(holder, value, ...probes);
  if (value.type === "regex") return [site(about, neverMatching(value))];
  // `undefined` stands for "no" as well as `false` does, so a comparison is only reversed.
  const [miss] = nearMiss(value);
  if (miss) return [site(about, miss, ...missing)];
  const use = given.node.type === "variable_declarator" ? useOf(given) : "whole";
  if (use === "properties") return [site(about, ...instead(value, "{}", given))];
  return [site(about, ...(use === "needed" ? probes : missing))];
}

const neverMatching = (node: SyntaxNode): Mutant =>
  replaced(node, node.text.replace(/^\/.*\//s, "/(?!)/"), "a pattern that matches nothing");

/** How a declared name is used: passed on whole, read for its properties, or in a way that any other value would crash. */
function useOf({ node, ancestors }: Given): "whole" | "properties" | "needed" {
  const pattern = childOf(node, "name");
  if (!pattern || pattern.type === "array_pattern") return "needed";
  const names = findAll(pattern, ({ type }) => /identifier/.test(type)).map(({ text }) => text.replaceAll("$", "\\$"));
  const scope = ancestors.findLast(isBlock)?.text ?? "";
  const isUsed = (before: string, after: string): boolean =>
    new RegExp(`${before}(?<![\\w$.])(${names.join("|")})(?![\\w$])${after}`).test(scope);
  if (pattern.type === "object_pattern") return isUsed("", "[.([]") ? "needed" : "properties";
  if (isUsed("", "(\\(|\\.\\w+[.(])") || isUsed("(of|new) ", "")) return "needed";
  return isUsed("", "[.[]") || isUsed("\\} = ", "") ? "properties" : "whole";
}

function statementSite({ node, parent, isTyped }: Given, kind: Mutant["kind"] = "effect"): Site {
  // In code without semicolons, this one belongs to the next line, which starts with a bracket.
  const semicolon = node.text.match(/\s+;$/)?.[0] ?? "";
  const isInList = isBlock(parent) || /^switch_/.test(parent.type);
  const ways = [isInList ? semicolon : "{}", ...(isTyped ? [`if (false) { ${node.text} }`] : [])];
  return site(node, ...ways.map((filler) => asProbe(dropped(node, kind, filler), /^super\(/.test(node.text))));
}

function isLastInFunction({ node, parent, ancestors }: Given): boolean {
  const owner = ancestors.at(-2);
  return !!owner && isFunction(owner) && partsOf(parent).at(-1) === node;
}

function statementSites(given: Given): Site[] | undefined {
  const { node, ancestors } = given;
  const [first] = partsOf(node);
  const body = childOf(node, "body");
  const keyword = node.children[0] ?? node;
  const emptied = (block: SyntaxNode | undefined): Mutant[] => (block ? [dropped(block, "effect", "{}")] : []);
  switch (node.type) {
    case "if_statement": {
      const branches = { yes: childOf(node, "consequence"), no: childOf(node, "alternative") };
      return conditionSites(keyword, childOf(node, "condition"), branches, conditions);
    }
    case "while_statement":
    case "for_statement": {
      const condition = childOf(node, "condition");
      if (!condition || condition.text.endsWith(";")) return heading(node, body);
      const header = { start: node.start, end: body?.start ?? node.end };
      return conditionSites(header, condition, { yes: body, isLoop: true }, conditions);
    }
    case "do_statement": {
      const condition = childOf(node, "condition");
      const loop = conditionSites(node.children[2] ?? node, condition, { yes: body, isLoop: true }, conditions);
      return [...heading(node, body), ...loop];
    }
    case "for_in_statement": {
      const items = childOf(node, "right");
      return items ? [site(spanning(node, items), ...instead(items, "[]", given))] : [];
    }
    case "return_statement":
      if (first && !/^(undefined|null)$/.test(first.text)) return valueSites(node, first, given);
      if (!isLastInFunction(given)) return [statementSite(given)];
      return first ? valueSites(node, first, given) : idle(node);
    case "expression_statement": {
      const isDefinition =
        first?.type === "assignment_expression" && /^(module\.)?exports\b|\.prototype\./.test(node.text);
      return isDefinition ? valueSites(node, childOf(first, "right"), given) : [statementSite(given)];
    }
    case "break_statement": {
      const clause = ancestors.findLast(({ type }) => type !== "statement_block");
      const isLastCase = clause === partsOf(ancestors.findLast(({ type }) => type === "switch_body")).at(-1);
      return isLastCase ? idle(node) : [statementSite(given)];
    }
    case "throw_statement":
    case "continue_statement":
    case "import_statement":
      return [statementSite(given)];
    case "switch_statement": {
      const [value] = partsOf(childOf(node, "value"));
      return heading(node, body, ...(value ? instead(value, "NaN", given) : []));
    }
    case "switch_case": {
      const value = childOf(node, "value");
      const never = value ? instead(value, "NaN", given) : [];
      const how = `${quoted(`case ${value?.text}`)} never matches`;
      return [
        site(spanning(node, value ?? node), ...never.map((each): Mutant => ({ ...each, how, kind: "condition" }))),
      ];
    }
    case "switch_default":
      return heading(node, spanning(first ?? node, node), dropped(node, "condition"));
    case "catch_clause": {
      const rethrown = {
        ...dropped(node, "failure", "catch (error) { throw error; }"),
        how: "this `catch` handles nothing",
      };
      const isRethrown = partsOf(body).at(-1)?.text.replace(";", "") === `throw ${childOf(node, "parameter")?.text}`;
      return isRethrown ? heading(node, body) : [site({ start: node.start, end: body?.start ?? node.end }, rethrown)];
    }
    case "else_clause":
    case "finally_clause":
      return heading(node, first, ...emptied(first));
    case "try_statement":
      return idle(keyword);
    case "labeled_statement":
    case "class_static_block":
    case "internal_module":
    case "enum_declaration":
    case "class":
    case "class_declaration":
    case "abstract_class_declaration":
      return heading(node, body);
    default:
      if (!isFunction(node) || !body) return undefined;
      if (body.type === "statement_block") return heading(node, body, ...emptied(body));
      return valueSites(node, body, given);
  }
}

function elementSites(item: SyntaxNode, given: Given): Site[] {
  const drop = droppedItem(item, given.node);
  const value = childOf(item, "value");
  if (item.type === "method_definition") return [];
  if (value && isFunction(value)) return heading(item, value, drop);
  // Leaving out `false`, `0` or `""` often changes nothing.
  const miss = value ? nearMiss(value) : [];
  return [site(item, ...miss.map((each): Mutant => ({ ...each, kind: "item" })), drop)];
}

function argumentSites(item: SyntaxNode, given: Given): Site[] {
  if (isFunction(item) || nearMiss(item).length > 0 || (COMPOUND.test(item.type) && partsOf(item).length > 0))
    return [];
  if (item.type === "regex") return [site(item, neverMatching(item))];
  const isLast = partsOf(given.node).at(-1) === item || item.type === "spread_element";
  const blank = instead(item, /^(undefined|null)$/.test(item.text) ? "1" : "undefined", given);
  const canDrop = isLast && item.text !== "undefined";
  return [
    detail(item, ...(canDrop ? [droppedItem(item, given.node)] : []), ...(item.type === "spread_element" ? [] : blank)),
  ];
}

/** A member whose value only repeats its name matters for being there. */
function memberSites(member: SyntaxNode, list: SyntaxNode): Site[] {
  const value = childOf(member, "value");
  const plain = (text = ""): string => text.replace(/[\W_]/g, "").toLowerCase();
  const hasOwnValue = value && plain(value.text) !== plain(childOf(member, "name")?.text);
  const misses = value ? nearMiss(value) : [];
  return [site(member, ...(hasOwnValue ? misses : []), droppedItem(member, list), ...(hasOwnValue ? [] : misses))];
}

function markupSites({ node, parent, isTyped }: Given): Site[] {
  if (node.field === "attribute") return [site(node, dropped(node, "markup"))];
  if (parent.type === "jsx_attribute") return [];
  const tag = childOf(node, "open_tag") ?? node;
  const isBranch = tag.children.some(({ field, text }) => field === "attribute" && /^v-(if|else)/.test(text));
  const isChild = /^(jsx_element|component)$/.test(parent.type);
  // Vue refuses a `v-else` whose `v-if` is gone.
  if (isBranch || tag.text === "<template>" || (tag !== node && isLayout(node))) return idle(tag);
  const mutants = [dropped(node, "markup", isChild ? "" : "null")];
  if (isTyped) mutants.push(dropped(node, "markup", isChild && tag !== node ? `{false && ${node.text}}` : "<></>"));
  return [site(tag, ...(isChild && node.type === "jsx_expression" ? mutants.slice(0, 1) : mutants))];
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[], path: string): Site[] {
  const parent = ancestors.at(-1);
  if (!parent) return [];
  const given = { node, parent, ancestors, isTyped: /\.[cm]?tsx?$/.test(path) };
  const parts = partsOf(node);
  const field = VALUES[node.type];
  if (field) return valueSites(node, childOf(node, field), given);
  switch (node.type) {
    case "object":
    case "array":
      return [
        ...opening(node, replaced(node, node.type === "array" ? "[]" : "{}")),
        ...parts.filter((item) => !isInert(item, [...ancestors, node])).flatMap((item) => elementSites(item, given)),
      ];
    case "arguments":
      return parts.filter((item) => !isInert(item, [...ancestors, node])).flatMap((item) => argumentSites(item, given));
    case "enum_body":
      return parts.flatMap((member) => memberSites(member, node));
    case "call_expression": {
      const isStatement = parent.type === "expression_statement";
      const unwrapped = isStatement ? [] : unwrapSites(node, childOf(node, "arguments"));
      return [
        ...stepSites(node, childOf(node, "function"), parent),
        ...unwrapped,
        ...boundSites(node, childOf(node, "arguments")),
      ];
    }
    case "ternary_expression": {
      const [condition, yes, no] = parts;
      return [
        ...conditionSites(condition ?? node, condition, { yes, no }, conditions),
        ...parts.slice(1).flatMap((branch) => valueSites(branch, branch, given)),
      ];
    }
    case "decorator":
      return [site(node, dropped(node, "effect"))];
    case "template_substitution":
      return [detail(node, dropped(node, "value"))];
    case "jsx_element":
    case "jsx_self_closing_element":
    case "jsx_attribute":
    case "jsx_expression":
      return markupSites(given);
    case "markup_condition":
      return conditionSites(node, parts[0], {}, conditions).slice(0, 2);
    case "markup_value":
      return valueSites(node, parts[0], given);
    case "markup_loop":
      return parts[0] ? [site(node, replaced(parts[0], "[]"))] : [];
    default:
      return statementSites(given) ?? expressionSites(node, ancestors);
  }
}

export const mutation: MutationRules = {
  isInert,
  sitesOf,
  parseMixed: parseComponent,
  rejected: /\berror TS\d+|\bTSError\b|Transform failed/,
  masksErrors: (path) => /\.[cm]?tsx?$/.test(path),
};
