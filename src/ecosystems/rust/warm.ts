// Builds all mutants of Rust at once. A function's body becomes a `match` with one arm for each.
import { packagePath } from "../../platform/package.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll } from "../../syntax/walk.ts";
import {
  blamer,
  type CopiedFunction,
  type CopyRules,
  copiedFunctions,
  marked,
  replacedIn,
} from "../function-copies.ts";
import { keepingBinaries } from "../test-binaries.ts";
import type { Instrumented, MutatedFile, WarmRules } from "../warm.ts";

const MAY_RUN_CARGO = /\b(cargo( +\+\S+)? +(test|t)|make|just|task)\b/;
const RUNNER = `"CARGO_TARGET_$(rustc -vV | sed -n 's/^host: //p' | tr a-z.- A-Z__)_RUNNER=oms-keep"`;
const LINTS = "warnings, unused, unused_qualifications, unused_extern_crates, trivial_numeric_casts";

function isCompileTime({ type, children }: SyntaxNode): boolean {
  const isConst = children.some((child) => child.type === "function_modifiers" && /\bconst\b/.test(child.text));
  return isConst || /^((const|static|mod|enum)_item|const_block)$/.test(type);
}

function canCopy(definition: SyntaxNode): boolean {
  const holds = (types: RegExp): boolean => findAll(definition, ({ type }) => types.test(type)).length > 0;
  // Each copy of a closure has a type of its own, and a function can return only one.
  const isOpaque = /\bimpl\b/.test(childOf(definition, "return_type")?.text ?? "");
  if (isOpaque && holds(/^(closure_expression|async_block|macro_invocation|\w+(?<!function)_item)$/)) return false;
  return !isCompileTime(definition) && !holds(/^(impl_item|inner_attribute_item)$/);
}

const RULES: CopyRules = {
  functions: /^function_item$/,
  loops: /^(loop|while|for)_expression$/,
  statementLists: /^block$/,
  canCopy,
  isCompileTime,
  isOutOfOrder: ({ type }) => /^(?!attribute)\w+_item$|^(use_declaration|macro_definition|label)$/.test(type),
  hit: (id) => `oms_switch::hit(${id}); `,
  step: "oms_switch::step(); ",
};

function switchedBody({ original, copies }: CopiedFunction): string {
  const last = `const LAST_MUTANT: usize = ${Math.max(...copies.map(({ id }) => id))};`;
  const included = `include!(${JSON.stringify(packagePath("config/verify/cargo/switch.rs"))});`;
  const arms = copies.map(({ id, text }) => marked([id], `${id} => ${text},`)).join("");
  return `{ #[allow(${LINTS})] mod oms_switch { ${last} ${included} } match oms_switch::mutant() {${arms}_ => ${original} } }`;
}

/** For each error, the first line that it shows inside a mutant. An error in a macro shows the macro's own lines first. */
function blamed(output: string, blame: ReturnType<typeof blamer>): number[] {
  const errors = output.split(/^(?=error|warning)/m).filter((message) => message.startsWith("error"));
  return errors.flatMap((error) => {
    let file = "";
    for (const [, named, first, shown] of error.matchAll(/^ *(?:(?:-->|:::) (.+?):(\d+):\d+$|(\d+) +\|)/gm)) {
      file = named ?? file;
      const ids = blame(file, Number(first ?? shown));
      if (ids.length > 0) return ids;
    }
    return [];
  });
}

function instrument(files: readonly MutatedFile[]): Instrumented {
  const texts = new Map<string, string>();
  const switched: number[] = [];
  for (const file of files) {
    const functions = copiedFunctions(file, RULES);
    const bodies = functions.map((copied) => ({ ...copied.body, text: switchedBody(copied) }));
    if (bodies.length > 0) texts.set(file.path, replacedIn(file.text, { start: 0, end: file.text.length }, bodies));
    switched.push(...functions.flatMap(({ copies }) => copies.map(({ id }) => id)));
  }
  return { texts, switched, blame: (output) => [...new Set(blamed(output, blamer(texts)))] };
}

export const warm: WarmRules = {
  instrument,
  start: (given) =>
    MAY_RUN_CARGO.test(given.command)
      ? { command: keepingBinaries("cargo", given, RUNNER), env: { CARGO_TERM_COLOR: "never" } }
      : null,
};
