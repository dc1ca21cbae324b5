import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, partsOf } from "../../syntax/walk.ts";
import { conditionSite, dropped, replaced, valueSite } from "../mutants.ts";
import type { ProofRules, Site, TestCase } from "../proof.ts";
import { warm } from "./warm.ts";

const INERT = /^((future_)?import(_from)?_statement|type|type_alias_statement|decorator|assert_statement)$/;
const LOGGING = /^(print|(\w+\.)*_?(log|logger|logging)\.\w+)\(/i;
const DECLARATION =
  /^(__\w+__ *[:+=]|\w+ *: *(\w+\.)?TypeAlias\b|\w+ *= *(\w+\.)?((TypeVar|NewType|ParamSpec|getLogger)\(|(Union|Optional|Callable|Literal|[Dd]ict|[Ll]ist|[Tt]uple)\[))/;
/** One variable holds at most 128 KiB on Linux. */
const MAX_IGNORED_FILES = 500;

function isInert(node: SyntaxNode): boolean {
  const { type, text } = node;
  if (type === "if_statement") return /^if (\w+\.)?TYPE_CHECKING:/.test(text);
  if (type !== "expression_statement") return INERT.test(type);
  return /^(string|ellipsis)$/.test(node.children[0]?.type ?? "") || LOGGING.test(text) || DECLARATION.test(text);
}

const negate = (text: string): string => ` (not (${text}))`;

function valueSites(node: SyntaxNode | undefined): Site[] {
  if (!node || /^(lambda|assignment|list_splat)$/.test(node.type)) return [];
  const [first, , last] = partsOf(node);
  if (node.type === "parenthesized_expression") return valueSites(first);
  if (node.type === "conditional_expression") return [...valueSites(first), ...valueSites(last)];
  const other = node.type === "none" ? "1" : "None";
  return [valueSite(node, [replaced(node, ` ((${node.text}) if False else ${other})`, `\`${other}\``)])];
}

function sitesOf(node: SyntaxNode): Site[] {
  const [first, second] = partsOf(node);
  const drop = (text = "pass"): Site[] => [{ node, mutants: [dropped(node, text)] }];
  switch (node.type) {
    case "if_statement":
    case "elif_clause":
    case "while_statement":
    case "if_clause":
      return conditionSite(first, negate);
    case "conditional_expression":
      return conditionSite(second, negate);
    case "for_statement":
      return second ? [{ node: second, mutants: [replaced(second, " ()", "`()`")] }] : [];
    case "return_statement":
      return first ? valueSites(first) : drop();
    case "expression_statement": {
      if (first?.type === "yield") return drop("yield from ()");
      if (first?.type !== "assignment") return drop();
      const value = childOf(first, "right");
      // A local that starts as None is a placeholder.
      return value?.type === "none" && childOf(first, "left")?.type === "identifier" ? [] : valueSites(value);
    }
    case "raise_statement":
      return node.text.includes("NotImplementedError") ? [] : drop();
    case "break_statement":
    case "continue_statement":
    case "delete_statement":
      return drop();
    case "lambda":
      return valueSites(childOf(node, "body"));
    case "pair":
    case "default_parameter":
    case "typed_default_parameter":
      return childOf(node, "value")?.type === "none" ? [] : valueSites(childOf(node, "value"));
    case "list":
    case "set":
    case "tuple":
      return partsOf(node).flatMap(valueSites);
    default:
      return [];
  }
}

function testsIn(root: SyntaxNode): TestCase[] {
  const isDefinition = ({ type }: SyntaxNode): boolean => /^(function|decorated)_definition$/.test(type);
  return partsOf(root).flatMap((node) => {
    const definition = childOf(node, "definition") ?? node;
    if (definition.type === "class_definition") return testsIn(childOf(definition, "body") ?? definition);
    const title = isDefinition(node) ? (childOf(definition, "name")?.text ?? "") : "";
    const isFixture = findAll(node, ({ type, text }) => type === "decorator" && text.includes("fixture")).length > 0;
    return title.startsWith("test") && !isFixture ? [{ title, start: node.start, end: node.end }] : [];
  });
}

export const proof: ProofRules = {
  mutation: { isInert, sitesOf },
  warm,
  flags: {
    testsIn,
    suppression:
      /#\s*(noqa\b|nosec\b|(type|pyright|ty): *ignore|(ruff|flake8): *noqa|pylint: *(disable|skip-file)|mypy: *(ignore-errors|disable)|pragma: *no (cover|branch))/i,
    expectedError: /(type|pyright|ty): *ignore\[/,
    testDetection:
      /\bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b|["'](_?pytest|unittest)["'].*\b(sys\.(modules|argv)|environ)|\b(sys\.(modules|argv)|inspect\.stack|_getframe)\b.*["'](_?pytest|unittest|test_)|["']test_?["'].*\b(inspect\.stack|_getframe)\b|_called_from_test/,
    skip: /\bmark\.(skip|skipif|xfail)\b|\bpytest\.(skip|xfail)\(|@(unittest\.)?(skip(If|Unless)?|expectedFailure)\b|\b(skipTest|SkipTest)\b/,
    assertion: /assert|\braise\b|\b(raises|warns|deprecated_call|fail\w*)\(|\bself\.\w+\(|\b(benchmark|snapshot)\b/i,
    looseAssertion:
      /^\s*assert (?!.*(==| is (None|True|False)\b))|\bassert(True|IsNotNone|IsInstance|NotEqual|Greater\w*|Less\w*|In|AlmostEqual)\(|\bapprox\(|raises\(Exception\)/,
    emptyAssertion: /\bassert (True|1|([\w.]+) == \2)\s*$|\bself\.assertTrue\(True\)/,
  },
  lineComment: "#",
  narrow: ({ work, unwanted, bail, append }) => {
    const ignored = unwanted.filter((file) => file.endsWith(".py")).slice(0, MAX_IGNORED_FILES);
    const options = [...(bail ? ["-x"] : []), ...ignored.map((file) => shellWord(`--ignore=${work}/${file}`))];
    // Python takes its bytecode for current when the source has the same size and was written in the same second.
    return { env: { PYTHONDONTWRITEBYTECODE: "1", PYTEST_ADDOPTS: append("PYTEST_ADDOPTS", ...options) } };
  },
};
