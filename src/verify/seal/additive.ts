import { type Wording, wordingOf } from "./wording.ts";

/**
 * Whether `after` keeps every line of `before`, in order: tests were added, and none was edited or removed. Layout,
 * quotes, punctuation, comments and imports do not count.
 */
export function onlyAdds(path: string, before: string, after: string): boolean {
  if (before === after) return true;
  if (/[\0\ufffd]/.test(before + after)) return false;
  const { lines } = wordingOf(path, before);
  const current = wordingOf(path, after);
  const text = current.lines.join("");
  let [matched, from] = [0, 0];
  while (matched < lines.length) {
    const start = text.indexOf(lines[matched] ?? "", from);
    if (start < 0) return false;
    const run = runAt(text, current.seams, start, lines, matched);
    [matched, from] = run ? [run.matched, run.end] : [matched, start + 1];
  }
  return true;
}

/** A formatter may join old lines, so they are taken together until one ends where something may be added. */
function runAt(
  text: string,
  seams: Wording["seams"],
  start: number,
  lines: readonly string[],
  first: number,
): { matched: number; end: number } | null {
  if (!seams.has(start)) return null;
  let end = start;
  for (let index = first; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (!text.startsWith(line, end)) break;
    end += line.length;
    if (seams.has(end)) return { matched: index + 1, end };
  }
  return null;
}
