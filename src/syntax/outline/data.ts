import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { leaf, type Outline, sequence } from "./outline.ts";

const MAX_JSON_CHARS = 30_000_000;

/** Null when the text is not JSON, or is past a limit. Comments and trailing commas are allowed. */
export function jsonOutline(text: string): Outline | null {
  if (text.length > MAX_JSON_CHARS) return null;
  const outlineOf = ({ type, value, offset, length, children = [] }: Node): Outline => {
    if (type === "object" || type === "array") return sequence(type, children.map(outlineOf));
    if (type === "property") return { label: type, children: children.map(outlineOf), name: children[0]?.value };
    // Numbers are taken as written, since large ones lose digits when they are read.
    return leaf(`${type} ${type === "string" ? value : text.slice(offset, offset + length)}`);
  };
  try {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true });
    return root && errors.length === 0 ? outlineOf(root) : null;
  } catch (error) {
    // The nesting is deeper than the stack.
    if (error instanceof RangeError) return null;
    throw error;
  }
}

/**
 * The exact lines of a text in no known language. Each carries the number of brackets and block comments open before
 * it, so that new lines cannot wrap old ones.
 */
export function linesOutline(text: string): Outline {
  let depth = 0;
  const lines = (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const outline = leaf(`${depth} ${line.replace(/\n$/, "")}`);
    depth += (line.match(/[([{]|(?<!\S)\/\*/g)?.length ?? 0) - (line.match(/[)\]}]|\*\/(?!\S)/g)?.length ?? 0);
    return outline;
  });
  return sequence("lines", lines);
}
