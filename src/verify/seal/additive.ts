const CODE = /\.([cm]?[jt]sx?|py|rs|go|sh|bats|rb|java|kt|c|cc|cpp|h|cs|php|swift)$/;
const HASH_COMMENTS = /\.(py|sh|bats|rb)$/;

/** Adding a test often rewrites these. The sealed run has the base's, so nothing hides in them. */
const IMPORTS = [
  /^[ \t]*import\s[^;"'()]{0,4000}["'][^"'\n]*["']/gm,
  /^[ \t]*(?:from \S+ )?import (?:\([^)]{0,4000}\)|.*)/gm,
  /^[ \t]*(?:const|let|var) (?:\{[^}]{0,4000}\}|\w+) = require\(.*/gm,
  /^[ \t]*use [^;]{0,4000};/gm,
];

/**
 * Whether `after` keeps every line of `before`, in order: tests were added, and none was edited or removed. Layout,
 * quotes, punctuation, comments and imports do not count.
 */
export function onlyAdds(path: string, before: string, after: string): boolean {
  if (before === after) return true;
  if (/[\0\ufffd]/.test(before + after)) return false;
  const kept = ` ${linesOf(path, after).join(" ")} `;
  let from = 0;
  return linesOf(path, before).every((line) => {
    const index = kept.indexOf(` ${line} `, from);
    from = index + line.length + 1;
    return index >= 0;
  });
}

function linesOf(path: string, text: string): string[] {
  const comments = HASH_COMMENTS.test(path)
    ? /(^|[ \t])#(?![^\n]*["']).*|^[ \t]*#.*/gm
    : /^[ \t]*\/\*[\s\S]*?(?:\*\/|(?![\s\S]))|(^|[ \t])\/\/ .*|^[ \t]*\/\/.*/gm;
  const code = CODE.test(path)
    ? [comments, ...IMPORTS].reduce((rest, pattern) => rest.replace(pattern, ""), text)
    : text;
  return code.split("\n").flatMap((line) => line.match(/[^\s"'`,;:.()[\]{}\\=!<>+*/-]+|[=!<>+*/-]/gu)?.join(" ") ?? []);
}
