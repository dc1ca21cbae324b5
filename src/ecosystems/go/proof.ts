import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";
import { conditionSite, dropped, innerMiss, probe, replaced, valueSite } from "../mutants.ts";
import type { Mutant, NarrowRequest, ProofRules, Site, TestCase } from "../proof.ts";
import { warm } from "./warm.ts";

const INERT = /^(package_clause|(import|type)_declaration|parameter_list)$/;
const LOGGING = /^(fmt\.Print\w*|(\w+\.)*(s?log|logger|klog|logrus)(\(\))?\.(?!Fatal|Panic)\w+)\(/i;
const DROPPED = /^(expression|assignment|inc|dec|send|defer|go|break|continue)_statement$/;

function isInert({ type, text }: SyntaxNode): boolean {
  return INERT.test(type) || (type === "expression_statement" && LOGGING.test(text));
}

/** One type for each value that the innermost function returns. */
function resultTypes(ancestors: readonly SyntaxNode[]): string[] {
  const isFunction = ({ type }: SyntaxNode): boolean => /^(func_literal|(function|method)_declaration)$/.test(type);
  const result = childOf(ancestors.findLast(isFunction), "result");
  if (result?.type !== "parameter_list") return result ? [result.text] : [];
  return partsOf(result).flatMap((parameter) => {
    const names = parameter.children.filter(({ field }) => field === "name");
    return Array(Math.max(1, names.length)).fill(childOf(parameter, "type")?.text);
  });
}

/** The old code stays in a branch that is never taken, since Go refuses unused variables and imports. */
function zeroed(node: SyntaxNode, types: readonly string[]): Mutant {
  const zeros = types.map((type) => `*new(${type})`).join(", ");
  const text = `func() (${types.join(", ")}) { if false { return ${node.text} }; return ${zeros} }()`;
  return replaced(node, text, "the zero value");
}

/** An error that is returned matters more than the values beside it. */
function returnMutants(list: SyntaxNode, types: readonly string[]): Mutant[] {
  const values = partsOf(list);
  if (values.length !== types.length) return [zeroed(list, types)];
  const isSet = (index: number): boolean => values[index]?.text !== "nil";
  const error = types.lastIndexOf("error");
  const firstSet = values.findIndex((_, index) => isSet(index));
  const index = error >= 0 && (isSet(error) || firstSet < 0) ? error : firstSet;
  const [value, type] = [values[index], types[index]];
  if (!value || !type) return [];
  if (value.text === "nil") return [replaced(value, "struct{ error }{}", "an error")];
  if (value.text.endsWith("{}") && !value.text.startsWith("&")) return [];
  return valueSite(value, [type === "bool" ? replaced(value, `!(${value.text})`) : zeroed(value, [type])]).mutants;
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const [first] = partsOf(node);
  const negate = (text: string): string => ` !(${text})`;
  const isStatement = ancestors.at(-1)?.type === "statement_list";
  const site = (...mutants: Mutant[]): Site[] => [
    { node, mutants: [...mutants, ...(isStatement ? [probe(node, `if true { panic(0) }; ${node.text}`)] : [])] },
  ];
  if (isStatement && (DROPPED.test(node.type) || node.text === "return"))
    return site(dropped(node, `if false { ${node.text} }`));
  switch (node.type) {
    case "if_statement":
    case "for_clause":
      return conditionSite(childOf(node, "condition"), negate);
    case "for_statement":
      return first?.type.endsWith("_expression") ? conditionSite(first, negate) : [];
    case "return_statement":
      return first ? site(...returnMutants(first, resultTypes(ancestors))) : [];
    case "short_var_declaration":
      return isStatement ? site(...innerMiss(node)) : [];
    case "expression_case":
    case "var_spec":
    case "const_spec":
    case "keyed_element":
      return partsOf(childOf(node, "value")).map((value) => valueSite(value, []));
    case "literal_value":
      return partsOf(node).flatMap((item) => (item.type === "literal_element" ? [valueSite(item, [])] : []));
    default:
      return [];
  }
}

function testsIn(root: SyntaxNode): TestCase[] {
  return root.children.flatMap((node) => {
    const title = node.type === "function_declaration" ? (childOf(node, "name")?.text ?? "") : "";
    return /^Test(?!Main$)/.test(title) ? [{ title, start: node.start, end: node.end }] : [];
  });
}

function narrow({ command, wanted, bail, append }: NarrowRequest): ReturnType<ProofRules["narrow"]> {
  const env = { GOFLAGS: append("GOFLAGS", "-vet=off", ...(bail ? ["-failfast"] : [])) };
  const packages = [...new Set(wanted.map(({ file }) => shellWord(file)))].join(" ");
  const canSelect = packages !== "" && /^go test( -\S+)* \.\/\.\.\.$/.test(command);
  return canSelect ? { env, command: command.slice(0, -"./...".length) + packages } : { env };
}

export const proof: ProofRules = {
  mutation: { isInert, sitesOf, rejected: /\[(build|setup) failed\]/ },
  warm,
  flags: {
    testsIn,
    suppression: /^\W*(nolint\b|lint:(file-)?ignore|nosec\b|revive:disable|coverage[:-]ignore)/,
    testDetection: /\btesting\.Testing\(\)|\bLookup\("test\.|\bos\.Args\b.*"(\.test|-test\.)/,
    skip: /\b[tb]\.Skip(f|Now)?\(/,
    assertion:
      /\.(Error|Fatal|Fail)\w*\(|\b(assert|require|qt|is)\.|\b(Expect|panic)\(|(?<!func|Test\w*)\(t[,)]|, t[,)]/,
    looseAssertion:
      /^\s*if (?!.*(!=|Equal|Diff|\berr\b)).*(== (0|nil|"\s*")|[<>])|\.(NotNil|NotEmpty|NotZero|NotEqual|Greater|Less|Contains)\(/,
    emptyAssertion: /\b(assert|require)\.True\(t, true\)/,
  },
  narrow,
};
