// The files and addresses that the operator's words name, and which of them the operator plainly hands over.
import { proseOf, withoutCodeBlocks } from "./prose.ts";

export interface Mention {
  /** `marked` is a path after "@", and `bare` a path without one. */
  kind: "marked" | "bare" | "address";
  name: string;
}

/** A terminal escapes or quotes the spaces in the name of a file that is dropped on it. */
const WORD = String.raw`(?:\\.|(?!,@)[^\s\\，、。])+`;
/** Chinese, Japanese and Korean, where a name stands in a sentence with no spaces round it. */
const UNSPACED = String.raw`\u3001-\u9fff\uac00-\ud7af\uff01-\uff5e`;
const ROOT = String.raw`(?:~|\.\.|file://)?/`;
const MARKED = String.raw`@(?:(?<markedQuoted>"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|“[^”\n]{1,4096}”)|(?<marked>${WORD}))`;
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
    String.raw`(?<=(?:^|[\s${UNSPACED}]|\s@\S{1,300},|^@\S{1,300},)\(?\*{0,2})(?<!(?:^|\s)--?\w[\w-]{0,40}(?:[ \t]|\\\n){1,20})${MARKED}`,
    // These match only so that what they enclose is passed over.
    String.raw`(?<!\w)(?<quote>["'\x60])[^\n]{0,4096}?\k<quote>(?!\w)`,
    String.raw`(?<!\S)"[^"]{0,4096}"(?!\w)|“[^”]{0,4096}”|‘[^’]{0,4096}’|「[^」]{0,4096}」`,
  ].join("|"),
  "g",
);
const CLOSERS = ".,;:!?)]}>'\"`*）”";
const WORDS_AFTER_EXTENSION = new RegExp(String.raw`(?<=\.\w{1,10})(?:['’]s|[${UNSPACED}][^/.]*)$`);

function trimmed(word: string): string {
  let end = word.length;
  while (end > 0 && CLOSERS.includes(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

const unescaped = (word: string): string =>
  trimmed(word)
    .replace(/\\(.)/g, "$1")
    .replace(WORDS_AFTER_EXTENSION, "")
    .replace(/#L\d+(-L?\d+)?$/, "");

function find(pattern: RegExp, text: string): Mention[] {
  const all = [...text.matchAll(pattern)].map(({ groups = {} }): Mention => {
    const { address, marked, markedQuoted, bare = "", bareQuoted } = groups;
    if (address) return { kind: "address", name: trimmed(address) };
    if (marked || markedQuoted) return { kind: "marked", name: markedQuoted?.slice(1, -1) ?? unescaped(marked ?? "") };
    return { kind: "bare", name: bareQuoted ?? unescaped(bare) };
  });
  return [...new Map(all.filter(({ name }) => name).map((one) => [one.name, one])).values()];
}

/** In order, and each once. What a block of code holds is an example, and names nothing. */
export function mentionsIn(words: string): Mention[] {
  return find(ANY_MENTION, withoutCodeBlocks(words));
}

/** The paths with "@", and the addresses, that stand in the operator's own prose. */
export function handedOverIn(typed: string): Mention[] {
  return find(HANDED_OVER, proseOf(typed));
}
