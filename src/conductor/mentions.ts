// The files and addresses that the operator's words name.
export interface Mention {
  /** `marked` is a path after "@". A `bare` path may only be talked about, so it is read with more care. */
  kind: "marked" | "bare" | "address";
  name: string;
}

const CODE_BLOCK = /^ {0,3}(`{3,}|~{3,}).*?^ {0,3}\1/gms;
/** A terminal escapes or quotes the spaces in the name of a file that is dropped on it. */
const WORD = String.raw`(?:\\.|[^\s\\])+`;
const ROOT = String.raw`(?:~|\.\.|file://)?/`;
const MENTION = new RegExp(
  [
    String.raw`(?<address>\bhttps?://[^\s<>"]+)`,
    String.raw`(?<![\w@/.])@(?:"(?<markedQuoted>[^"\n]{1,4096})"|(?<marked>${WORD}))`,
    String.raw`(?<quote>["'\x60])(?<bareQuoted>${ROOT}[^\n]{1,4096}?)\k<quote>`,
    String.raw`(?<![^\s(\[<])(?<bare>${ROOT}${WORD})`,
  ].join("|"),
  "g",
);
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

/** In order, and each once. What a block of code holds is an example, and names nothing. */
export function mentionsIn(words: string): Mention[] {
  const all = [...words.replace(CODE_BLOCK, "").matchAll(MENTION)].map(({ groups = {} }): Mention => {
    const { address, marked, markedQuoted, bare = "", bareQuoted } = groups;
    if (address) return { kind: "address", name: trimmed(address) };
    if (marked || markedQuoted) return { kind: "marked", name: markedQuoted ?? unescaped(marked ?? "") };
    return { kind: "bare", name: bareQuoted ?? unescaped(bare) };
  });
  const marked = new Set(all.filter(({ kind }) => kind === "marked").map(({ name }) => name));
  const kept = all.filter(({ kind, name }) => name && !(kind === "bare" && marked.has(name)));
  return [...new Map(kept.map((one) => [one.name, one])).values()];
}
