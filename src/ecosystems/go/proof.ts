import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import type { NarrowRequest, ProofRules, TestCase } from "../proof.ts";
import { mutation } from "./mutation.ts";
import { warm } from "./warm.ts";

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
  mutation,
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
