// The variables that import statements bind.
import known from "../../../config/verify/assertions.json" with { type: "json" };
import { childOf, type SyntaxNode } from "../parse.ts";
import { findAll } from "../walk.ts";
import { select, type Value } from "./scope.ts";
import { leaf } from "./term.ts";

export const IMPORT = /^(import_(from_)?statement|future_import_statement|import_declaration|use_declaration)$/;

/** A package from outside the repository. What a runner exports is the same as its globals. */
export function packageOf(specifier: string): Value {
  const name = specifier.replace(/^node:/, "").replace(/^assert\/strict$/, "assert.strict");
  const root = leaf("variable", name);
  if (!known.globalModules.includes(name)) return root;
  const isModifier = (member: string): boolean => /^(skip|only|todo|each|for)$/.test(member);
  return { ...root, exported: (member) => leaf("variable", isModifier(member) ? `${name}.${member}` : member) };
}

/** Null for an import that binds nothing, and is there for what the module does as it loads. */
export function importsOf(
  statement: SyntaxNode,
  moduleOf: (specifier: string) => Value,
  nameOf: (name: string) => string,
): [string, Value][] | null {
  const all = (type: string): SyntaxNode[] => findAll(statement, (node) => node.type === type);
  const member = (module: Value, name = ""): Value => select(module, leaf("name", nameOf(name)));
  const aliasOf = (node: SyntaxNode): string => (childOf(node, "alias") ?? childOf(node, "name") ?? node).text;
  const source = childOf(statement, "source");
  if (source) {
    const [clause] = all("import_clause");
    if (!clause) return null;
    const module = moduleOf(source.text.slice(1, -1));
    const whole = [clause, ...all("namespace_import")].flatMap(({ children }) =>
      children.filter(({ type }) => type === "identifier"),
    );
    return [
      ...whole.map(({ text }): [string, Value] => [text, module]),
      ...all("import_specifier").map((node): [string, Value] => [
        aliasOf(node),
        member(module, childOf(node, "name")?.text),
      ]),
    ];
  }
  if (statement.type === "import_declaration")
    return all("import_spec").map((node) => {
      const path = childOf(node, "path")?.text.slice(1, -1) ?? "";
      return [childOf(node, "name")?.text ?? path.replace(/^.*\//, ""), leaf("variable", path)];
    });
  if (statement.type === "use_declaration") {
    const text = statement.text.replace(/\w+/g, nameOf);
    const prefix = /use\s+((\w+::)*)/.exec(text)?.[1];
    return [...text.matchAll(/(\w+)(?:\s+as\s+(\w+))?\s*[,};]/g)].map(([, name = "", alias]) => [
      alias ?? name,
      // A macro such as pretty_assertions' `assert_eq` stays the assertion that it is.
      leaf(name.startsWith("assert") ? "variable" : "import", name.startsWith("assert") ? name : `${prefix}#${name}`),
    ]);
  }
  const from = childOf(statement, "module_name")?.text;
  return statement.children
    .filter(({ field }) => field === "name")
    .map((node): [string, Value] => {
      const path = (childOf(node, "name") ?? node).text;
      if (from) return [aliasOf(node), member(moduleOf(from), path)];
      const bound = childOf(node, "alias") ? path : (path.split(".")[0] ?? path);
      return [childOf(node, "alias")?.text ?? bound, moduleOf(bound)];
    });
}
