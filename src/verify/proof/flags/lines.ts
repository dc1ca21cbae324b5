import { isComment, type SyntaxNode } from "../../../syntax/parse.ts";
import { blanked, findAll, isString } from "../../../syntax/walk.ts";
import type { Code } from "../changes.ts";

/** Keeps the patterns quick on minified code. */
export const MAX_LINE_CHARS = 500;

/** A file's lines without comments. Without `strings`, only their quotes are left, so quoted code is not taken for code. */
export function codeLines({ text, root }: Code, { strings }: { strings: boolean }): string[] {
  const isText = (node: SyntaxNode): boolean => isString(node) && (!strings || node.text.includes("\n"));
  const texts = findAll(root, isText).map(({ start, end }) => ({ start: start + 1, end: end - 1 }));
  return blanked(text, [...findAll(root, isComment), ...texts])
    .split("\n")
    .map((line) => line.slice(0, MAX_LINE_CHARS));
}
