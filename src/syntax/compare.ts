import { type Grammar, grammarOf } from "./grammars.ts";
import { codeOutline, type Dialect } from "./outline/code.ts";
import { jsonOutline, linesOutline } from "./outline/data.ts";
import { go } from "./outline/go.ts";
import { javascript } from "./outline/javascript.ts";
import { isExtension, type Outline } from "./outline/outline.ts";
import { python } from "./outline/python.ts";
import { rust } from "./outline/rust.ts";
import { parse } from "./parse.ts";

const DIALECTS: Partial<Record<Grammar, Dialect>> = {
  javascript,
  typescript: javascript,
  tsx: javascript,
  python,
  rust,
  go,
};

/**
 * Whether `after` keeps every statement of `before`, in order, in its place and with its meaning. Statements and the
 * items of literal lists may be added. Code that cannot be parsed must stay as it is, and other text may gain lines.
 */
export async function onlyAdds(path: string, before: string, after: string): Promise<boolean> {
  if (before === after) return true;
  if (!grammarOf(path) && (isBinary(before) || isBinary(after))) return false;
  const [oldText, newText] = [normalized(before), normalized(after)];
  if (oldText === newText) return true;
  const old = await outlineOf(path, oldText);
  if (!old) return !codeGrammarOf(path, oldText) && isExtension(linesOutline(oldText), linesOutline(newText));
  const current = await outlineOf(path, newText);
  return current !== null && isExtension(old, current);
}

async function outlineOf(path: string, text: string): Promise<Outline | null> {
  if (/\.jsonc?$/i.test(path)) return jsonOutline(text);
  const grammar = codeGrammarOf(path, text);
  const root = grammar && (await parse(grammar, text));
  return root ? codeOutline(root, DIALECTS[grammar]) : null;
}

function codeGrammarOf(path: string, text: string): Grammar | undefined {
  // Tools such as insta write snapshots with the same ending as Jest's, in formats of their own.
  return path.endsWith(".snap") && !/^exports\[/m.test(text) ? undefined : grammarOf(path);
}

/** Bytes that are not UTF-8 were all read as U+FFFD, so a change among them would not show. */
function isBinary(text: string): boolean {
  return /[\0\ufffd]/.test(text);
}

function normalized(text: string): string {
  return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}
