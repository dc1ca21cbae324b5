// Mutants that put back one token which a change swapped for another.
import { quoted, site } from "../../ecosystems/mutants.ts";
import type { Mutant, Site } from "../../ecosystems/proof.ts";
import { nodesAround } from "../../ecosystems/switches.ts";
import { groupBy } from "../../platform/lists.ts";
import { isNumber } from "../../syntax/walk.ts";
import type { Edit, EditedFile } from "./token-diff.ts";
import { isLive, type Token } from "./tokens.ts";
import { isValid } from "./undo.ts";

const PREFIX = /^(await|!|not|-)$/;
const STRING = /^(string_(fragment|content)|\w+_string_literal_content)$/;
const MEMBER = /^(property|attribute|field)$/;
const DECLARED = /^(name|parameter|pattern|left)$/;
const DECLARING = /parameters$|pattern(_list)?$/;
/** A swap that a file makes more often than this is a rename, and is put back only in its first places. */
const MAX_REPEATS = 3;

/** Where the change swaps one operator or number for another, or adds a `!` or an `await`, the old one is the best mutant. */
export function swapSites({ swaps }: Edit): Site[] {
  const isOperator = ({ node }: Token): boolean => /^operators?$/.test(node.field ?? "") || /^\??\.$/.test(node.text);
  return swaps.flatMap(({ token, old }) => {
    const isLike = old && ((isOperator(token) && isOperator(old)) || (isNumber(token.node) && isNumber(old.node)));
    const isPrefix = !old && PREFIX.test(token.key);
    if (!isLike && !isPrefix) return [];
    const how = old ? `${quoted(token.key)} is ${quoted(old.key)} again` : `the new ${quoted(token.key)} is left out`;
    return [site(token, { start: token.start, end: token.end, text: old?.key ?? "", how, kind: "condition" })];
  });
}

/**
 * Where the change swaps a name, a text or a pattern, old tests catch any coarse mutant of the line. Only the old token
 * shows whether a test notices the edit itself. It may not compile, so it is tried beside the line's usual mutants.
 */
export async function reversalsIn({ file, edits, tokens }: EditedFile): Promise<{ line: number; mutant: Mutant }[]> {
  const { after } = file;
  if (!after) return [];
  const names = new Set(tokens.map(({ key }) => key));
  const isReversible = ({ node }: Token, old: Token): boolean => {
    if (node.type !== old.node.type || `${node.text}${old.node.text}`.includes("\n")) return false;
    // A text that is only escaped in another way is the same text.
    if (STRING.test(node.type)) return node.text.replaceAll("\\", "") !== old.node.text.replaceAll("\\", "");
    if (node.type === "regex_pattern" || MEMBER.test(node.field ?? "")) return true;
    // A variable that was renamed has no old self to go back to.
    if (node.type !== "identifier" || !names.has(old.key) || DECLARED.test(node.field ?? "")) return false;
    return !nodesAround(after.root, node).some(({ type }) => DECLARING.test(type));
  };
  const swaps = edits
    .flatMap((edit) => edit.swaps)
    .flatMap(({ token, old }) => (old && isLive(token) && isReversible(token, old) ? [{ token, old }] : []));
  const reversals = [];
  for (const same of groupBy(swaps, ({ token, old }) => `${old.key} ${token.key}`).values())
    for (const { token, old } of same.slice(0, MAX_REPEATS)) {
      const { start, end, text, type } = token.node;
      const how = `${quoted(text)} is ${quoted(old.node.text)} again`;
      const mutant: Mutant = { start, end, text: old.node.text, how, kind: "value" };
      // The old text may hold the quotes that now surround it.
      const mayBreak = STRING.test(type) && /["'`]/.test(mutant.text);
      if (!mayBreak || (await isValid(after, mutant))) reversals.push({ line: token.line, mutant });
    }
  return reversals;
}
