// The mutants that are written alike in every language.
import { oneLine } from "../platform/text.ts";
import type { SyntaxNode } from "../syntax/parse.ts";
import { findAll, isNumber, isString } from "../syntax/walk.ts";
import type { Mutant, Site } from "./proof.ts";

const OPPOSITES = new Map(
  ["+ -", "* /", "== !=", "=== !==", "< >=", "> <=", "true false", "True False"].flatMap((pair) => {
    const [one = "", other = ""] = pair.split(" ");
    return [[one, other] as const, [other, one] as const];
  }),
)
  .set("%", "*")
  .set("//", "*");

const quoted = (text: string): string => `\`${oneLine(text, 50)}\``;

/** `shown` says what `text` amounts to, where that is written around the compiler. */
export function replaced(node: SyntaxNode, text: string, shown = quoted(text)): Mutant {
  return { start: node.start, end: node.end, text, how: `${quoted(node.text)} becomes ${shown}` };
}

export function dropped(node: SyntaxNode, text: string): Mutant {
  return { ...replaced(node, text), how: `${quoted(node.text)} is left out` };
}

export function probe(node: SyntaxNode, text: string): Mutant {
  return { ...replaced(node, text), how: "this line is made to crash, so none of them runs it", isProbe: true };
}

export function conditionSite(node: SyntaxNode | undefined, negate: (text: string) => string): Site[] {
  if (!node || /^\(?true\)?$/i.test(node.text)) return [];
  return [{ node, mutants: [{ ...replaced(node, negate(node.text)), how: `${quoted(node.text)} is negated` }] }];
}

/** A near miss comes first, since a loose assertion lets it through where it would catch a missing value. */
export function valueSite(node: SyntaxNode, others: readonly Mutant[]): Site {
  const [own, inner] = [nearMiss(node), innerMiss(node)];
  const [real, probes] = [others.filter(({ isProbe }) => !isProbe), others.filter(({ isProbe }) => isProbe)];
  return { node, mutants: [...own, ...real, ...(own.length > 0 ? [] : inner), ...probes] };
}

/** The first near miss anywhere in `node`, outside the functions that it holds. */
export function innerMiss(node: SyntaxNode): Mutant[] {
  const isApart = ({ type }: SyntaxNode): boolean => /block$|_type$|^token_tree$/.test(type);
  const [first] = findAll(node, (inner) => nearMiss(inner).length > 0, isApart);
  return first ? nearMiss(first) : [];
}

/** A literal that is a little off, or an operation with the opposite operator. */
function nearMiss(node: SyntaxNode): Mutant[] {
  const { type, text, start, children } = node;
  if (/^(true|false)$/i.test(text)) return [replaced(node, OPPOSITES.get(text) ?? text)];
  if (isNumber(node)) {
    const digits = text.match(/^(0(?![\dxob_])|[1-9]\d*)/i)?.[0];
    return [replaced(node, digits ? `${BigInt(digits) + 1n}${text.slice(digits.length)}` : `(${text} ^ 1)`)];
  }
  const [opening, operator] = children;
  if (isString(node) && opening && /["'`]$/.test(opening.text))
    return [replaced(node, `${opening.text}~${text.slice(opening.end - start)}`)];
  const opposite = /^(binary|comparison)_/.test(type) && operator && OPPOSITES.get(operator.text);
  if (!opposite) return [];
  return [replaced(node, text.slice(0, operator.start - start) + opposite + text.slice(operator.end - start))];
}
