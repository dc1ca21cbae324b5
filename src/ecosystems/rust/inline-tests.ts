// Rust keeps tests inside source files, so they are sealed item by item.
import { posix } from "node:path";

interface Item {
  /** Such as "mod tests", numbered when it repeats. */
  key: string;
  /** Includes the blank space before the item. */
  start: number;
  end: number;
}

const LITERAL = /\/\/.*|\/\*|\bb?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'/gu;
const ITEM = /((?:#\s*\[[^\]]*\]\s*)+)(?:pub(?:\([^)]*\))?\s+)?(?:async\s+)?(mod|fn)\s+(\w+)/g;
const MARKS = { mod: /cfg\s*\(\s*(all\s*\(([^)]*,)?\s*)?test\b/, fn: /\[\s*(\w+::)*test\b/ };

/** The text of a file's test modules and test functions. */
export function rustTests(source: string): string {
  return itemsOf(source)
    .map(({ start, end }) => source.slice(start, end))
    .join("\n");
}

/** `source` with the tests of `other` in place of its own. */
export function withRustTests(source: string, other: string): string {
  const wanted = new Map(itemsOf(other).map(({ key, start, end }) => [key, other.slice(start, end)]));
  let [result, from] = ["", 0];
  for (const { key, start, end } of itemsOf(source)) {
    result += source.slice(from, start) + (wanted.get(key) ?? "");
    wanted.delete(key);
    from = end;
  }
  result += source.slice(from);
  return wanted.size > 0
    ? `${result.trimEnd()}${[...wanted.values()].map((item) => `\n\n${item.trimStart()}`).join("")}\n`
    : result;
}

/** The files that `#[cfg(test)] mod name;` may refer to. */
export function rustTestFiles(path: string, source: string): string[] {
  const folder = /(^|\/)(lib|main|mod)\.rs$/.test(path) ? posix.dirname(path) : path.slice(0, -".rs".length);
  const names = itemsOf(source).flatMap(({ key, end }) => (source[end - 1] === ";" ? (key.split(" ")[1] ?? []) : []));
  return names.flatMap((name) => [posix.join(folder, `${name}.rs`), posix.join(folder, name, "mod.rs")]);
}

function itemsOf(source: string): Item[] {
  if (!source.includes("test")) return [];
  const code = withoutLiterals(source);
  const items: Item[] = [];
  const seen = new Map<string, number>();
  for (const match of code.matchAll(ITEM)) {
    const [header, attributes = "", kind, name] = match;
    const previousEnd = items.at(-1)?.end ?? 0;
    if (match.index < previousEnd || !MARKS[kind === "mod" ? "mod" : "fn"].test(attributes)) continue;
    const title = `${kind} ${name}`;
    seen.set(title, (seen.get(title) ?? 0) + 1);
    // Comments above the item go with it: a doc comment left behind does not compile.
    const gapStart = previousEnd + code.slice(previousEnd, match.index).trimEnd().length;
    const lineEnd = source.indexOf("\n", gapStart);
    const start = gapStart > 0 && lineEnd >= 0 && lineEnd < match.index ? lineEnd : gapStart;
    items.push({ key: `${title} ${seen.get(title)}`, start, end: endOfItem(code, match.index + header.length) });
  }
  return items;
}

function endOfItem(code: string, from: number): number {
  let depth = 0;
  for (let index = from; index < code.length; index++) {
    if (code[index] === "{") depth++;
    else if (code[index] === "}" ? --depth === 0 : code[index] === ";" && depth === 0) return index + 1;
  }
  return code.length;
}

/** Blanks comments, strings and characters, and keeps every offset. */
function withoutLiterals(source: string): string {
  const pattern = new RegExp(LITERAL);
  let result = "";
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === "/*") pattern.lastIndex = endOfComment(source, match.index);
    const filler = match[0].startsWith("/") ? " " : "_";
    result += source.slice(result.length, match.index) + filler.repeat(pattern.lastIndex - match.index);
  }
  return result + source.slice(result.length);
}

function endOfComment(source: string, start: number): number {
  let depth = 0;
  for (const mark of source.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return start + mark.index + 2;
  }
  return source.length;
}
