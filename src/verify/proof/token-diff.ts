// Which tokens a change really adds and deletes, once layout and moved code are set aside.
import { groupBy } from "../../platform/lists.ts";
import { contains } from "../../syntax/walk.ts";
import type { ChangedFile, Code, Hunk } from "./changes.ts";
import { byLine, isLive, keyOf, type Token, tokensOf } from "./tokens.ts";

/** Past this many pairs of tokens, a hunk counts as rewritten whole. */
const MAX_PAIRS = 4_000_000;
/** Fewer equal lines in a row may be chance, unless they are a whole definition. */
const MIN_MOVED_LINES = 3;

export interface Edit {
  hunk: Hunk;
  added: Token[];
  deleted: Token[];
  /** Each token that stayed, with its old self. */
  kept: Map<Token, Token>;
  /** Tokens that stayed, and beside which their line lost something that nothing replaces. */
  cut: Token[];
  /** Where one token took the place of one other, or of none. */
  swaps: { token: Token; old: Token | undefined }[];
}

export interface EditedFile {
  file: ChangedFile;
  /** All tokens of the new version. */
  tokens: Token[];
  edits: Edit[];
}

export function editsIn(files: readonly ChangedFile[]): EditedFile[] {
  const read = files.map((file) => {
    const [old, tokens] = [file.before ? tokensOf(file.before) : [], file.after ? tokensOf(file.after) : []];
    return { file, tokens, oldLines: byLine(old), newLines: byLine(tokens) };
  });
  const only = (lines: Map<number, Token[]>, wanted: ReadonlySet<number>): Token[][] =>
    [...lines].flatMap(([line, tokens]) => (wanted.has(line) ? [tokens] : []));
  const moved = movedTokens(
    read.map(({ file, oldLines, newLines }) => ({
      file,
      removed: only(oldLines, file.removed),
      added: only(newLines, file.added),
    })),
  );
  return read.map(({ file, tokens, oldLines, newLines }) => {
    const inPlace = (lines: Map<number, Token[]>, numbers: readonly number[]): Token[] =>
      numbers.flatMap((line) => lines.get(line) ?? []).filter((token) => !moved.has(token));
    const edits = file.hunks.map((hunk) =>
      compare(hunk, inPlace(oldLines, hunk.removed), inPlace(newLines, hunk.added)),
    );
    return { file, tokens, edits };
  });
}

/**
 * The tokens, old and new, of lines that went unchanged into a new function or to the top level of another file.
 * Lines that only changed places in code that was there are not among them, since their order may matter.
 */
function movedTokens(files: readonly { file: ChangedFile; removed: Token[][]; added: Token[][] }[]): Set<Token> {
  const moved = new Set<Token>();
  const removedLines = files.flatMap(({ file, removed }) =>
    removed.map((_, index) => ({ file, lines: removed, index })),
  );
  const origins = groupBy(removedLines, ({ lines, index }) => keyOf(lines[index]));
  for (const { file, added } of files) {
    const { after } = file;
    for (let at = 0; after && at < added.length; at++) {
      const runs = (origins.get(keyOf(added[at])) ?? []).slice(0, 20).map(({ file: from, lines, index }) => {
        const hasMoved = (offset: number): boolean => {
          const [[token] = [], [old] = []] = [added[at + offset], lines[index + offset]];
          if (!token || !old || moved.has(old) || keyOf(added[at + offset]) !== keyOf(lines[index + offset]))
            return false;
          if (
            from === file &&
            file.hunks.some((hunk) => hunk.added.includes(token.line) && hunk.removed.includes(old.line))
          )
            return false;
          const functions = added[at + offset]?.flatMap((each) => each.functions) ?? [];
          return (
            functions.some(({ start }) => file.added.has(after.lineOf(start))) ||
            (functions.length === 0 && from !== file)
          );
        };
        let length = 0;
        while (hasMoved(length)) length++;
        return lines.slice(index, index + length);
      });
      const [old = []] = runs.sort((one, other) => other.length - one.length);
      const run = added.slice(at, at + old.length);
      if (old.length < MIN_MOVED_LINES && !holdsDefinition(after, run.flat())) continue;
      for (const token of [...old, ...run].flat()) moved.add(token);
      at += old.length - 1;
    }
  }
  return moved;
}

/** Whether the tokens are all that a function or a top-level statement has. */
function holdsDefinition({ root, text }: Code, tokens: readonly Token[]): boolean {
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (!first || !last) return false;
  return [...last.functions, ...root.children.filter((node) => contains(node, last))].some(
    ({ start, end }) => first.start <= start && !/\w/.test(text.slice(last.end, end)),
  );
}

function compare(hunk: Hunk, old: readonly Token[], tokens: readonly Token[]): Edit {
  const kept = commonTokens(old, tokens);
  // The few tokens that a rewritten line shares with the old code are chance.
  for (const line of byLine(tokens).values())
    if (line.filter((token) => kept.has(token)).length * 2 < line.length) for (const token of line) kept.delete(token);
  const stayed = new Set(kept.values());
  const positions = new Map(old.map((token, index) => [token, index]));
  const positionOf = (index: number, edge: number): number | undefined => {
    const token = tokens[index];
    return token ? positions.get(kept.get(token) ?? token) : edge;
  };
  const swaps = tokens.flatMap((token, index) => {
    const [left, right] = [positionOf(index - 1, -1), positionOf(index + 1, old.length)];
    if (kept.has(token) || kept.size === 0 || left === undefined || right === undefined || right - left > 2) return [];
    return [{ token, old: right - left === 2 ? old[left + 1] : undefined }];
  });
  const cut = tokens.filter((token, index) =>
    [-1, 1].some((step) => {
      const [was, next] = [kept.get(token), tokens[index + step]];
      const lost = was && old[(positions.get(was) ?? 0) + step];
      const isReplaced = next?.line === token.line && !kept.has(next) && isLive(next);
      return lost && lost.line === was.line && isLive(lost) && !stayed.has(lost) && !isReplaced;
    }),
  );
  return {
    hunk,
    cut,
    added: tokens.filter((token) => !kept.has(token)),
    deleted: old.filter((token) => !stayed.has(token)),
    kept,
    swaps,
  };
}

/** The longest common subsequence. */
function commonTokens(old: readonly Token[], tokens: readonly Token[]): Map<Token, Token> {
  const pairs = new Map<Token, Token>();
  const isSame = old.length === tokens.length && old.every(({ key }, index) => key === tokens[index]?.key);
  if (isSame) return new Map(tokens.map((token, index) => [token, old[index] ?? token]));
  if (old.length * tokens.length > MAX_PAIRS) return pairs;
  const width = tokens.length + 1;
  const lengths = new Uint16Array((old.length + 1) * width);
  const at = (row: number, column: number): number => lengths[row * width + column] ?? 0;
  for (let row = old.length - 1; row >= 0; row--)
    for (let column = tokens.length - 1; column >= 0; column--)
      lengths[row * width + column] =
        old[row]?.key === tokens[column]?.key
          ? at(row + 1, column + 1) + 1
          : Math.max(at(row + 1, column), at(row, column + 1));
  for (let row = 0, column = 0; ; ) {
    const [was, token] = [old[row], tokens[column]];
    if (!was || !token) return pairs;
    if (was.key === token.key) pairs.set(token, was);
    const skipsOld = was.key !== token.key && at(row + 1, column) >= at(row, column + 1);
    if (was.key === token.key || skipsOld) row++;
    if (!skipsOld) column++;
  }
}
