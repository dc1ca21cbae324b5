// A file as the tokens that carry its meaning, so that a change of layout is no change.
import { groupBy } from "../../platform/lists.ts";
import { isComment, type SyntaxNode } from "../../syntax/parse.ts";
import { isBlock, isFunction, isString, partsOf, type Range, visit } from "../../syntax/walk.ts";
import { type Code, isTestCode } from "./changes.ts";
import { isInertIn } from "./inert.ts";

const CLOSING_OR_SEPARATOR = /^([)\]},;"'`]|string_(start|end))$/;
/** Any other opening bracket makes a call, a list or an index, and so means something by itself. */
const GROUPING =
  /^parenthesized_|block$|_(body|statement|clause|declaration|parameters|pattern)$|^(parameters|(parameter|declaration|field_\w+|enum_variant|var_spec)_list|jsx_expression)$/;

export interface Token extends Range {
  /** Two tokens with the same key say the same. */
  key: string;
  node: SyntaxNode;
  line: number;
  isInert: boolean;
  /** Where the innermost block around it starts. */
  block: number;
  /** The functions around it, the outermost first. */
  functions: readonly SyntaxNode[];
  /** Differs when brackets or indentation gave the same token another place in the tree. */
  shape: string;
}

export const isLive = ({ isInert }: Token): boolean => !isInert;

/** Two lines with the same key say the same. */
export const keyOf = (line: readonly Token[] | undefined): string => line?.map(({ key }) => key).join(" ") ?? "";

/** Without comments, tests and the punctuation that only ends or groups something. */
export function tokensOf(code: Code): Token[] {
  const tokens: Token[] = [];
  let inertEnd = 0;
  visit(code.root, (node, ancestors) => {
    if (isComment(node) || (ancestors.length > 0 && isTestCode(code, node))) return false;
    if (node.start >= inertEnd && isInertIn(code, node, ancestors)) inertEnd = node.end;
    // The grammars leave parts of some strings and patterns outside any child.
    const isText = node.type === "string_content" || (isString(node) && partsOf(node).length === 0);
    if (node.children.length > 0 && !isText) return true;
    const parent = ancestors.at(-1) ?? node;
    if (isPunctuation(node, parent)) return false;
    const shared = {
      node,
      isInert: node.start < inertEnd,
      block: ancestors.findLast(isBlock)?.start ?? 0,
      functions: ancestors.filter(isFunction),
      shape: shapeOf(node, ancestors),
    };
    const isQuoted = isText || isString(parent);
    for (const { 0: text, index } of node.text.matchAll(/\S(?:[^\r\n]*\S)?|^[ \t]+$/g)) {
      const start = node.start + index;
      const isOpening = /^[([{]$/.test(node.type);
      const whole = isQuoted && !node.text.includes("\n") ? node.text.replace(/^['"]{2}$/, "") : text;
      const key = isQuoted ? `"${whole}` : isOpening ? `${text}${parent.type}` : text;
      tokens.push({ ...shared, start, end: start + text.length, line: code.lineOf(start), key });
    }
    return false;
  });
  return tokens;
}

function isPunctuation({ type }: SyntaxNode, parent: SyntaxNode): boolean {
  if (type === ":") return !parent.type.startsWith("slice");
  return CLOSING_OR_SEPARATOR.test(type) || (/^[([{]$/.test(type) && GROUPING.test(parent.type));
}

/** For an operator, the size of its operands. For the first token of a statement, the number of blocks around it. */
function shapeOf(node: SyntaxNode, ancestors: readonly SyntaxNode[]): string {
  if (node.field?.startsWith("operator"))
    return partsOf(ancestors.at(-1))
      .map(({ text }) => text.replace(/\W/g, "").length)
      .join();
  const block = ancestors.findLastIndex(isBlock);
  return ancestors[block + 1]?.start === node.start ? `${ancestors.filter(isBlock).length}` : "";
}

/** Those of `tokens`, which are in order, that start within `range`. */
export function tokensIn(tokens: readonly Token[], { start, end }: Range): Token[] {
  const firstFrom = (offset: number): number => {
    let [low, high] = [0, tokens.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tokens[middle]?.start ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return tokens.slice(firstFrom(start), firstFrom(end));
}

export function byLine(tokens: readonly Token[]): Map<number, Token[]> {
  return groupBy(tokens, ({ line }) => line);
}
