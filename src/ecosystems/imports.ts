// What a stack says about the imports of a source file. verify/imports.ts finds the files that they mean.
import { posix } from "node:path";
import { parse, type SyntaxNode } from "../syntax/parse.ts";
import { visit } from "../syntax/walk.ts";

export interface ImportReader {
  /** What an import leaves out of a file's path. One that starts with "/*" means each such file in a folder. */
  endings: string[];
  /** Null when the file cannot be parsed. */
  read(path: string, text: string): Promise<Import[] | null>;
  /** The settings that give names to paths, for the files in their folder. A `*` in a name is put into its place. */
  aliases?: { files: RegExp; read(text: string): [name: string, place: string][] };
}

export interface Import {
  /** As written, with "/" between its parts. Null when it is computed at run time. */
  name: string | null;
  /** Where to look, in order. Each is a path from the root, or one that `inSourceFolder` made. */
  places: string[];
  /** The statement that holds it, and so the names that it binds. */
  statement?: string;
}

export const ANY_SOURCE_FOLDER = "**/";
export const inSourceFolder = (name: string): string => ANY_SOURCE_FOLDER + name;
export const beside = (path: string, name: string): string => posix.join(posix.dirname(path), name);

/** A module such as `a.b.C`. `others` gives further parts to try, for a language whose names need not be whole paths. */
export function moduleImport(written: string, others = (_: string[]): string[][] => []): Import {
  const parts = written.match(/\w+/g) ?? [];
  const names = [parts, ...others(parts)].filter(({ length }) => length > 0).map((list) => list.join("/"));
  return { name: parts.join("/"), places: names.map(inSourceFolder) };
}

/** A `read` that asks `importsAt` about each node of the file's syntax tree. */
export function fromSyntax(
  grammar: string,
  importsAt: (node: SyntaxNode, path: string, parent: SyntaxNode | undefined) => Import[],
): ImportReader["read"] {
  return async (path, text) => {
    const root = await parse(grammar, text);
    if (!root) return null;
    const found: Import[] = [];
    visit(root, (node, ancestors) => {
      found.push(...importsAt(node, path, ancestors.at(-1)).map((one) => ({ statement: node.text, ...one })));
      return true;
    });
    return found;
  };
}

/** The value of a string literal with nothing computed in it, or null. */
export function literalOf(node: SyntaxNode | undefined): string | null {
  return node?.text.match(/^(["'`])([^"'`\n{]*)\1$/)?.[2] ?? null;
}
