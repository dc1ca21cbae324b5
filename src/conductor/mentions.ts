// The files and addresses that the operator's words name, and which of them the operator plainly hands over.
export interface Mention {
  /** `marked` is a path after "@", and `bare` a path without one. */
  kind: "marked" | "bare" | "address";
  name: string;
}

/** A terminal escapes or quotes the spaces in the name of a file that is dropped on it. */
const WORD = String.raw`(?:\\.|[^\s\\])+`;
const ROOT = String.raw`(?:~|\.\.|file://)?/`;
const MARKED = String.raw`@(?:"(?<markedQuoted>[^"\n]{1,4096})"|(?<marked>${WORD}))`;
const ADDRESS = String.raw`(?<address>\bhttps?://[^\s<>"]+)`;
const ANY_MENTION = new RegExp(
  [
    ADDRESS,
    String.raw`(?<![\w@/.])${MARKED}`,
    String.raw`(?<quote>["'\x60])(?<bareQuoted>${ROOT}[^\n]{1,4096}?)\k<quote>`,
    String.raw`(?<![^\s(\[<])(?<bare>${ROOT}${WORD})`,
  ].join("|"),
  "g",
);

/**
 * A short paste cannot be told from typing, so an "@" counts only where a person would write one: at the start of a word
 * of prose. Programs print it inside a word (`file=@x`), in quotes (`'@/x'`) or as an option's value (`curl -d @x`).
 */
const HANDED_OVER = new RegExp(
  [
    ADDRESS,
    String.raw`(?<=(?:^|[\s，、：。])[(（]?)(?<!(?:^|\s)--?\w[\w-]{0,40}[ \t]{1,9})${MARKED}`,
    // These match only so that what they enclose is passed over.
    String.raw`(?<!\w)(?<quote>["'\x60])[^\n]{0,4096}?\k<quote>(?!\w)`,
  ].join("|"),
  "g",
);
/** A fence that is never closed runs to the end, as in Markdown. */
const CODE_BLOCK = /^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|(?!.))/gms;
/** A quotation, a shell's prompt or trace, and indented output such as a stack trace. An item of a list is prose. */
const QUOTED_LINE = /^(?: {0,3}(?:>|[$+] )|(?: {4}|\t)(?![ \t]*(?:[-*]|\d+\.) )).*/gm;
const CLOSERS = ".,;:!?)]}>'\"`。，、）";

function trimmed(word: string): string {
  let end = word.length;
  while (end > 0 && CLOSERS.includes(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

const unescaped = (word: string): string =>
  trimmed(word)
    .replace(/\\(.)/g, "$1")
    .replace(/#L\d+(-L?\d+)?$/, "");

function find(pattern: RegExp, text: string): Mention[] {
  const all = [...text.matchAll(pattern)].map(({ groups = {} }): Mention => {
    const { address, marked, markedQuoted, bare = "", bareQuoted } = groups;
    if (address) return { kind: "address", name: trimmed(address) };
    if (marked || markedQuoted) return { kind: "marked", name: markedQuoted ?? unescaped(marked ?? "") };
    return { kind: "bare", name: bareQuoted ?? unescaped(bare) };
  });
  return [...new Map(all.filter(({ name }) => name).map((one) => [one.name, one])).values()];
}

/** In order, and each once. What a block of code holds is an example, and names nothing. */
export function mentionsIn(words: string): Mention[] {
  return find(ANY_MENTION, words.replace(CODE_BLOCK, ""));
}

/** The paths with "@", and the addresses, that stand in the operator's own prose. */
export function handedOverIn(typed: string): Mention[] {
  return find(HANDED_OVER, typed.replace(CODE_BLOCK, "").replace(QUOTED_LINE, ""));
}
