// Mutants that put back what a change deleted. A deletion leaves no new code to mutate.
import { quoted } from "../../ecosystems/mutants.ts";
import type { Mutant } from "../../ecosystems/proof.ts";
import { nodesAround } from "../../ecosystems/switches.ts";
import { childOf, isError, type SyntaxNode } from "../../syntax/parse.ts";
import { contains, findAll, isFunction, type Range } from "../../syntax/walk.ts";
import { type Code, codeOf, type Hunk, numbers } from "./changes.ts";
import { applied } from "./patch.ts";
import type { Edit, EditedFile } from "./token-diff.ts";
import { byLine, isLive, keyOf, type Token, tokensIn } from "./tokens.ts";

const DECLARATION = /_(declaration|declarator|definition|item|spec)$|^enum_variant$/;
const NAME = /^identifier$|^shorthand/;
const CLASS = /^((abstract_)?class(_declaration|_definition)?|impl_item)$/;
/** Methods that the language calls by itself. */
const PROTOCOL = /^(toJSON|toString|valueOf|__\w+__)$/;

export interface Deletion {
  /** In the new version: the line that lost something, or the one after the lines that are gone. */
  line: number;
  /** Null when the old code cannot stand in the new file. */
  mutant: Mutant | null;
}

export async function deletionsIn(edited: EditedFile): Promise<Deletion[]> {
  const { before, after } = edited.file;
  if (!before || !after) return [];
  const deleted = edited.edits.flatMap((edit) => edit.deleted);
  const stayed = new Set(edited.edits.flatMap(({ kept }) => [...kept.values()].map(({ start }) => start)));
  const gone = findAll(before.root, (node) => {
    const name = declaredName(node, after);
    return !!name && edited.file.removed.has(before.lineOf(name.start)) && !stayed.has(name.start);
  });
  const harmless = gone.filter((node) => !mayActUnnamed(node, declaredName(node, after)?.text ?? "", before));
  const remaining = new Set(edited.tokens.map(({ key }) => key));
  const owners = new Map<Hunk, SyntaxNode | undefined>();
  const ownerOf = (hunk: Hunk): SyntaxNode | undefined => {
    if (owners.has(hunk)) return owners.get(hunk);
    const range = rangeOf(after, hunk.added, hunk.at);
    // Lines that were deleted just before a function are not part of it.
    owners.set(
      hunk,
      nodesAround(after.root, range).find((node) => isFunction(node) && node.start < range.end),
    );
    return owners.get(hunk);
  };

  /** Null where the old code does not parse, or would only crash since it uses a name that is deleted elsewhere. */
  const putBack = async (hunk: Hunk): Promise<Mutant | null> => {
    const old = rangeOf(before, hunk.removed, 0);
    const local = new Set(tokensIn(edited.tokens, ownerOf(hunk) ?? after.root).map(({ key }) => key));
    const undeclared = gone.filter((node) => !contains(old, node)).map((node) => declaredName(node, after)?.text ?? "");
    const unimported = deleted.filter((token) => !contains(old, token) && !remaining.has(token.key));
    const missing = new Set([...undeclared.filter((name) => !local.has(name)), ...unimported.map(({ key }) => key)]);
    if (tokensIn(deleted, old).some(({ node, key }) => NAME.test(node.type) && missing.has(key))) return null;
    const mutant = narrowed(after.text, rangeOf(after, hunk.added, hunk.at), before.text.slice(old.start, old.end));
    return (await isValid(after, mutant)) ? mutant : null;
  };

  const deletions: Deletion[] = [];
  const restored = new Set<SyntaxNode | undefined>();
  for (const edit of edited.edits) {
    if (!edit.deleted.some(isLive)) continue;
    const owner = ownerOf(edit.hunk);
    const others = edited.edits.filter((other) => ownerOf(other.hunk) === owner);
    // A line that only changed places in its function is tried where it now stands.
    const reordered = new Set(others.flatMap(({ added }) => [...byLine(added).values()].map(keyOf)));
    const lost = [...byLine(edit.deleted).values()]
      .filter((line) => !reordered.has(keyOf(line)))
      .flat()
      .filter((token) => isLive(token) && !harmless.some((node) => contains(node, token)));
    for (const hunk of lost.length > 0 ? deletedParts(edit, lost) : []) {
      let mutant = await putBack(hunk);
      if (!mutant && owner) {
        // In a function that was rewritten, the new lines stand for the old ones.
        if (restored.has(owner) || others.some(({ added }) => added.some(isLive))) continue;
        restored.add(owner);
        mutant = await putBack(joined(others.map((other) => other.hunk)));
      }
      const at = mutant?.start ?? rangeOf(after, hunk.added, hunk.at).start;
      deletions.push({ line: after.lineOf(Math.min(at, after.text.length - 1)), mutant });
    }
  }
  return deletions;
}

/** One hunk from the first of these to the last, with the lines between them. */
function joined(hunks: readonly Hunk[]): Hunk {
  const [first, last] = [hunks[0], hunks.at(-1)];
  if (!first || !last) return { at: 1, was: 1, added: [], removed: [] };
  const added = numbers(first.at, last.at + last.added.length - first.at);
  return { ...first, added, removed: numbers(first.was, last.was + last.removed.length - first.was) };
}

/** Puts `old` in place of `range`, without the words at either end that stay the same. */
function narrowed(text: string, range: Range, old: string): Mutant {
  const wordsOf = (part: string): string[] => part.match(/\w+|\s+|./gsu) ?? [];
  const [now, then] = [wordsOf(text.slice(range.start, range.end)), wordsOf(old)];
  let { start, end } = range;
  for (; now.length > 0 && now[0] === then[0]; then.shift()) start += now.shift()?.length ?? 0;
  for (; now.length > 0 && now.at(-1) === then.at(-1); then.pop()) end -= now.pop()?.length ?? 0;
  const [added, deleted] = [now.join(""), then.join("")];
  const how = added.trim()
    ? `${quoted(added)} is ${quoted(deleted)} again`
    : `the deleted ${quoted(deleted)} is put back`;
  return { start, end, text: deleted, how, kind: "effect" };
}

/** The name that `node` declares. A declaration that nothing uses any more makes no difference when it is put back. */
function declaredName(node: SyntaxNode, after: Code): SyntaxNode | undefined {
  if (node.field === "parameter" && node.type === "identifier") return node;
  const left = childOf(node, "left") ?? childOf(node, "pattern");
  if (DECLARATION.test(node.type) || node.type.endsWith("_parameter")) {
    let name = childOf(node, "name") ?? left ?? childOf(node, "property") ?? childOf(node, "type");
    while (name && name.children.length > 0) name = name.children.find(({ text }) => /\w/.test(text));
    return name;
  }
  const isDefinition =
    left && /^assignment(_expression)?$/.test(node.type) && /^((module\.)?exports\.)?\w+$/.test(left.text);
  return isDefinition && !after.text.includes(left.text) ? (left.children.at(-1) ?? left) : undefined;
}

/**
 * Whether a declaration that its own file never named may still have had an effect: a member that overrides an
 * inherited one, or a local variable whose value comes from a call.
 */
function mayActUnnamed(declaration: SyntaxNode, name: string, { root, text }: Code): boolean {
  const owner = nodesAround(root, declaration).findLast((node) => isScope(node) && !contains(declaration, node));
  if (!owner || text.split(/[^\w$]+/).filter((word) => word === name).length > 1) return false;
  if (isFunction(owner))
    return findAll(declaration, ({ type }) => /^call(_expression)?$/.test(type), isFunction).length > 0;
  const inherits = owner.children.some(
    ({ type, field, text }) =>
      (type === "class_heritage" && text.startsWith("extends")) ||
      field === "trait" ||
      (field === "superclasses" && text !== "(object)"),
  );
  const isPrivate = /^(private\b|#)/.test(declaration.text);
  return (inherits && !isPrivate) || PROTOCOL.test(name);
}

const isScope = (node: SyntaxNode): boolean => isFunction(node) || CLASS.test(node.type);

/** The parts of a hunk that lost code and gained none. */
function deletedParts(edit: Edit, lost: readonly Token[]): Hunk[] {
  return edit.added.some(isLive) ? [...removedIn(edit, lost), ...shortenedIn(edit, lost)] : [edit.hunk];
}

/** Whole lines that are gone from between the lines that stayed, with no new line in their place. */
function removedIn({ hunk, added, kept }: Edit, lost: readonly Token[]): Hunk[] {
  const stayed = [
    { at: hunk.at - 1, was: hunk.was - 1 },
    ...[...kept].map(([token, old]) => ({ at: token.line, was: old.line })),
    { at: hunk.at + hunk.added.length, was: hunk.was + hunk.removed.length },
  ];
  const newWords = new Set(added.filter(isWord).map(({ key }) => key));
  return stayed.flatMap(({ at, was }, index) => {
    const next = stayed[index + 1];
    if (!next || next.at <= at) return [];
    const gone = lost.filter(({ line }) => was < line && line < next.was);
    const isReplaced = added.some((token) => isLive(token) && at < token.line && token.line < next.at);
    // Code that was folded into a line nearby is tried there.
    if (gone.length === 0 || isReplaced || gone.some(({ key }) => newWords.has(key))) return [];
    return [
      {
        at: at + 1,
        was: was + 1,
        added: numbers(at + 1, next.at - at - 1),
        removed: numbers(was + 1, next.was - was - 1),
      },
    ];
  });
}

const isWord = ({ key }: Token): boolean => /^["\w]/.test(key);

/** Each line that only became shorter. */
function shortenedIn({ hunk, added, kept }: Edit, lost: readonly Token[]): Hunk[] {
  const grown = new Set(added.map(({ line }) => line));
  const pairs = [...kept];
  return hunk.added.flatMap((line) => {
    const [oldLine, ...others] = new Set(pairs.filter(([token]) => token.line === line).map(([, old]) => old.line));
    if (grown.has(line) || !oldLine || others.length > 0 || !lost.some((token) => token.line === oldLine)) return [];
    const isSplit = pairs.some(([token, old]) => old.line === oldLine && token.line !== line);
    return isSplit ? [] : [{ at: line, was: oldLine, added: [line], removed: [oldLine] }];
  });
}

/** Whole lines, or the start of line `at` when there are none. */
function rangeOf({ text }: Code, lines: readonly number[], at: number): Range {
  const startOf = (line: number): number => {
    let offset = 0;
    for (let count = 1; count < line; count++) offset = text.indexOf("\n", offset) + 1 || text.length;
    return offset;
  };
  const first = lines[0] ?? at;
  return { start: startOf(first), end: startOf(first + lines.length) };
}

export async function isValid(code: Code, mutant: Mutant): Promise<boolean> {
  const mutated = await codeOf(code.path, applied(code.text, [mutant]), false);
  return !!mutated && findAll(mutated.root, isError).length <= findAll(code.root, isError).length;
}
