// For compiled languages: each mutant is a copy of its function's body, and the function chooses one as it starts.
// A copy is checked by the compiler as the mutant alone would be, and an error in it is told apart by its line.
import { posix } from "node:path";
import { childOf, type SyntaxNode } from "../syntax/parse.ts";
import { contains, findAll, lineFinder, partsOf, type Range } from "../syntax/walk.ts";
import { type Branch, nodesAround } from "./switches.ts";
import type { MutatedFile, NumberedMutant } from "./warm.ts";

export interface CopyRules {
  /** The types of nodes. Functions and loops have a `body` in braces. */
  functions: RegExp;
  loops: RegExp;
  statementLists: RegExp;
  /** Whether a copy of this function's body does what the body does. */
  canCopy(definition: SyntaxNode): boolean;
  /** Nothing can be called inside it, as in a constant. */
  isCompileTime(node: SyntaxNode): boolean;
  /** Whether the statement may take effect although the code just before it did not run. */
  isOutOfOrder(statement: SyntaxNode, definition: SyntaxNode): boolean;
  /** The statement that records that a mutant's place is reached, and the one that counts a turn of a loop. */
  hit(id: number): string;
  step: string;
}

export interface CopiedFunction {
  definition: SyntaxNode;
  body: SyntaxNode;
  /** The body with no mutant, which records what is reached. It has the lines that it had. */
  original: string;
  copies: Branch[];
}

export interface Replacement extends Range {
  text: string;
}

const MARKED = /\/\*oms ([\d ]+)\*\/[\s\S]*?\/\*oms end\*\//g;

/** The outermost functions that hold mutants. A mutant in none of them cannot be switched. */
export function copiedFunctions({ text, root, mutants }: MutatedFile, rules: CopyRules): CopiedFunction[] {
  const held = new Map<SyntaxNode, NumberedMutant[]>();
  for (const mutant of mutants) {
    const definition = nodesAround(root, mutant).find(({ type }) => rules.functions.test(type));
    const body = childOf(definition, "body");
    if (definition && body && contains(body, mutant)) held.set(definition, [...(held.get(definition) ?? []), mutant]);
  }
  return [...held].flatMap(([definition, own]) => {
    const body = childOf(definition, "body");
    if (!body || !rules.canCopy(definition)) return [];
    const steps = findAll(body, ({ type }) => rules.loops.test(type), rules.isCompileTime)
      .flatMap((loop) => childOf(loop, "body") ?? [])
      .map(({ start }) => inserted(start + 1, rules.step));
    const hits = own.map((mutant) => inserted(startOfStatement(definition, body, mutant, rules), rules.hit(mutant.id)));
    const copies = own.map((mutant) => {
      const apart = steps.filter(({ start }) => start < mutant.start || start > mutant.end);
      return { id: mutant.id, text: replacedIn(text, body, [...apart, mutant]) };
    });
    return [{ definition, body, original: replacedIn(text, body, [...steps, ...hits]), copies }];
  });
}

/** The last place before the mutant where a statement may be added. */
function startOfStatement(definition: SyntaxNode, body: SyntaxNode, mutant: Range, rules: CopyRules): number {
  let start = body.start + 1;
  for (const node of nodesAround(body, mutant)) {
    if (rules.isCompileTime(node)) break;
    if (!rules.statementLists.test(node.type)) continue;
    const statements = partsOf(node);
    // Text that is added at a statement's start may belong to the one before it.
    let index = statements.findLastIndex(
      (statement) => statement.start < mutant.start + Number(mutant.end > mutant.start),
    );
    const statement = statements[index];
    if (!statement || rules.isOutOfOrder(statement, definition)) break;
    while (statements[index - 1]?.type === "attribute_item") index--;
    start = statements[index]?.start ?? start;
  }
  return start;
}

export function inserted(at: number, text: string): Replacement {
  return { start: at, end: at, text };
}

/** A range of `source`, with replacements that do not overlap. */
export function replacedIn(source: string, range: Range, replacements: readonly Replacement[]): string {
  let [result, at] = ["", range.start];
  for (const { start, end, text } of replacements.toSorted((one, other) => one.start - other.start)) {
    result += source.slice(at, start) + text;
    at = end;
  }
  return result + source.slice(at, range.end);
}

/** `text` on lines of its own, marked so that a compiler's error in them is blamed on these mutants. */
export function marked(ids: readonly number[], text: string): string {
  return `\n/*oms ${ids.join(" ")}*/ ${text} /*oms end*/\n`;
}

/** Gives the mutants that are to blame for an error. A compiler names the file from the folder in which it runs. */
export function blamer(texts: ReadonlyMap<string, string>): (file: string, line: number) => number[] {
  const files = [...texts].map(([path, text]) => {
    const lineOf = lineFinder(text);
    const spans = [...text.matchAll(MARKED)].map(({ 0: whole, 1: ids = "", index }) => ({
      ids: ids.split(" ").map(Number),
      first: lineOf(index),
      last: lineOf(index + whole.length),
    }));
    return { path: `/${path}`, spans };
  });
  files.sort((one, other) => one.path.length - other.path.length);
  return (file, line) => {
    const named = posix.join("/", file);
    return (
      files
        .filter(({ path }) => path.endsWith(named) || (file.startsWith("/") && named.endsWith(path)))
        .flatMap(({ spans }) => spans)
        .find(({ first, last }) => first <= line && line <= last)?.ids ?? []
    );
  };
}
