// Go refuses a variable or an import that nothing uses, so a mutant must not remove the last use of one.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { contains, findAll, isFunction, partsOf } from "../../syntax/walk.ts";

const DECLARING = /^(short_var_declaration|range_clause|receive_statement|type_switch_statement|var_spec)$/;

/** Whether the code still compiles with `node` gone. In doubt it says no. */
export function canRemove(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const [root = node] = ancestors;
  const owner = ancestors.find(isFunction) ?? node;
  const declared = namesIn(owner, (parent) => DECLARING.test(parent.type));
  const assigned = new Set([
    ...declared,
    ...namesIn(owner, ({ type }) => /^(assignment|inc|dec)_statement$/.test(type)),
  ]);
  const isUsedElsewhere = (name: string, scope: SyntaxNode): boolean =>
    findAll(
      scope,
      (each) => each.text === name && /^(package_)?identifier$/.test(each.type) && !assigned.has(each),
      (each) => each === node || each.type === "import_declaration" || !each.text.includes(name),
    ).length > 0;
  const imports = root.children.flatMap(({ type, text }) => (type === "import_declaration" ? [text] : [])).join();
  const used = findAll(node, ({ type }) => /^((package_)?identifier|label_name)$/.test(type));
  return used.every(({ type, text: name }) => {
    if (type === "label_name") return false;
    const namesakes = declared.filter((each) => each.text === name && !contains(node, each));
    if (namesakes.length > 0)
      return name === "_" || (namesakes.length === 1 && isUsedElsewhere(name, owner) && !isParameter(name, owner));
    return !imports.includes(name) || isUsedElsewhere(name, root);
  });
}

function isParameter(name: string, owner: SyntaxNode): boolean {
  return (
    findAll(owner, (each) => each.type === "parameter_declaration" && each.children.some(({ text }) => text === name))
      .length > 0
  );
}

/** The names on the left of the statements that match. */
function namesIn(owner: SyntaxNode, matches: (node: SyntaxNode) => boolean): SyntaxNode[] {
  return findAll(owner, matches).flatMap((node) => {
    const list = childOf(node, "left") ?? childOf(node, "alias");
    const names = list ? partsOf(list) : node.children.filter(({ field }) => field !== "value");
    return names.filter(({ type }) => type === "identifier");
  });
}
