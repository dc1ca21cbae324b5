import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, partsOf } from "../../syntax/walk.ts";
import type { ProofRules, TestCase } from "../proof.ts";
import { mutation } from "./mutation.ts";
import { warm } from "./warm.ts";

/** One variable holds at most 128 KiB on Linux. */
const MAX_IGNORED_FILES = 500;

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
  mutation,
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
