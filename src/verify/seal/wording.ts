// Reduces a test file to what it says: its words, without layout, quotes, punctuation, comments or imports.

export interface Wording {
  /** Each line's words, with a space after each. */
  lines: string[];
  /** Offsets in the joined lines at which words may be added: between lines, statements, or the items of a list. */
  seams: Set<number>;
}

interface Syntax {
  literal: RegExp;
  comment: RegExp;
}

// Strings are matched a stretch at a time, since a group for each character overflows the stack on a large fixture.
const QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'/;
const SLASH_COMMENT = /\/\*[\s\S]*?(?:\*\/|$)|(?<!:)\/\/.*/;
const DATA: Syntax = { literal: /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/, comment: /(?!)/ };
const SYNTAXES: [RegExp, Syntax][] = [
  [/\.py$/, { literal: either(/"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}/, QUOTED), comment: /#.*|\\\r?\n/ }],
  [/\.(sh|bats|rb)$/, { literal: QUOTED, comment: /(?<!\S)#.*/ }],
  [
    /\.rs$/,
    { literal: /\bb?r#+"[\s\S]*?"#+|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'(?:[^'\\\n]|\\.)'/, comment: SLASH_COMMENT },
  ],
  [
    /\.([cm]?[jt]sx?|go|java|kt|c|cc|cpp|h|cs|php|swift)$/,
    // The last form is a regular expression, which may hold a lone quote or bracket.
    {
      literal: either(QUOTED, /`[^`\\]*(?:\\[\s\S][^`\\]*)*`|\/(?<=[(,=:] ?\/)(?![/*])(?:[^/\\\n]|\\.)+\//),
      comment: SLASH_COMMENT,
    },
  ],
];
const WORD = /[^\s"'`,;:.()[\]{}\\=!<>+*/-]+|[=!<>+*/-]/g;
const WORD_OR_BREAK = either(WORD, /\n/);
/** A round bracket after a name or another bracket is a call's, and an added argument changes the call. */
const STRUCTURE = /(?<call>(?<=[\w)\]])\()|[\n,;()[\]{}]/;

/** Adding a test often rewrites these. The sealed run has the base's, so nothing hides in them. */
const IMPORTS = [
  /^[ \t]*import\s[^;"'()]{0,4000}["'][^"'\n]*["']/gm,
  /^[ \t]*(?:from \S+ )?import (?:\([^)]{0,4000}\)|.*)/gm,
  /^[ \t]*(?:const|let|var) (?:\{[^}]{0,4000}\}|\w+) = require\(.*/gm,
  /^[ \t]*use [^;]{0,4000};/gm,
];

function either(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "g");
}

export function wordingOf(path: string, text: string): Wording {
  const syntax = SYNTAXES.find(([names]) => names.test(path))?.[1] ?? DATA;
  const code = syntax === DATA ? text : withoutAsides(text, syntax);
  const lines: string[] = [];
  const seams = new Set([0]);
  const openBrackets: { isCall: boolean; commas: number[] }[] = [];
  const lists: { commas: number[]; end: number }[] = [];
  let [line, offset] = ["", 0];
  const endLine = (): void => {
    if (line) lines.push(line);
    line = "";
    seams.add(offset);
  };
  for (const { 0: token, groups } of code.matchAll(either(syntax.literal, STRUCTURE, WORD))) {
    if (token === ";") seams.add(offset);
    else if (token === ",") openBrackets.at(-1)?.commas.push(offset);
    else if (/^[([{]$/.test(token)) openBrackets.push({ isCall: Boolean(groups?.call), commas: [] });
    else if (/^[)\]}]$/.test(token)) {
      const bracket = openBrackets.pop();
      if (bracket && !bracket.isCall) lists.push({ commas: bracket.commas, end: offset });
    } else {
      for (const word of token.match(WORD_OR_BREAK) ?? []) {
        if (word === "\n") endLine();
        else [line, offset] = [`${line}${word} `, offset + word.length + 1];
      }
    }
  }
  endLine();
  // Outer lists first. What follows a list's end must not pass for one of its items.
  for (const { commas, end } of lists.reverse()) if (seams.has(end)) for (const comma of commas) seams.add(comma);
  return { lines, seams };
}

function withoutAsides(text: string, { literal, comment }: Syntax): string {
  const code = text.replace(new RegExp(`(${literal.source})|${comment.source}`, "g"), (_, kept = " ") => kept);
  return IMPORTS.reduce((rest, pattern) => rest.replace(pattern, ""), code);
}
