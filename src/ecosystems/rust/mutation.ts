// The mutants of Rust. Types are not known here, so most sites end in a crash, for when nothing else compiles.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, isFunction, partsOf, type Range, spanning } from "../../syntax/walk.ts";
import {
  type ConditionWriter,
  conditionSites,
  crash,
  detail,
  dropped,
  droppedItem,
  expressionSites,
  heading,
  isLogical,
  nearMiss,
  opening,
  quoted,
  replaced,
  site,
  stepSites,
} from "../mutants.ts";
import type { Mutant, MutationRules, Site } from "../proof.ts";
import { EMPTY, isInert } from "./inert.ts";

/** Their own parts are the sites. */
const COMPOUND =
  /^(block|(unsafe|async)_block|(if|match|for|while|loop|closure|return|break|continue|struct|tuple|array)_expression)$/;
/** Steps that only convert a type or an owner. The compiler refuses the code without them, or they change nothing. */
const CONVERSION =
  /^\.(clone|cloned|copied|to_(string|owned|vec|path_buf)|into\w*|as_\w+|iter(_mut)?|collect|unwrap|expect|borrow\w*|lock|chars|(with_)?context|map_err|ok|ok_or\w*|transpose|to_str|next)\b/;
const DEFAULT = "Default::default()";

const conditions: ConditionWriter = { forced: (_, value) => `${value}`, negated: ({ text }) => `!(${text})` };

/** Where nothing else tells the type, the old code stays in a branch that is never taken. */
function instead(node: SyntaxNode, value: string, isTyped: boolean): Mutant {
  return replaced(node, isTyped ? value : `if false { ${node.text} } else { ${value} }`, quoted(value));
}

/** `type` is the type of the value where the code states it, "_" where the compiler can tell it, and else empty. */
function replacements(node: SyntaxNode, type: string): Mutant[] {
  const [inner] = partsOf(childOf(node, "arguments"));
  const callee = childOf(node, "function")?.text ?? "";
  const isTyped = type !== "" && !/\bimpl\b/.test(type);
  const misses = nearMiss(node);
  if (node.text === "None") return [instead(node, `Some(${DEFAULT})`, isTyped)];
  if (callee === "Err") return [instead(node, `Ok(${DEFAULT})`, isTyped)];
  if (callee === "Ok" && inner) return inner.text === "()" ? [] : replacements(inner, isTyped ? "_" : "");
  if (callee === "Some" || type.startsWith("Option<")) return [instead(node, "None", isTyped)];
  if (type === "bool" && misses.length === 0) return [replaced(node, `!(${node.text})`)];
  if (EMPTY.test(node.text)) return [];
  const [ok, plain] = [instead(node, `Ok(${DEFAULT})`, isTyped), instead(node, DEFAULT, isTyped)];
  return [...misses, /^[\w:]*Result\b/.test(type) ? ok : plain];
}

function valueSites(holder: Range, value: SyntaxNode | undefined, type: string): Site[] {
  if (!value) return [];
  const [wrapped] = /^(Ok|Some|Err)\(/.test(value.text) ? partsOf(childOf(value, "arguments")) : [];
  const isLeftToParts =
    COMPOUND.test(value.type) || (wrapped && !value.text.startsWith("Err") && COMPOUND.test(wrapped.type));
  if (isLeftToParts || isLogical(value) || value.text === "()" || EMPTY.test(value.text) || isInert(value, []))
    return [{ about: { start: holder.start, end: wrapped?.start ?? value.start + 1 }, mutants: [], unless: value }];
  const lastResort = crash(value, `if true { panic!() } else { ${value.text} }`);
  return [site(spanning(holder, value), ...replacements(value, type), lastResort)];
}

/** The type of the value that `node` gives, when it is the function's result. */
function typeOfResult(node: SyntaxNode, ancestors: readonly SyntaxNode[]): string {
  const passesOn = /^(block|if_expression|else_clause|match_(expression|block|arm)|expression_statement)$/;
  const index =
    node.type === "return_expression"
      ? ancestors.findLastIndex(isFunction)
      : ancestors.findLastIndex(({ type }) => !passesOn.test(type));
  const owner = ancestors[index];
  if (owner?.type === "function_item") return childOf(owner, "return_type")?.text ?? "()";
  return childOf(owner, "type")?.text ?? "";
}

function effectSite(node: SyntaxNode, filler: string): Site {
  return site(
    node,
    dropped(node, "effect", filler),
    dropped(node, "effect", `if false { ${node.text} }`),
    crash(node, `{ if true { panic!() } ${node.text} }`),
  );
}

function resultSites(holder: SyntaxNode, value: SyntaxNode | undefined, ancestors: readonly SyntaxNode[]): Site[] {
  const type = typeOfResult(holder, ancestors);
  const isEffect = value && (type === "()" || /^(compound_)?assignment/.test(value.type)) && !COMPOUND.test(value.type);
  if (!isEffect || isInert(value, []) || value.text === "()") return valueSites(holder, value, type);
  return [{ ...effectSite(value, "{}"), about: spanning(holder, value) }];
}

function branchSites(node: SyntaxNode): Site[] {
  const [condition, yes, otherwise] = partsOf(node);
  const keyword = node.children[0] ?? node;
  if (!condition?.type.startsWith("let_"))
    return conditionSites(keyword, condition, { yes, no: otherwise }, conditions);
  const never = dropped(node, "condition", partsOf(otherwise)[0]?.text ?? "{}");
  return [site(spanning(node, condition), { ...never, how: `${quoted(`if ${condition.text}`)} never matches` })];
}

/** The arguments of a macro, as the runs of tokens between its commas. */
function macroArguments(tree: SyntaxNode): SyntaxNode[] {
  const runs: SyntaxNode[][] = [[]];
  for (const token of tree.children.slice(1, -1)) {
    if (token.text === ",") runs.push([]);
    else runs.at(-1)?.push(token);
  }
  return runs.flatMap(([first, ...rest]) => {
    const { start, end } = first ? spanning(first, rest.at(-1) ?? first) : tree;
    return first ? [{ ...first, end, text: tree.text.slice(start - tree.start, end - tree.start) }] : [];
  });
}

function macroSites(tree: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const owner = ancestors.findLast(({ type }) => type !== "token_tree");
  const isList =
    owner?.type === "attribute"
      ? ancestors.at(-1) === owner
      : /^(\w+::)?(vec|json)!/.test(owner?.text ?? "") && !tree.text.startsWith("(") && !tree.text.includes(";");
  if (!isList) return [];
  return macroArguments(tree).map((item) => {
    const comma = tree.text.slice(item.end - tree.start).match(/^\s*, ?/)?.[0] ?? "";
    return detail(item, { ...dropped(item, "item"), end: item.end + comma.length });
  });
}

function armSites(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const [parent, value] = [ancestors.at(-1), childOf(node, "value")];
  const [pattern] = partsOf(node);
  const guard = childOf(pattern, "condition");
  const hasWildcard = partsOf(parent).some((arm) => arm !== node && arm.children[0]?.text === "_");
  const never = { ...dropped(node, "condition"), how: `the arm ${quoted(pattern?.text ?? "")} is left out` };
  const alternatives = findAll(pattern ?? node, ({ type }) => type === "or_pattern").flatMap((choice) =>
    partsOf(choice).flatMap((item) =>
      item.type === "or_pattern" ? [] : [site(item, { ...droppedItem(item, choice, "|"), kind: "condition" })],
    ),
  );
  // Another arm's constant has the right type, where most enums have no default.
  const other = partsOf(parent)
    .map((arm) => childOf(arm, "value"))
    .find((each) => each?.type === "scoped_identifier" && each.text !== value?.text);
  const isData = value && other && !COMPOUND.test(value.type);
  const emptied = value
    ? [replaced(value, "{}"), ...replacements(value, "_")].map((each) => ({ ...each, text: `{ ${each.text} }` }))
    : [];
  return [
    ...(isData ? [site(node, replaced(value, other.text))] : []),
    ...(value && COMPOUND.test(value.type) ? heading(node, value, ...emptied) : []),
    ...(hasWildcard ? [...alternatives, detail(pattern ?? node, never)] : []),
    ...(guard ? conditionSites(guard, guard, { yes: value }, conditions) : []),
    ...(hasWildcard && value && COMPOUND.test(value.type)
      ? [site(pattern ?? node, never)]
      : isData
        ? []
        : resultSites(node, value, ancestors)),
  ];
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const parts = partsOf(node);
  const [first] = parts;
  const parent = ancestors.at(-1);
  const [value, body] = [childOf(node, "value"), childOf(node, "body")];
  switch (node.type) {
    case "if_expression":
      return branchSites(node);
    case "while_expression":
    case "for_expression": {
      if (!body) return [];
      const how = `the loop ${quoted(node.text.slice(0, body.start - node.start))} does nothing`;
      const left = replaced(body, `{ if true { break; }${body.text.slice(1)}`);
      return [site({ start: node.start, end: body.start }, { ...left, how, kind: "effect" })];
    }
    case "expression_statement":
      return !first || (COMPOUND.test(first.type) && !/^(break|continue)/.test(first.type))
        ? []
        : [effectSite(node, "")];
    case "return_expression": {
      const sites = resultSites(node, first, ancestors);
      const skipped = dropped(node, "effect", "()");
      if (!first || first.text === "Ok(())") return [site(node, skipped, crash(node, "panic!()"))];
      return sites.map((each) =>
        each.unless ? each : { ...each, mutants: [...each.mutants.slice(0, -1), skipped, ...each.mutants.slice(-1)] },
      );
    }
    case "break_expression":
    case "continue_expression":
      return parent?.type === "expression_statement"
        ? []
        : [site(node, dropped(node, "effect", "()"), crash(node, "panic!()"))];
    case "block": {
      const last = parts.at(-1);
      if (!last || /_(statement|declaration|item)$|^label$/.test(last.type) || isInert(last, [...ancestors, node]))
        return [];
      return last.type === "return_expression" ? [] : resultSites(last, last, [...ancestors, node]);
    }
    case "match_arm":
      return armSites(node, ancestors);
    case "or_pattern":
      return ancestors.some(({ type }) => type === "let_condition")
        ? parts.filter(({ type }) => type !== node.type).map((item) => site(item, droppedItem(item, node, "|")))
        : [];
    case "closure_expression":
      return valueSites(node, body, "");
    case "let_declaration":
      return valueSites(node, value, childOf(node, "type")?.text ?? "");
    case "field_initializer":
      return valueSites(node, value, "_");
    case "shorthand_field_initializer":
      return [
        site(node, replaced(node, `${node.text}: ${DEFAULT}`, quoted(DEFAULT)), crash(node, `${node.text}: panic!()`)),
      ];
    case "const_item":
    case "static_item":
    case "enum_variant": {
      const [literal] = value ? findAll(value, (each) => nearMiss(each).length > 0) : [];
      return value && literal ? [site(node, ...nearMiss(literal))] : [];
    }
    case "array_expression":
      return [
        ...opening(node),
        ...parts.map((item) =>
          site(item, ...nearMiss(item), droppedItem(item, node), ...replacements(item, "").slice(-1)),
        ),
      ];
    case "tuple_expression":
      return [...opening(node), ...parts.flatMap((item) => valueSites(item, item, ""))];
    case "arguments":
      if (CONVERSION.test(childOf(parent, "function")?.text.match(/\.\w+$/)?.[0] ?? "")) return [];
      return parts
        .filter(
          (item) =>
            !COMPOUND.test(item.type) &&
            item.type !== "reference_expression" &&
            nearMiss(item).length === 0 &&
            !isInert(item, [...ancestors, node]),
        )
        .map((item) =>
          detail(item, ...replacements(item, ""), crash(item, `if true { panic!() } else { ${item.text} }`)),
        )
        .filter(({ mutants }) => mutants.length > 1);
    case "call_expression": {
      const callee = childOf(node, "function");
      const steps = stepSites(node, callee?.type === "generic_function" ? childOf(callee, "function") : callee, parent);
      // A step that the code cannot do without does not compile, so none is bound to crash.
      return steps
        .filter(({ about }) => !CONVERSION.test(node.text.slice(about.start - node.start)))
        .map((step) => ({ ...step, mutants: step.mutants.map((each) => ({ ...each, isProbe: false })) }));
    }
    case "token_tree":
      return macroSites(node, ancestors);
    case "attribute_item":
      return [site(node, dropped(node, "item"))];
    case "struct_expression":
      return heading(node, body);
    case "function_item":
      return heading(
        node,
        body,
        ...(body
          ? replacements(body, childOf(node, "return_type")?.text ?? "()").map((each) => ({
              ...each,
              text: `{ ${each.text} }`,
            }))
          : []),
      );
    case "match_expression":
      return heading(
        node,
        body,
        ...(value ? replacements(value, "").map((each) => ({ ...each, text: `(${each.text})` })) : []),
      );
    case "else_clause":
    case "unsafe_block":
    case "async_block":
      return heading(node, first);
    case "loop_expression":
    case "impl_item":
    case "trait_item":
    case "mod_item":
      return heading(node, body);
    default:
      return expressionSites(node, ancestors);
  }
}

export const mutation: MutationRules = { isInert, sitesOf, rejected: /^error: could not compile/m };
