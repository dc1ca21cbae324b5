import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { beside, fromSyntax, type Import, type ImportReader, moduleImport } from "../imports.ts";

function importsAt(node: SyntaxNode, path: string): Import[] {
  if (!/^import_(from_)?statement$/.test(node.type)) return [];
  const names = node.children.filter(({ field }) => field === "name").map((one) => (childOf(one, "name") ?? one).text);
  const from = childOf(node, "module_name")?.text;
  // What is taken from a package may be a module of it.
  const modules = from ? [from, ...names.map((name) => `${from.replace(/\w$/, "$&.")}${name}`)] : names;
  return modules.map((module) => {
    const found = moduleImport(module);
    const levels = module.search(/[^.]|$/);
    if (levels === 0) return found;
    const name = `./${"../".repeat(levels - 1)}${found.name}`;
    return { name, places: [beside(path, name)] };
  });
}

export const imports: ImportReader = {
  endings: [".py", ".pyx", "/__init__.py"],
  read: fromSyntax("python", importsAt),
};
