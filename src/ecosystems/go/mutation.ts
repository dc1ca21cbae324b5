// The mutants of Go. Where a plain one would leave a name unused, the old code stays in a branch that is never taken.
import { sha256 } from "../../platform/digest.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { isFunction, partsOf, spanning } from "../../syntax/walk.ts";
import {
  boundSites,
  type ConditionWriter,
  conditionSites,
  crash,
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
} from "../mutants.ts";
import type { Mutant, MutationRules, Site } from "../proof.ts";
import { isInert } from "./inert.ts";
import { canRemove } from "./names.ts";

const DROPPED = /^(expression|assignment|inc|dec|send|defer|go|break|continue|goto|fallthrough)_statement$/;
const ZEROS: [RegExp, string][] = [
  [/^(u?int\d*|float\d+|byte|rune|time\.Duration)$/, "0"],
  [/^string$/, '""'],
  [/^bool$/, "false"],
  [/^(error$|any$|\*|\[\]|map\[|func\b|chan\b|interface\b)/, "nil"],
];

interface Given {
  node: SyntaxNode;
  ancestors: readonly SyntaxNode[];
  path: string;
}

/** Go cannot name the type of an expression, so a generic function finds its zero value. */
function zeroed(node: SyntaxNode, { path }: Given): Mutant {
  const name = `zeroed${sha256(path).slice(0, 6)}`;
  const helper = `func ${name}[T any](T) (zero T) { return }`;
  return { ...replaced(node, `${name}(${node.text})`, "the zero value"), helper };
}

const zeroOf = (type: string): string => ZEROS.find(([pattern]) => pattern.test(type))?.[1] ?? `*new(${type})`;

/** The zero values of `types`, in place of a value or of a call that gives several. */
function zeros(node: SyntaxNode, types: readonly string[], { ancestors }: Given): Mutant {
  const values = types.map(zeroOf).join(", ");
  const kept = `func() (${types.join(", ")}) { if false { return ${node.text} }; return ${values} }()`;
  return replaced(
    node,
    canRemove(node, ancestors) ? values : kept,
    values.includes("*new") ? "the zero value" : quoted(values),
  );
}

function valueMutants(value: SyntaxNode, given: Given): Mutant[] {
  if (value.text === "nil") return [];
  const isConstant = given.ancestors.some(({ type }) => type === "const_declaration");
  const [digits] = value.type === "unary_expression" ? partsOf(value) : [];
  const misses = [...nearMiss(value), ...(digits ? nearMiss(digits) : [])];
  return [...misses, isConstant ? replaced(value, `${value.text} + 1`) : zeroed(value, given)];
}

/** One type for each value that a function returns. */
function resultTypes(owner: SyntaxNode | undefined): string[] {
  const result = childOf(owner, "result");
  if (result?.type !== "parameter_list") return result ? [result.text] : [];
  return partsOf(result).flatMap((parameter) => {
    const names = parameter.children.filter(({ field }) => field === "name");
    return Array(Math.max(1, names.length)).fill(childOf(parameter, "type")?.text);
  });
}

/** An error that is returned matters more than the values beside it. */
function returnSites(list: SyntaxNode, given: Given): Site[] {
  const { node, ancestors } = given;
  const [values, types] = [partsOf(list), resultTypes(ancestors.findLast(isFunction))];
  if (values.length !== types.length) return [site(node, zeros(list, types, given))];
  const isSet = (index: number): boolean =>
    ![zeroOf(types[index] ?? ""), `${types[index]}{}`].includes(values[index]?.text ?? "");
  const error = types.lastIndexOf("error");
  const firstSet = values.findIndex((_, index) => isSet(index));
  const index =
    error >= 0 && (isSet(error) ? values[error]?.text !== "err" || firstSet === error : firstSet < 0)
      ? error
      : firstSet < 0
        ? Math.max(0, types.indexOf("bool"))
        : firstSet;
  const [value, type] = [values[index], types[index]];
  if (!value || !type) return [];
  if (value.text === "nil" && type === "error") return [site(node, replaced(value, "struct{ error }{}", "an error"))];
  if (isLogical(value) || value.type === "func_literal") return heading(node, value);
  if (type === "bool" && nearMiss(value).length === 0) return [site(node, replaced(value, `!(${value.text})`))];
  if (isSet(index)) return [site(node, ...nearMiss(value), zeros(value, [type], given))];
  const filled = type.startsWith("*") ? `new(${type.slice(1)})` : type.startsWith("[]") ? `make(${type}, 1)` : "";
  return [
    site(
      node,
      ...nearMiss(value),
      filled ? replaced(value, filled) : crash(node, `if true { panic(0) }; ${node.text}`),
    ),
  ];
}

function declarationSites(given: Given): Site[] {
  const { node, ancestors } = given;
  const [names, values] = [partsOf(childOf(node, "left")), partsOf(childOf(node, "right"))];
  const [value] = values;
  const result = names.find(({ text }) => !/^(_|\w*[eE]rr)$/.test(text));
  const isStatement = ancestors.at(-1)?.type === "statement_list";
  const lastResort = isStatement ? [crash(node, `if true { panic(0) }; ${node.text}`)] : [];
  if (!value) return [];
  if (value.type === "func_literal") return heading(node, value);
  if (!result && values.length === 1) {
    // Only the error is kept, so the call is made for its effect.
    const [blanks, types] = [
      names.map(() => "_").join(", "),
      names.map(({ text }) => (text === "_" ? "int" : "error")),
    ];
    const skipped = `func() (${types.join(", ")}) { if false { ${blanks} = ${value.text} }; return ${types.map(zeroOf).join(", ")} }()`;
    const plain = types.map((type) => (type === "int" ? "0" : "error(nil)")).join(", ");
    return [site(node, dropped(value, "effect", canRemove(value, ancestors) ? plain : skipped), ...lastResort)];
  }
  if (names.length === values.length) return [site(node, ...valueMutants(value, given), ...lastResort)];
  if (!result || !isStatement) return [];
  const reset = zeroed(result, given);
  return [
    site(
      node,
      { ...reset, ...spanning(node, node), text: `${node.text}; ${result.text} = ${reset.text}` },
      ...lastResort,
    ),
  ];
}

/** Go writes the dot at the end of a line, so a step belongs to the line of its name. */
function chainSites({ node, ancestors }: Given): Site[] {
  const callee = childOf(node, "function");
  const [receiver, name] = partsOf(callee);
  if (receiver?.type !== "call_expression" || !name || !canRemove(childOf(node, "arguments") ?? node, ancestors))
    return [];
  return stepSites(node, callee, ancestors.at(-1)).map((step) => ({ ...step, about: spanning(name, node) }));
}

function caseSites(given: Given): Site[] {
  const { node, ancestors } = given;
  const list = childOf(node, "value") ?? node;
  const values = node.type === "expression_case" ? partsOf(list) : [];
  const body = partsOf(node).find(({ type }) => type === "statement_list");
  const label = { start: node.start, end: node.children.find(({ type }) => type === ":")?.end ?? node.end };
  if (values.length > 1)
    return values.map((value, index) =>
      site(
        index === 0 ? spanning(node, value) : value,
        ...(canRemove(value, ancestors)
          ? [{ ...droppedItem(value, list), kind: "condition" as const }]
          : valueMutants(value, given)),
      ),
    );
  const isRemovable =
    node.type !== "default_case" && canRemove(node, ancestors) && !ancestors.at(-1)?.text.includes("fallthrough");
  if (isRemovable) return [site(label, dropped(node, "condition", "\n"))];
  return [{ about: label, mutants: values.flatMap((value) => valueMutants(value, given)), unless: body ?? node }];
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[], path: string): Site[] {
  const given = { node, ancestors, path };
  const parts = partsOf(node);
  const [first] = parts;
  const parent = ancestors.at(-1);
  const body = childOf(node, "body");
  const conditions: ConditionWriter = {
    forced: (condition, value) =>
      canRemove(condition, ancestors) ? `${value}` : `${value} ${value ? "||" : "&&"} (${condition.text})`,
    negated: ({ text }) => `!(${text})`,
  };
  if (parent?.type === "statement_list" && (DROPPED.test(node.type) || node.text === "return")) {
    const isEnd = partsOf(parent).at(-1) === node;
    const owner = ancestors.findLast(isFunction);
    if (node.text === "return" && isEnd && ancestors.at(-3) === owner) return idle(node);
    const types = isEnd && node.text.startsWith("panic(") ? resultTypes(owner) : [];
    const filler = canRemove(node, ancestors) ? [] : [`if false { ${node.text} }`];
    if (types.length > 0) filler.push(`return ${types.map(zeroOf).join(", ")}`);
    return [site(node, dropped(node, "effect", filler.join("; ")), crash(node, `if true { panic(0) }; ${node.text}`))];
  }
  switch (node.type) {
    case "if_statement": {
      const [yes, no] = [childOf(node, "consequence"), childOf(node, "alternative")];
      const otherwise = node.children.find(({ type }) => type === "else");
      return [
        ...conditionSites(node.children[0] ?? node, childOf(node, "condition"), { yes, no }, conditions),
        ...(otherwise ? heading(otherwise, no) : []),
      ];
    }
    case "for_statement": {
      if (!body || first === body) return heading(node, body);
      const how = `the loop ${quoted(node.text.slice(0, body.start - node.start))} does nothing`;
      return [
        site(
          { start: node.start, end: body.start },
          { ...replaced(body, `{ break;${body.text.slice(1)}`), how, kind: "effect" },
        ),
      ];
    }
    case "return_statement":
      return first ? returnSites(first, given) : [];
    case "short_var_declaration":
      return parent?.type === "for_clause" ? [] : declarationSites(given);
    case "var_spec":
    case "const_spec":
      return partsOf(childOf(node, "value")).flatMap((value) =>
        value.type === "func_literal"
          ? heading(node, value)
          : [site(spanning(node, value), ...valueMutants(value, given))],
      );
    case "literal_value":
      return [
        ...opening(node),
        ...parts.flatMap((item) => {
          const [value = item] = partsOf(childOf(item, "value") ?? item);
          if (isInert(item, [])) return [];
          const drop =
            canRemove(item, ancestors) && !/^(nil|\w+\{\})$/.test(value.text) ? [droppedItem(item, node)] : [];
          const misses = item.type === "keyed_element" ? nearMiss(value) : [];
          const others = value.type === "literal_value" ? [] : valueMutants(value, given);
          const mutants = [...misses, ...drop, ...others.slice(misses.length)].map(
            (each): Mutant => ({ ...each, kind: "item" }),
          );
          return mutants.length > 0 ? [site(item, ...mutants)] : idle(item);
        }),
      ];
    case "argument_list":
      return parts
        .filter(
          (item) =>
            !/^(func_literal|variadic_argument|composite_literal)$|_type$/.test(item.type) &&
            !/^(ctx|nil)$/.test(item.text) &&
            nearMiss(item).length === 0 &&
            !isInert(item, [...ancestors, node]),
        )
        .map((item) => detail(item, zeroed(item, given)));
    case "call_expression": {
      const list = childOf(node, "arguments");
      return [...chainSites(given), ...(list && canRemove(list, ancestors) ? boundSites(node, list) : [])];
    }
    case "slice_expression": {
      const bounds = parts.slice(1);
      return first && bounds.length > 0 && bounds.every((bound) => canRemove(bound, ancestors))
        ? [site(node, replaced(node, `${first.text}[:]`))]
        : [];
    }
    case "field_declaration": {
      const tag = childOf(node, "tag");
      return tag ? [site(node, dropped(tag, "item"))] : [];
    }
    case "expression_case":
    case "type_case":
    case "communication_case":
    case "default_case":
      return caseSites(given);
    case "expression_switch_statement":
    case "type_switch_statement":
    case "select_statement": {
      const brace = node.children.find(({ type }) => type === "{");
      const value = node.type === "expression_switch_statement" ? childOf(node, "value") : undefined;
      return heading(node, brace && spanning(brace, node), ...(value ? [zeroed(value, given)] : []));
    }
    case "labeled_statement":
      return heading(node, parts[1]);
    default: {
      if (isFunction(node) && body) {
        const early = `{ if true { return ${resultTypes(node).map(zeroOf).join(", ")} };${body.text.slice(1)}`;
        return heading(node, body, dropped(body, "effect", early));
      }
      const sites = expressionSites(node, ancestors);
      if (!isLogical(node) && sites.every(({ mutants }) => mutants[0]?.text !== "")) return sites;
      // One side of an operation is left out by making it neutral, where it holds the last use of a name.
      return sites.flatMap((each) => {
        const [mutant] = each.mutants;
        const operand = parts.find(({ start }) => start === each.about.start);
        if (!mutant || !operand || canRemove(operand, ancestors)) return [each];
        if (!isLogical(node)) return [{ ...each, mutants: [zeroed(operand, given)] }];
        const text = `(${conditions.forced(operand, childOf(node, "operator")?.text === "&&")})`;
        return [{ ...each, mutants: [{ ...mutant, ...spanning(operand, operand), text }] }];
      });
    }
  }
}

export const mutation: MutationRules = { isInert, sitesOf, rejected: /\[(build|setup) failed\]/ };
