import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, partsOf } from "../../syntax/walk.ts";
import type { NarrowRequest, ProofRules, TestCase } from "../proof.ts";
import { mutation } from "./mutation.ts";
import { warm } from "./warm.ts";

/** A test's attributes are the nodes before it. */
function testsIn(root: SyntaxNode): TestCase[] {
  return findAll(root, ({ type }) => /^(source_file|declaration_list)$/.test(type)).flatMap((list) => {
    let attributes: SyntaxNode[] = [];
    return partsOf(list).flatMap((node) => {
      const own = attributes;
      attributes = node.type === "attribute_item" ? [...own, node] : [];
      const isTest = node.type === "function_item" && own.some(({ text }) => /^#\[(\w+::)*(rs)?test[\](]/.test(text));
      return isTest ? [{ title: childOf(node, "name")?.text ?? "", start: own[0]?.start ?? 0, end: node.end }] : [];
    });
  });
}

function narrow({ command, wanted, bail }: NarrowRequest): { command?: string } {
  if (!/^cargo test( (--(workspace|all|all-features|no-fail-fast|locked|offline|quiet)|-q))*$/.test(command)) return {};
  const files = [...new Set(wanted.map(({ file }) => file))];
  const names = files.flatMap((file) => file.match(/^tests\/([\w-]+)\.rs$/)?.[1] ?? []);
  // Doctests are compiled one by one, so they run only when one is wanted.
  const needsAll = wanted.length === 0 || wanted.some(({ name }) => name.includes(" - "));
  const targets = names.length === files.length ? names.map((name) => `--test ${shellWord(name)}`) : ["--tests"];
  const words = [command.replace(" --no-fail-fast", ""), ...(bail ? [] : ["--no-fail-fast"])];
  return { command: [...words, ...(needsAll ? [] : targets)].join(" ") };
}

export const proof: ProofRules = {
  mutation,
  warm,
  flags: {
    testsIn,
    suppression:
      /^#!?\[(cfg_attr\(.*)?((allow|expect)\(|coverage\(off|no_coverage|cfg\(not\(tarpaulin)|^\W*(LCOV|GRCOV)_EXCL/,
    testDetection: /\bcfg!\(.*\btest *[,)]|#\[cfg\(not\(test\)\)\]|"(RUST_TEST_\w+|NEXTEST\w*|CARGO_TARGET_TMPDIR)"/,
    skip: /#\[(cfg_attr\(.*, *)?ignore\b/,
    assertion: /assert|should_panic|\.(unwrap|expect)(_err)?\(|\?[;.)]|\b(?!(e?print(ln)?|vec|format|dbg)!)\w+! *[([{]/,
    looseAssertion: /\bassert!\((?!.*==)|\bassert_ne!/,
    emptyAssertion: /\bassert!\(true\)|\bassert_eq!\((\w+), *\1\)/,
  },
  narrow,
};
