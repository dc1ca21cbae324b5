import type { Syntax } from "../../ecosystems/ecosystem.ts";
import { syntaxOf } from "../../ecosystems/paths.ts";
import { unixText } from "../../platform/text.ts";
import { codeOutline } from "../../syntax/outline/code.ts";
import { jsonOutline, linesOutline } from "../../syntax/outline/data.ts";
import { isExtension, type Outline } from "../../syntax/outline/outline.ts";
import { parse } from "../../syntax/parse.ts";

/**
 * Whether `after` keeps every statement of `before`, in order, in its place and with its meaning. Statements and the
 * items of literal lists may be added. Code that cannot be parsed must stay as it is, and other text may gain lines.
 */
export async function onlyAdds(path: string, before: string, after: string): Promise<boolean> {
  if (before === after) return true;
  if (!syntaxOf(path) && (isBinary(before) || isBinary(after))) return false;
  const [oldText, newText] = [unixText(before), unixText(after)];
  if (oldText === newText) return true;
  const old = await outlineOf(path, oldText);
  if (!old) return !codeSyntaxOf(path, oldText) && isExtension(linesOutline(oldText), linesOutline(newText));
  const current = await outlineOf(path, newText);
  return current !== null && isExtension(old, current);
}

async function outlineOf(path: string, text: string): Promise<Outline | null> {
  if (/\.jsonc?$/i.test(path)) return jsonOutline(text);
  const syntax = codeSyntaxOf(path, text);
  const root = syntax && (await parse(syntax.grammar, text));
  return root ? codeOutline(root, syntax.dialect) : null;
}

function codeSyntaxOf(path: string, text: string): Syntax | undefined {
  // Tools such as insta write snapshots with the same ending as Jest's, in formats of their own.
  return path.endsWith(".snap") && !/^exports\[/m.test(text) ? undefined : syntaxOf(path);
}

/** Bytes that are not UTF-8 were all read as U+FFFD, so a change among them would not show. */
function isBinary(text: string): boolean {
  return /[\0\ufffd]/.test(text);
}
