// The Go that gets no mutant.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";
import { isLogging, isMessage, isNamedWording } from "../noise.ts";

const INERT =
  /^(package_clause|import_declaration|type_(alias|identifier|parameter_list|arguments)|(?!struct)\w+_type|var|const|type|struct|empty_statement)$/;
const ALLOCATION = /^(make\(|new\(|&?[\w.[\]*]+\{\}$)/;

export function isInert(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const { type, text } = node;
  const parent = ancestors.at(-1);
  if (INERT.test(type) || isMessage(node, ancestors)) return true;
  switch (type) {
    case "expression_statement":
      return isLogging(text) || /^fmt\.(Print|Fprint\w*\(os\.Stderr)/.test(text);
    case "field_declaration":
      return !childOf(node, "tag");
    case "keyed_element":
      return isNamedWording(childOf(node, "key"), partsOf(childOf(node, "value"))[0]);
    case "short_var_declaration":
      return partsOf(childOf(node, "right")).every((value) => ALLOCATION.test(value.text));
    case "var_spec":
    case "const_spec": {
      const [value] = partsOf(childOf(node, "value"));
      const name = childOf(node, "name");
      // The numbers that `iota` gives are only there to differ.
      return (
        !value ||
        name?.text === "_" ||
        /^(iota|errors\.New\(.*)$/s.test(value.text) ||
        ALLOCATION.test(value.text) ||
        isNamedWording(name, value)
      );
    }
    default:
      return node.field === "name" && parent?.type === "type_spec";
  }
}
