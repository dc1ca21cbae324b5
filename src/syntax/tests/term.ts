// Code as terms: a syntax tree without layout and types, in which the grammars' names for the same thing are one.
import { sha256 } from "../../platform/digest.ts";
import { childOf, isComment, isError, type SyntaxNode } from "../parse.ts";
import { isNumber, isString, partsOf } from "../walk.ts";

export interface Term {
  /**
   * The grammar's name, or one of: "literal", "variable", "name" (of a member), "token", "call" (callee, arguments),
   * "member", "function" (parameters, body), "declare" (pattern, value), "default", "pair", "block" and "template".
   */
  type: string;
  parts: readonly Term[];
  /** What a term with no parts says. */
  value: string;
  /** Equal for equal terms. */
  key: string;
  /** It is made of literals alone. */
  isData: boolean;
  /** How to show it. */
  text: string;
  node?: SyntaxNode | undefined;
  /** The variable through which it was read. */
  alias?: string | undefined;
}

/** Methods that look for an item in a list. */
export const MEMBERSHIP = /^(includes|has|some|indexOf|contains)$/;
export const LIST = /^(array|list|tuple|expression_list|array_expression|tuple_expression|literal_value)$/;
const DATA = /^(pair|object|dictionary|set|composite_literal|template|keyword_argument|concatenated_string)$/;
const FUNCTION = /^(function(_\w+)?|arrow_function|lambda|func_literal|closure_expression)$/;
const NO_FUNCTION = /_(type|signature|signature_item|modifiers)$/;
const BLOCK = /^(program|module|source_file|statement_block|block|statement_list|declaration_list)$/;
const DECLARATIONS = /^(lexical_declaration|variable_declaration|var_declaration|const_declaration|var_spec_list)$/;
/** These only wrap their first part. */
const WRAPPER = /^(parenthesized_expression|(as|satisfies|non_null)_expression|expression_statement|literal_element)$/;
const PUNCTUATION = /^([,;:()[\]{}]|empty_statement|pass_statement|line_continuation|type_annotation)$/;
const CONSTANT = /^(true|false|null|undefined|none|nil|boolean_literal|regex|(char|rune)_literal)$/;
const KEY_CHARS = 60;

export function digestOf(text: string): string {
  return text.length > KEY_CHARS ? sha256(text).slice(0, 24) : text;
}

export function leaf(type: string, value: string, text = value): Term {
  return { type, parts: [], value, key: digestOf(JSON.stringify([type, value])), isData: type === "literal", text };
}

export function make(type: string, parts: readonly Term[], text = ""): Term {
  const isData = (LIST.test(type) || DATA.test(type)) && parts.every((part) => part.isData || part.type === "name");
  return { type, parts, value: "", key: digestOf(`${type}(${parts.map(({ key }) => key)})`), isData, text };
}

/** A string literal's value starts with a quote, which tells it from a number. */
export const stringOf = (term: Term | undefined): string | undefined =>
  term?.type === "literal" && term.value[0] === '"' ? term.value.slice(1) : undefined;

/** Every term inside these, each once. */
export function termsIn(terms: readonly Term[]): Set<Term> {
  // The set grows while it is read.
  const all = new Set(terms);
  for (const { parts } of all) for (const part of parts) all.add(part);
  return all;
}

export interface Spelling {
  /** The one name by which a renamed thing is known. */
  nameOf(name: string): string;
  /** For a test of types, whose annotations and casts are what it checks. */
  keepsTypes: boolean;
}

export function termOf(root: SyntaxNode, { nameOf, keepsTypes }: Spelling): Term {
  const NOTHING = leaf("token", "");
  const convert = (node: SyntaxNode | undefined): Term =>
    node ? { ...shapeOf(node), text: node.text, node } : NOTHING;
  const name = (node: SyntaxNode | undefined): Term => ({ ...leaf("name", nameOf(node?.text ?? "")), node });
  const first = (node: SyntaxNode, ...fields: string[]): SyntaxNode | undefined =>
    fields.map((field) => childOf(node, field)).find(Boolean);

  function partsIn({ type, children }: SyntaxNode): Term[] {
    // In a macro's input, a slice and a loop's header, only the punctuation tells the parts apart.
    const keepsAll = /^token_tree$|slice|^for_(statement|clause)$/.test(type);
    const isKept = (child: SyntaxNode): boolean =>
      !isComment(child) && (keepsAll || !PUNCTUATION.test(child.type) || (keepsTypes && child.children.length > 0));
    return children.filter(isKept).flatMap((child, index, kept) => {
      if (kept[index - 1]?.type === "." && child.type === "identifier") return [name(child)];
      const isFlat = BLOCK.test(type) && (child.type === "statement_list" || DECLARATIONS.test(child.type));
      return isFlat ? partsIn(child).filter((part) => part.type !== "token") : [convert(child)];
    });
  }

  function parametersOf(list: SyntaxNode | undefined): Term[] {
    return (list?.type === "identifier" ? [list] : partsOf(list)).flatMap((node) => {
      const names = node.children.filter(({ field }) => field === "name" || field === "pattern");
      const patterns = (names.length > 0 ? names : [node.type === "typed_parameter" ? node.children[0] : node]).map(
        convert,
      );
      const fallback = childOf(node, "value");
      return fallback ? [make("default", [...patterns, convert(fallback)])] : patterns;
    });
  }

  function textOf(node: SyntaxNode): Term {
    const start = /^([a-z]*)#*("""|'''|["'`])/i.exec(node.text);
    const prefix = start?.[1]?.toLowerCase().replace(/[fu]/g, "") ?? "";
    const piece = (text: string): Term =>
      leaf(
        "literal",
        `${prefix}"${text.replaceAll("\r\n", "\n").replace(/\\(["'`\\])/g, (all, sign) => (sign === "\\" ? all : sign))}`,
      );
    let at = start?.[0].length ?? 0;
    const parts = node.children
      .filter(({ type }) => /^(template_substitution|interpolation)$/.test(type))
      .flatMap((hole) => {
        const before = piece(node.text.slice(at, hole.start - node.start));
        at = hole.end - node.start;
        const inner = partsOf(hole).map(convert);
        return [before, inner.length === 1 && inner[0] ? inner[0] : make("format", inner)];
      });
    const rest = piece(node.text.slice(at, node.text.length - (start?.[2]?.length ?? 0)));
    return parts.length > 0 ? make("template", [...parts, rest]) : rest;
  }

  function shapeOf(node: SyntaxNode): Term {
    const { type, text, children } = node;
    const [only, second] = partsOf(node);
    if (isError(node)) return leaf("token", text);
    if (isString(node)) return textOf(node);
    if (isNumber(node) || (/^unary/.test(type) && /^-\d[\d_.]*$/.test(text)))
      return leaf("literal", text.toLowerCase().replaceAll("_", ""));
    if (type === "unary_expression" && text.startsWith("delete")) return make("delete_statement", partsIn(node));
    if (CONSTANT.test(type)) return leaf("literal", text);
    if (BLOCK.test(type)) return make("block", partsIn(node));
    const isCast = /^(as|satisfies)_/.test(type);
    if (only && (WRAPPER.test(type) || (type === "expression_list" && !second)) && !(isCast && keepsTypes))
      if (isCast || !second) return shapeOf(only);
    if (children.length > 0 && FUNCTION.test(type) && !NO_FUNCTION.test(type) && childOf(node, "body"))
      return make("function", [
        make("parameters", parametersOf(first(node, "parameters", "parameter"))),
        convert(childOf(node, "body")),
      ]);
    switch (type) {
      case "identifier":
      case "shorthand_property_identifier_pattern":
        return leaf("variable", nameOf(text));
      case "shorthand_property_identifier":
        return make("pair", [leaf("name", text), { ...leaf("variable", nameOf(text), text), node }]);
      case "jsx_text":
        return leaf("literal", `"${text.trim().replace(/\s+/g, " ")}`);
      case "pair":
      case "keyed_element":
      case "keyword_argument": {
        // A key is data, so no rename applies to it. In a dictionary it is an expression.
        const isName = /^[A-Za-z_$][\w$]*$/.test(only?.text ?? "") && (type !== "pair" || only?.type !== "identifier");
        const key = isName ? leaf("name", only?.text ?? "") : convert(only);
        const asName = stringOf(key) === undefined ? key : leaf("name", stringOf(key) ?? "");
        return make(type === "keyword_argument" ? type : "pair", [asName, convert(second)]);
      }
      case "member_expression":
      case "attribute":
      case "selector_expression":
      case "field_expression": {
        const member = first(node, "property", "attribute", "field");
        // `a?.b` accepts more than `a.b` does.
        const optional = childOf(node, "optional_chain") ? [leaf("token", "?.")] : [];
        if (member) return make("member", [convert(children[0]), name(member), ...optional]);
        break;
      }
      case "call":
      case "call_expression":
      case "new_expression": {
        const [callee, given] = [convert(first(node, "function", "constructor")), childOf(node, "arguments")];
        const list = given && /^argument/.test(given.type) ? partsIn(given) : given ? [convert(given)] : [];
        // `expectTypeOf<T>()` checks nothing but its types.
        const types =
          /Type/.test(callee.text) || keepsTypes ? children.filter(({ field }) => field === "type_arguments") : [];
        return make("call", [
          type === "new_expression" ? make("new", [callee]) : callee,
          ...list,
          ...types.map(convert),
        ]);
      }
      case "assignment_pattern":
      case "object_assignment_pattern":
        return make("default", [convert(only), convert(second)]);
      case "variable_declarator":
      case "short_var_declaration":
      case "let_declaration":
      case "const_item":
      case "var_spec":
      case "const_spec":
      case "assignment": {
        const [pattern, value] = [convert(first(node, "name", "left", "pattern")), first(node, "value", "right")];
        const isPlain = !childOf(node, "alternative") && children.filter(({ field }) => field === "name").length < 2;
        const isPlace = /^(member|subscript)$/.test(pattern.type);
        if (isPlain && !(keepsTypes && childOf(node, "type")))
          return make(isPlace ? "assignment" : "declare", value ? [pattern, convert(value)] : [pattern]);
        break;
      }
      case "composite_literal": {
        const ofType = childOf(node, "type")
          ?.text.replace(/\w+/g, nameOf)
          .replace(/[\s;]+/g, " ");
        return make(type, [leaf("name", ofType ?? ""), convert(childOf(node, "body"))]);
      }
    }
    if (children.length > 0)
      return make(
        type,
        partsIn(node).filter(({ value }) => value !== '"' || !/^jsx/.test(type)),
      );
    return /identifier$|^constant$|^name$/.test(type) ? name(node) : leaf("token", text);
  }

  return convert(root);
}
