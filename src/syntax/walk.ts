import type { SyntaxNode } from "./parse.ts";

export type Range = Pick<SyntaxNode, "start" | "end">;

const FUNCTION =
  /^((generator_)?function(_(declaration|expression|definition|item))?|arrow_function|method_(definition|declaration)|func_literal|lambda|closure_expression)$/;

/** The nodes that match, outermost first. Nothing inside a node that `skip` accepts is looked at. */
export function findAll(
  node: SyntaxNode,
  matches: (node: SyntaxNode) => boolean,
  skip?: (node: SyntaxNode) => boolean,
): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  visit(node, (each) => {
    if (skip?.(each)) return false;
    if (matches(each)) found.push(each);
    return true;
  });
  return found;
}

/** Calls `enter` with each node and those around it, the nearest last. False keeps it out of that node. */
export function visit(
  node: SyntaxNode,
  enter: (node: SyntaxNode, ancestors: readonly SyntaxNode[]) => boolean,
  ancestors: SyntaxNode[] = [],
): void {
  if (!enter(node, ancestors)) return;
  ancestors.push(node);
  for (const child of node.children) visit(child, enter, ancestors);
  ancestors.pop();
}

/** The children that are neither punctuation, keywords nor comments. */
export function partsOf(node: SyntaxNode | undefined): SyntaxNode[] {
  const isPart = ({ type, text }: SyntaxNode): boolean =>
    !type.endsWith("comment") && (type !== text || /^(true|false|nil|null|undefined|this|self)$/.test(text));
  return node?.children.filter(isPart) ?? [];
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function overlaps(one: Range, other: Range): boolean {
  return one.start < other.end && other.start < one.end;
}

/** From the start of `first` to the end of `last`. */
export function spanning(first: Range, last: Range): Range {
  return { start: first.start, end: last.end };
}

/** A function of any kind, with or without a name. */
export function isFunction({ type, children }: SyntaxNode): boolean {
  return children.length > 0 && FUNCTION.test(type);
}

/** A list of statements or of definitions. */
export function isBlock({ type }: SyntaxNode): boolean {
  return /^(program|module|source_file|(statement_)?block|statement_list|class_body|declaration_list)$/.test(type);
}

export function isString({ type }: SyntaxNode): boolean {
  return /^(template_string|(\w+_)?string_literal|string)$/.test(type);
}

export function isNumber({ type, text }: SyntaxNode): boolean {
  return /^(number|(int|integer|float)(_literal)?)$/.test(type) && /\d/.test(text);
}

/** `text` with spaces in place of the ranges, so that offsets and lines stay as they are. */
export function blanked(text: string, ranges: readonly Range[]): string {
  const units = text.split("");
  for (const { start, end } of ranges) for (let at = start; at < end; at++) if (units[at] !== "\n") units[at] = " ";
  return units.join("");
}

/** Gives the line of an offset in `text`, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1);
  for (let at = 0, line = 1; at <= text.length; at++) {
    lines[at] = line;
    if (text[at] === "\n") line++;
  }
  return (offset) => lines[offset] ?? 1;
}
