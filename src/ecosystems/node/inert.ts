// The JavaScript, TypeScript and markup that gets no mutant.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { isFunction, partsOf } from "../../syntax/walk.ts";
import { awaits, isLogging, isMessage, isNamedWording, isTranslation } from "../noise.ts";

const TYPES =
  /^(ambient_declaration|(interface|type_alias)_declaration|implements_clause|type_(identifier|arguments|parameters)|\w+_(signature|type|annotation|modifier))$/;
const KEYWORDS = /^(export|const|let|var|as|satisfies|readonly|abstract|declare|hash_bang_line|empty_statement)$/;
const MARKUP = /^(jsx_(text|closing_element)|html_character_reference)$/;
const IMPORT = /^(await )?(require|import)\(["'][^"']*["']\)(\.\w+)*$/;
/** A name that starts so is filled by later lines, which have mutants. */
const PLACEHOLDER =
  /^(undefined|null|new ((Weak)?(Set|Map)|URLSearchParams|FormData)(<.*>)?\(\)|use(Translation|I18n)\(.*\))$/;
/** An attribute with no value, such as `gap-3` or `p4`, is a utility class. */
const UTILITY = /^(?!(v|data|aria)-)[a-z]+(-|\d)/;
const LAYOUT =
  /^(|div|span|section|main|ul|ol|thead|tbody|Fragment|Box|[HV]?Stack|Group|Flex|Row|Column|Grid|Container|Center)$/;
const EXPORT = /^(module\.)?exports\b/;
const STYLE_CALL =
  /^(cn|cx|cva|clsx|classNames|twMerge|css|keyframes|styled\b.*|StyleSheet\.create|makeStyles|createStyles)$/s;
const STYLE_KEY = /^(class(Name)?s?|[\w-]+(C|-c)lass(Name)?s?|styles?|\w+Styles?|sx|css)$/;
/** An object, a reference to styles, or a text with a hyphen, a colon or a space in it. */
const LOOKS_STYLED = /^[{[]|\b(styles?|classes)\b|["'`]\w+[-: ]+\w/;
/** Attributes that set how an element looks, or that only help a tool to find it. */
const STYLE_ATTRIBUTE =
  /^(key|data-(test|cy)\S*|test-?id|(\w*(size|variant|color|width|height|margin|padding|gap|radius|border|background|shadow|align|justify|icon|font|overflow|position)\w*)|[mp][trblxy]?|[whc]|m[ai][wh]|f[wzs]|bg|ta|lh|flex|grow|shrink|wrap|direction|display|spacing|columns|rows|weight|opacity|stroke\S*|fill|truncate|lineClamp|(class|style|transition|in|out|animate):.*)$/i;
const DECORATION = /Icon|^(Spacer|Divider|Separator|Skeleton|div|span|i|br|hr)$/;
/** Decorators that only feed an API's documentation. */
const DOCUMENTING = /^@Api[A-Z]/;

const calleeOf = (node: SyntaxNode | undefined): string => childOf(node, "function")?.text ?? "";

export function isInert(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const { type, text } = node;
  const parent = ancestors.at(-1);
  if (TYPES.test(type) || KEYWORDS.test(type) || MARKUP.test(type) || isMessage(node, ancestors)) return true;
  const [first, second] = node.children.length > 0 ? partsOf(node) : [];
  switch (type) {
    case "import_statement":
      // One that names nothing is there for its effect.
      return first?.type !== "string" || /\.(s?css|less)\W+$/.test(text);
    case "export_statement":
      return !childOf(node, "declaration") && isOnlyNames(childOf(node, "value"));
    case "expression_statement":
      return first !== undefined && isInertStatement(first, ancestors);
    case "call_expression":
      return (isLogging(calleeOf(node)) && !awaits(node)) || STYLE_CALL.test(calleeOf(node)) || IMPORT.test(text);
    case "variable_declarator":
    case "public_field_definition":
    case "field_definition":
      return !childOf(node, "decorator") && isInertBinding(childOf(node, "name") ?? first, childOf(node, "value"));
    case "pair":
      return isStyling(first, second) || first?.text === "icon" || isNamedWording(first, second);
    case "array":
      return parent?.type === "arguments" && /\buse(\w*Effect|Memo|Callback)$/.test(calleeOf(ancestors.at(-2)));
    case "decorator":
      return DOCUMENTING.test(text);
    case "jsx_attribute":
      return isInertAttribute(first, second);
    case "jsx_expression":
      return parent?.type === "jsx_element" && (!first || first.type === "string" || isTranslation(first));
    case "jsx_element":
    case "jsx_self_closing_element":
      return isDecoration(node);
    default:
      if (type === "default") return parent?.type === "export_statement";
      if (/^(\?|!|<|>|\/>)$/.test(type)) return !/^(binary|unary)_/.test(parent?.type ?? "");
      // A field that only has a type, and that a decorator stands before.
      return node.field === "name" && parent?.type === "public_field_definition" && !childOf(parent, "value");
  }
}

/** `style: "currency"` and `travelClass: seat` are named like styling, so the value has to look like it too. */
function isStyling(name: SyntaxNode | undefined, value: SyntaxNode | undefined): boolean {
  if (!name || !STYLE_KEY.test(name.text)) return false;
  return /classNames?$|^(sx|css)$/i.test(name.text) || LOOKS_STYLED.test(value?.text ?? "");
}

/** A test that only finds a name defined has noticed nothing, so exporting names is not mutated. */
function isOnlyNames(value: SyntaxNode | undefined): boolean {
  if (value?.type === "object") return partsOf(value).every(({ type }) => type === "shorthand_property_identifier");
  return !value || value.type === "identifier" || IMPORT.test(value.text);
}

function isInertStatement(expression: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  if (expression.type === "string") return true;
  if (/^(await|unary)_expression$/.test(expression.type)) return isLogging(calleeOf(partsOf(expression)[0]));
  if (expression.type === "assignment_expression") {
    const [left, right] = partsOf(expression);
    const isStyle = /\.(style\.\w+|className)$|^[A-Z]\w*\.displayName$/.test(left?.text ?? "");
    return isStyle || (EXPORT.test(expression.text) && isOnlyNames(right));
  }
  const callee = calleeOf(expression);
  if (/^(this\.)?[_#]?(log|debug)$|^define(Props|Emits|Slots)$/.test(callee) && !/^define\w+\(/.test(expression.text))
    return true;
  return !IMPORT.test(expression.text) && expression.type === "call_expression" && isInert(expression, ancestors);
}

function isInertBinding(name: SyntaxNode | undefined, value: SyntaxNode | undefined): boolean {
  if (!value || PLACEHOLDER.test(value.text) || IMPORT.test(value.text)) return true;
  if (isFunction(value)) return false;
  const isLook = STYLE_KEY.test(name?.text ?? "") && /^(object|string|template_string)$/.test(value.type);
  const isLogger = /^[_#]?(log|logger|debug)$/i.test(name?.text ?? "") && /log|debug|pino/i.test(value.text);
  return isLook || isLogger || STYLE_CALL.test(calleeOf(value)) || isNamedWording(name, value);
}

function isInertAttribute(name: SyntaxNode | undefined, value: SyntaxNode | undefined): boolean {
  const word = name?.text.replace(/^(v-bind)?:/, "") ?? "";
  if (STYLE_KEY.test(word) || isNamedWording(name, value) || (!value && UTILITY.test(word))) return true;
  // `pageSize={size}` and `onResize={save}` are named like styling, but styling is seldom computed.
  const [inner = value] = value?.type === "jsx_expression" ? partsOf(value) : [];
  const isFixed = !inner || /^(string|number|object|jsx_\w*element)$/.test(inner.type);
  return STYLE_ATTRIBUTE.test(word) && (isFixed || /^(key|size|variant|color|width|height|icon)$|:/.test(word));
}

/** A drawing, or an icon or empty box that has nothing but styling. */
function isDecoration(element: SyntaxNode): boolean {
  if (/^<(svg|style)\b/.test(element.text)) return true;
  return isBare(element, DECORATION, (child) => /element$/.test(child.type) && isDecoration(child));
}

/** A box that only arranges other elements, which have mutants of their own. */
export function isLayout(element: SyntaxNode): boolean {
  return isBare(element, LAYOUT, (child) => child.type !== "jsx_expression" || !isInert(child, [element]));
}

/** Whether an element has such a name, no attribute that matters, no text of its own, and only such children. */
function isBare(element: SyntaxNode, name: RegExp, allows: (child: SyntaxNode) => boolean): boolean {
  const tag = childOf(element, "open_tag") ?? element;
  const content = tag === element ? [] : partsOf(element).slice(1, -1);
  return (
    name.test(childOf(tag, "name")?.text ?? "") &&
    tag.children.every((child) => child.field !== "attribute" || isInert(child, [tag])) &&
    content.every((child) => (child.type === "jsx_text" ? child.text.trim() === "" : allows(child)))
  );
}
