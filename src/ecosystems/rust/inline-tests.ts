// Rust keeps tests inside source files, so they are sealed item by item.
import { posix } from "node:path";
import { childOf, isComment, parse, type SyntaxNode } from "../../syntax/parse.ts";
import { moduleFolderOf } from "./imports.ts";

interface Item {
  /** Such as "mod tests", numbered when it repeats. */
  key: string;
  /** Includes the blank space before the item. */
  start: number;
  end: number;
}

/** Matched against an attribute's tokens, without spaces, comments or strings. */
const MARKS: Record<string, RegExp> = {
  mod: /^#\[cfg\((all\((.*,)?)?test[,)]/,
  fn: /^#\[(\w*::)*test[\](]/,
};

/** The text of a file's test modules and test functions. */
export async function rustTests(source: string): Promise<string> {
  return (await itemsOf(source)).map(({ start, end }) => source.slice(start, end)).join("\n");
}

/** `source` with the tests of `other` in place of its own. */
export async function withRustTests(source: string, other: string): Promise<string> {
  const wanted = new Map((await itemsOf(other)).map(({ key, start, end }) => [key, other.slice(start, end)]));
  let [result, from] = ["", 0];
  for (const { key, start, end } of await itemsOf(source)) {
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
export async function rustTestFiles(path: string, source: string): Promise<string[]> {
  // This is asked of every file in a repository, and few need parsing.
  if (!/\bmod\s+\w+\s*;/.test(source)) return [];
  const folder = moduleFolderOf(path);
  const items = await itemsOf(source);
  const names = items.flatMap(({ key, end }) => (source[end - 1] === ";" ? (key.split(" ")[1] ?? []) : []));
  return names.flatMap((name) => [posix.join(folder, `${name}.rs`), posix.join(folder, name, "mod.rs")]);
}

export async function itemsOf(source: string): Promise<Item[]> {
  if (!/\btest\s*[\](),]/.test(source)) return [];
  const root = await parse("rust", source);
  // Where the tests cannot be told from the rest, the whole file is sealed.
  if (!root) return [{ key: "file", start: 0, end: source.length }];
  const seen = new Map<string, number>();
  return [...testsIn(root, source)].map((item) => {
    seen.set(item.key, (seen.get(item.key) ?? 0) + 1);
    return { ...item, key: `${item.key} ${seen.get(item.key)}` };
  });
}

function* testsIn(parent: SyntaxNode, source: string): Generator<Item> {
  const nodes = parent.children.filter((node) => !isComment(node));
  for (let index = 0; index < nodes.length; index++) {
    const first = index;
    const attributes: string[] = [];
    // In a macro's input, such as proptest's, an attribute is two tokens.
    for (let node = nodes[index]; node && /^(attribute_item|#)$/.test(node.type); node = nodes[++index])
      attributes.push(node.type === "#" ? `#${tokensOf(nodes[++index])}` : tokensOf(node));
    const node = nodes[index];
    if (!node) return;
    const item = attributes.length > 0 ? itemAt(nodes, index) : undefined;
    if (item && attributes.some((attribute) => MARKS[item.kind]?.test(attribute))) {
      const start = startOf(source, nodes[first - 1]?.end ?? 0, nodes[first]?.start ?? 0);
      yield { key: `${item.kind} ${item.name}`, start, end: nodes[item.last]?.end ?? source.length };
      index = item.last;
    } else if (node.text.includes("test")) yield* testsIn(node, source);
  }
}

/** The module or function that starts at `index`. It is one node, or a run of tokens in a macro's input. */
function itemAt(nodes: SyntaxNode[], index: number): { kind: string; name: string; last: number } | undefined {
  const node = nodes[index];
  const kind = node?.type === "mod_item" ? "mod" : node?.type === "function_item" ? "fn" : undefined;
  if (kind) return { kind, name: childOf(node, "name")?.text ?? "", last: index };
  if (!/^(pub|async|fn|mod)$/.test(node?.text ?? "")) return undefined;
  let last = index;
  while (last < nodes.length - 1 && !/^[{;]/.test(nodes[last]?.text ?? "")) last++;
  const [keyword, name] = nodes.slice(index, last).filter(({ text }) => !/^(pub$|async$|\()/.test(text));
  return keyword && name?.type === "identifier" ? { kind: keyword.text, name: name.text, last } : undefined;
}

/** Comments above an item go with it, because a doc comment left behind does not compile. */
function startOf(source: string, previousEnd: number, itemStart: number): number {
  const lineEnd = source.indexOf("\n", previousEnd);
  return previousEnd > 0 && lineEnd >= 0 && lineEnd < itemStart ? lineEnd : previousEnd;
}

function tokensOf(node: SyntaxNode | undefined): string {
  if (!node || isComment(node) || node.type.endsWith("string_literal")) return "";
  return node.children.length > 0 ? node.children.map(tokensOf).join("") : node.text;
}
