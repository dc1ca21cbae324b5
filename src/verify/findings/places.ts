// Finds a file and a line in a text. A place is a help to the reader, and never decides a verdict.
import { posix } from "node:path";
import type { Place } from "../../campaign/verification.ts";

const MAX_PLACES_IN_LOG = 10;
/** `a.js:3`, `a.ts(3,1)`, Python's `"a.py", line 3`, or a path that ends its line, as the heading of a list. */
const MENTION = /(?<![\w@./-])([\w@./-]+\.\w+)(?:(?::|\(|", line )(\d+)|$)/;
const UNDER_HEADING = /^\s+(\d+):\d+\s/;

/** Each title is looked for after the one before it, so that a namesake in another suite is passed over. */
export function lineOfTest(text: string, titles: readonly string[]): number | null {
  let offset = -1;
  for (const title of titles.filter(Boolean)) {
    const forms = [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title}(`, `class ${title}`];
    const found = forms.map((form) => text.indexOf(form, offset + 1)).filter((at) => at >= 0);
    if (found.length > 0) offset = Math.min(...found);
  }
  return offset < 0 ? null : text.slice(0, offset).split("\n").length;
}

/** The places that a linter or compiler names. Those that it also named on the base count only if there is no other. */
export function logPlaces(log: string, baseLog: string, paths: readonly string[], cwd = "."): Place[] {
  const shapeOf = (row: string): string => row.replace(/\d+/g, "#").trim();
  const old = new Set(baseLog.split("\n").map(shapeOf));
  const found: (Place & { isNew: boolean })[] = [];
  const files = new Map<string, string | undefined>();
  let heading: string | undefined;
  for (const row of log.split("\n").map((whole) => whole.slice(0, 500).trimEnd())) {
    const [, name, number] = row.match(MENTION) ?? [];
    if (name && !files.has(name)) files.set(name, fileNamed(name, paths, cwd));
    if (name && !number) heading = files.get(name);
    const listed = row.match(UNDER_HEADING)?.[1];
    const [path, line] = listed ? [heading, listed] : [files.get(name ?? ""), number];
    // A formatter names a file and no line.
    if (path && (line || /^\[?(warn|would reformat)/i.test(row)))
      found.push({ path, line: line ? Number(line) : null, isNew: !old.has(shapeOf(row)) });
  }
  const shown = found.some(({ isNew }) => isNew) ? found.filter(({ isNew }) => isNew) : found;
  const distinct = new Map(shown.map(({ path, line }) => [`${path}:${line}`, { path, line }]));
  return [...distinct.values()].slice(0, MAX_PLACES_IN_LOG);
}

/** A tool prints a path that is absolute, or from where it runs, or from the root, or from its own package. */
function fileNamed(name: string, paths: readonly string[], cwd: string): string | undefined {
  if (name.includes("node_modules/")) return undefined;
  if (paths.includes(posix.join(cwd, name))) return posix.join(cwd, name);
  const tail = name.replace(/^(\.\.?\/)+/, "");
  if (paths.includes(tail)) return tail;
  if (name.startsWith("/"))
    return paths.filter((path) => name.endsWith(`/${path}`)).sort((left, right) => right.length - left.length)[0];
  const matches = paths.filter((path) => path.endsWith(`/${tail}`));
  return matches.length === 1 ? matches[0] : undefined;
}
