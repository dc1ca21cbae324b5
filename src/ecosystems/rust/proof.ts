import { shellWord } from "../../platform/text.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, partsOf } from "../../syntax/walk.ts";
import { conditionSite, dropped, innerMiss, probe, replaced, valueSite } from "../mutants.ts";
import type { Mutant, NarrowRequest, ProofRules, Site, TestCase } from "../proof.ts";
import { warm } from "./warm.ts";

const INERT =
  /^(use_declaration|(inner_)?attribute_item|(struct|enum|type|union|function_signature)_item|type_(arguments|parameters)|where_clause|macro_definition)$/;
const LOGGING = /^(\w+::)?(e?print(ln)?|dbg|trace|debug|info|warn|error|log|debug_assert\w*|unreachable)!/;
/** Their own branches are the sites. */
const COMPOUND = /^(block|(unsafe|async)_block|(if|match|for|while|loop|closure|return|unit)_expression)$/;
const DEFAULT = "Default::default()";

function isInert({ type, text }: SyntaxNode): boolean {
  return INERT.test(type) || (/^(macro_invocation|expression_statement)$/.test(type) && LOGGING.test(text));
}

/** The old code stays in a branch that is never taken. It gives the new value its type, and leaves nothing unused. */
function instead(node: SyntaxNode, value: string): Mutant {
  return replaced(node, `if false { ${node.text} } else { ${value} }`, `\`${value}\``);
}

function replacements(node: SyntaxNode): Mutant[] {
  const [inner] = partsOf(childOf(node, "arguments"));
  const callee = childOf(node, "function")?.text;
  if (node.text === "None") return [instead(node, `Some(${DEFAULT})`)];
  if (node.text === "Ok(())") return [];
  if (callee === "Err") return [instead(node, `Ok(${DEFAULT})`)];
  if (callee === "Ok" && inner) return valueSite(inner, replacements(inner)).mutants;
  // These are the default already.
  if (/^(\w+::(new|default)\(\)|vec!\[\])$/.test(node.text)) return [];
  if (node.type !== "struct_expression") return [instead(node, DEFAULT)];
  const [field] = partsOf(childOf(node, "body"));
  if (field?.type === "shorthand_field_initializer")
    return [replaced(field, `${field.text}: ${instead(field, DEFAULT).text}`, `\`${DEFAULT}\``)];
  const value = childOf(field, "value");
  return value ? valueSite(value, replacements(value)).mutants : [];
}

function valueSites(node: SyntaxNode | undefined): Site[] {
  if (!node || COMPOUND.test(node.type) || isInert(node) || node.text === "Ok(())") return [];
  return [valueSite(node, [...replacements(node), probe(node, `if true { panic!() } else { ${node.text} }`)])];
}

function sitesOf(node: SyntaxNode): Site[] {
  const parts = partsOf(node);
  const [first] = parts;
  const value = childOf(node, "value");
  switch (node.type) {
    case "if_expression":
    case "while_expression":
      return first?.type.startsWith("let_") ? [] : conditionSite(first, (text) => ` !(${text})`);
    case "expression_statement": {
      const isReturn = first?.type === "return_expression";
      if (!first || (COMPOUND.test(first.type) && !isReturn)) return [];
      const returned = isReturn ? valueSites(partsOf(first)[0]).flatMap(({ mutants }) => mutants.slice(0, -1)) : [];
      const crash = probe(node, `if true { panic!() } ${node.text}`);
      return [
        {
          node,
          mutants: [...returned.slice(0, 1), dropped(node, `if false { ${node.text} }`), ...innerMiss(node), crash],
        },
      ];
    }
    case "return_expression":
      return valueSites(first);
    case "block":
      return /_(statement|declaration|item)$|^label$/.test(parts.at(-1)?.type ?? "") ? [] : valueSites(parts.at(-1));
    case "closure_expression":
      return valueSites(childOf(node, "body"));
    case "let_declaration":
    case "match_arm":
    case "field_initializer":
      return valueSites(value);
    case "const_item":
    case "static_item":
      return value ? [valueSite(value, [])] : [];
    case "array_expression":
      return parts.map((item) => valueSite(item, []));
    default:
      return [];
  }
}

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
  mutation: { isInert, sitesOf, rejected: /^error: could not compile/m },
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
