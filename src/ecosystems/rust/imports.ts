import { posix } from "node:path";
import { childOf, isComment, type SyntaxNode } from "../../syntax/parse.ts";
import { fromSyntax, type Import, type ImportReader } from "../imports.ts";

/** Where the modules that a file declares are. */
export function moduleFolderOf(path: string): string {
  return /(^|\/)(lib|main|mod)\.rs$/.test(path) ? posix.dirname(path) : path.slice(0, -".rs".length);
}

function importsAt(node: SyntaxNode, path: string, parent: SyntaxNode | undefined): Import[] {
  // Any path may start with a crate, in a macro's input too.
  const crates = node.children.filter(({ type }, at) => type === "identifier" && node.children[at + 1]?.type === "::");
  if (/^(use_declaration|use_as_clause|extern_crate_declaration)$/.test(node.type))
    crates.push(...node.children.filter(({ type }) => type === "identifier"));
  if (node.type !== "mod_item" || childOf(node, "body"))
    return crates.map(({ text }) => ({ name: text, places: [], statement: parent?.text ?? "" }));
  const before = parent?.children.filter((other) => other.end <= node.start && !isComment(other)) ?? [];
  const attributes = before.slice(before.findLastIndex(({ type }) => type !== "attribute_item") + 1);
  // The product does not import a module that exists only under test.
  if (attributes.some(({ text }) => /\btest\b/.test(text))) return [];
  const name = childOf(node, "name")?.text ?? "";
  return [
    { name: `./${name}`, places: [posix.join(moduleFolderOf(path), name), posix.join(posix.dirname(path), name)] },
  ];
}

export const imports: ImportReader = {
  endings: [".rs", "/mod.rs", "/src/lib.rs"],
  read: fromSyntax("rust", importsAt),
};
