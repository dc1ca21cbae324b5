// The mutants of Python.
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { isBlock, isFunction, partsOf, type Range, spanning } from "../../syntax/walk.ts";
import {
  asProbe,
  boundSites,
  type ConditionWriter,
  conditionSites,
  detail,
  dropped,
  droppedItem,
  expressionSites,
  heading,
  idle,
  isLogical,
  nearMiss,
  opening,
  quoted,
  replaced,
  site,
  stepSites,
  unwrapSites,
} from "../mutants.ts";
import { awaits, isLogging, isMessage, isNamedWording, isProse } from "../noise.ts";
import type { Mutant, MutationRules, Site } from "../proof.ts";

const INERT =
  /^((future_)?import(_from)?_statement|type|type_parameter|(type_alias|assert|pass)_statement|->|line_continuation)$/;
const DECLARATION =
  /^(__(all|version|author|slots|doc)__ *[:+=]|\w+ *: *(\w+\.)?TypeAlias\b|\w+ *= *(\w+\.)?((TypeVar|NewType|ParamSpec|get_?[lL]ogger)\(|(Union|Optional|Callable|Literal|[Dd]ict|[Ll]ist|[Tt]uple)\[))/;
/** Decorators for type checkers and documentation, and caches, which give the same results. */
const SILENT_DECORATOR =
  /^@(\w+\.)*(override|overload|final|abstractmethod|wraps|(lru_)?cache|runtime_checkable|extend_schema\w*)\b/;
const NEEDED_DECORATOR = /^@(\w+\.)*(property|setter|(static|class)method|dataclass|(async)?contextmanager)\b/;
const COMPOUND = /^(dictionary|list|set|tuple|expression_list|conditional_expression|lambda)$/;

const conditions: ConditionWriter = {
  forced: (_, value) => (value ? "True" : "False"),
  negated: ({ text }) => `(not (${text}))`,
};

function isInert(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const { type, text } = node;
  if (INERT.test(type) || isMessage(node, ancestors)) return true;
  const [first, second] = node.children.length > 0 ? partsOf(node) : [];
  switch (type) {
    case "if_statement":
      return /^if (\w+\.)?TYPE_CHECKING:/.test(text);
    case "raise_statement":
      return /^raise NotImplementedError\b/.test(text) && ancestors.at(-2)?.type === "function_definition";
    case "decorator":
      return SILENT_DECORATOR.test(text);
    case "pair":
    case "keyword_argument":
      return isNamedWording(first, second) || /^encoding *= *.utf-?8.$/i.test(text);
    case "expression_statement": {
      if (/^(string|ellipsis)$/.test(first?.type ?? "") || DECLARATION.test(text)) return true;
      if (first?.type === "call") return (isLogging(text) || /^(print|warnings\.warn)\(/.test(text)) && !awaits(node);
      if (first?.type !== "assignment") return false;
      const [name, value] = [childOf(first, "left"), childOf(first, "right")];
      if (!name || !value || isNamedWording(name, value)) return true;
      if (name.type !== "identifier") return false;
      // A local that starts empty is filled by later lines, which have mutants.
      if (/^(None|\{\}|(set|dict)\(\))$/.test(value.text)) return isFirstMention(name, ancestors);
      const next = partsOf(ancestors.at(-1)).find(({ start }) => start > node.start);
      return next?.type === "raise_statement" && next.text.includes(`(${name.text})`) && isProse(value);
    }
    default:
      return false;
  }
}

function isFirstMention(name: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const scope = ancestors.findLast(({ type }) => /^(function|class)_definition$|^module$/.test(type));
  const earlier = scope?.text.slice(0, name.start - scope.start).replace(/"""[\s\S]*?"""|#.*/g, "") ?? "";
  return !earlier.split(/[^\w.]+/).includes(name.text);
}

function valueSites(holder: Range, value: SyntaxNode | undefined, isNeeded = false): Site[] {
  if (!value) return [];
  if (value.type === "parenthesized_expression") return valueSites(holder, partsOf(value)[0], isNeeded);
  if (value.type === "assignment") return valueSites(holder, childOf(value, "right"), isNeeded);
  const about = spanning(holder, value);
  if (value.text === "[]") return [site(about, replaced(value, "[None]"))];
  const missing = replaced(value, value.type === "none" ? "1" : "None");
  if (/^(\{\}|\(\))$/.test(value.text)) return [site(about, asProbe(missing))];
  if (COMPOUND.test(value.type) || isLogical(value)) return heading(holder, value, asProbe(missing));
  const [literal = value] = value.type === "concatenated_string" ? partsOf(value) : [];
  const empty = /^(list|set|dictionary)_comprehension$/.exec(value.type)?.[1];
  if (empty) return [site(about, replaced(value, empty === "list" ? "[]" : empty === "set" ? "set()" : "{}"))];
  return [site(about, nearMiss(literal)[0] ?? asProbe(missing, isNeeded))];
}

/** Whether None in place of this name would only crash, since it is called, indexed, counted or calculated with. */
function isNeeded(target: SyntaxNode | undefined, ancestors: readonly SyntaxNode[]): boolean {
  if (!target || !/^[\w.]+$/.test(target.text)) return target?.type !== "subscript";
  const name = `(?<![\\w.])${target.text.replaceAll(".", "\\.")}\\b`;
  const scope = (ancestors.findLast(isFunction) ?? ancestors.findLast(isBlock))?.text ?? "";
  return new RegExp(`${name}([.([]| [-+*/%<>])|(\\bin |len\\(|[-+*/%<>]=? )${name}`).test(scope);
}

function itemSites(item: SyntaxNode, list: SyntaxNode, parent: SyntaxNode): Site[] {
  const value = childOf(item, "value");
  const misses = item.type === "pair" && value ? nearMiss(value) : [];
  if (misses[0]) return [site(item, { ...misses[0], kind: "item" })];
  if (!/^(tuple|expression_list)$/.test(list.type)) return [site(item, droppedItem(item, list))];
  // Most tuples are records, which crash when they are short of an element.
  const isCollection = /^(comparison_operator|for_statement|except_clause|as_pattern|assignment)$/.test(parent.type);
  const isUnpacked = parent.type === "assignment" && childOf(parent, "left")?.type !== "identifier";
  if (!isCollection || isUnpacked) {
    const sites = item.type === "list_splat" ? [] : valueSites(item, item);
    return sites.map((each) => ({ ...each, isDetail: parent.type !== "return_statement" }));
  }
  const rest = partsOf(list).filter((other) => other !== item);
  if (rest.length > 1) return [site(item, droppedItem(item, list))];
  return [
    site(item, { ...dropped(item, "item"), ...spanning(list, list), text: rest[0] ? `(${rest[0].text},)` : "()" }),
  ];
}

function argumentSites(item: SyntaxNode, list: SyntaxNode): Site[] {
  const value = childOf(item, "value");
  if (item.type === "keyword_argument" && value) {
    // A literal may be the default, which makes no difference when it is left out.
    const [miss] = nearMiss(value);
    if (miss) return [{ ...site(item, { ...miss, kind: "item" }), isDetail: !/^(true|false)$/.test(value.type) }];
    return [detail(item, droppedItem(item, list))];
  }
  if (item.type.endsWith("_splat")) return [detail(item, droppedItem(item, list))];
  if (nearMiss(item).length > 0 || (COMPOUND.test(item.type) && partsOf(item).length > 0)) return [];
  return [detail(item, replaced(item, item.type === "none" ? "1" : "None"))];
}

const emptied = (body: SyntaxNode | undefined): Mutant[] => (body ? [dropped(body, "effect", "pass")] : []);

function withSites(node: SyntaxNode, clause: SyntaxNode, body: SyntaxNode): Site[] {
  const items = partsOf(clause);
  return items.flatMap((item, index) => {
    const about = index === 0 ? spanning(node, item) : item;
    const [manager, alias] = partsOf(item.children[0]?.type === "as_pattern" ? item.children[0] : undefined);
    // What the body uses cannot be left out, so its arguments are tried.
    if (manager && alias && body.text.includes(alias.text)) return [site(about, asProbe(replaced(manager, "None")))];
    if (items.length > 1) return [site(about, { ...droppedItem(item, clause), kind: "effect" })];
    const header = { ...node, end: clause.end, text: node.text.slice(0, clause.end - node.start) };
    return [site(about, dropped(header, "effect", "if True"))];
  });
}

function statementSites(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] | undefined {
  const parts = partsOf(node);
  const [first] = parts;
  const keyword = node.children[0] ?? node;
  const block = parts.find(({ type }) => type === "block");
  const drop = (filler = "pass"): Site[] => [site(node, dropped(node, "effect", filler))];
  switch (node.type) {
    case "if_statement":
    case "elif_clause": {
      const clauses = node.type === "elif_clause" ? partsOf(ancestors.at(-1)) : parts;
      const no = clauses.find(({ field, start }) => field === "alternative" && start > node.start);
      return conditionSites(keyword, first, { yes: block, no }, conditions);
    }
    case "if_clause":
      return conditionSites(keyword, first, {}, conditions);
    case "while_statement":
      return conditionSites(keyword, first, { yes: block, isLoop: true }, conditions);
    case "for_statement":
    case "for_in_clause": {
      const items = childOf(node, "right");
      return items ? [site(spanning(node, items), replaced(items, "[]"))] : [];
    }
    case "return_statement": {
      const owner = ancestors.at(-2);
      const isLast = !!owner && isFunction(owner) && partsOf(ancestors.at(-1)).at(-1) === node;
      if (first && (first.type !== "none" || isLast)) return valueSites(node, first);
      return isLast ? idle(node) : drop();
    }
    case "expression_statement": {
      if (first?.type === "yield")
        return /^yield$/.test(first.text)
          ? [site(node, asProbe(dropped(node, "effect", "return")))]
          : drop("yield from ()");
      const target = childOf(first, "left");
      if (first?.type !== "assignment" || target?.type === "subscript") return drop();
      return valueSites(node, childOf(first, "right"), isNeeded(target, ancestors));
    }
    case "raise_statement":
    case "break_statement":
    case "continue_statement":
    case "delete_statement":
    case "global_statement":
    case "nonlocal_statement":
      return drop();
    case "with_statement":
      return first && block ? withSites(node, first, block) : [];
    case "except_clause": {
      if (!block || partsOf(block).at(-1)?.text === "raise") return heading(node, block, ...emptied(block));
      const how = `${quoted(node.text.slice(0, block.start - node.start))} handles nothing`;
      return [site({ start: node.start, end: block.start }, { ...dropped(block, "failure", "raise"), how })];
    }
    case "case_clause": {
      const patterns = parts.filter(({ type }) => type === "case_pattern");
      const last = patterns.at(-1);
      if (!last || childOf(node, "guard") || last.text === "_") return heading(node, block, ...emptied(block));
      const how = `${quoted(`case ${last.text}`)} never matches`;
      return [site(spanning(node, last), { ...replaced(last, `${last.text} if False`), how, kind: "condition" })];
    }
    case "match_statement":
      return heading(node, block, ...(first ? [replaced(first, "None")] : []));
    case "else_clause":
    case "finally_clause":
    case "function_definition":
      return heading(node, block, ...emptied(block));
    case "try_statement":
      return idle(keyword);
    case "class_definition":
      return heading(node, block);
    default:
      return undefined;
  }
}

function sitesOf(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const parent = ancestors.at(-1);
  if (!parent || node.children.length === 0) return parent ? expressionSites(node, ancestors) : [];
  const parts = partsOf(node);
  const items = (): SyntaxNode[] => parts.filter((item) => !isInert(item, [...ancestors, node]));
  switch (node.type) {
    case "dictionary":
    case "list":
    case "set":
    case "tuple":
      return [...opening(node), ...items().flatMap((item) => itemSites(item, node, parent))];
    case "expression_list":
      return parent.type === "delete_statement" ? [] : parts.flatMap((item) => itemSites(item, node, parent));
    case "union_pattern":
      return parts.map((item) => site(item, { ...droppedItem(item, node, "|"), kind: "condition" }));
    case "argument_list":
      if (parent.type !== "class_definition") return items().flatMap((item) => argumentSites(item, node));
      // A mixin adds behaviour, as a decorator does.
      return parts.map((base) =>
        site(base, asProbe({ ...droppedItem(base, node), kind: "effect" }, !/Mixin/.test(base.text))),
      );
    case "call": {
      const isStatement = parent.type === "expression_statement";
      const unwrapped = isStatement ? [] : unwrapSites(node, childOf(node, "arguments"));
      return [
        ...stepSites(node, childOf(node, "function"), parent),
        ...unwrapped,
        ...boundSites(node, childOf(node, "arguments")),
      ];
    }
    case "subscript": {
      const [whole, slice] = parts;
      const isRead = node.field !== "left" && parent.type !== "delete_statement";
      return whole && slice?.type === "slice" && isRead ? [site(node, replaced(node, whole.text))] : [];
    }
    case "conditional_expression": {
      const [yes, condition, no] = parts;
      const branches = [yes, no].flatMap((branch) => (branch ? valueSites(branch, branch) : []));
      return [...conditionSites(node.children[1] ?? node, condition, { yes, no }, conditions), ...branches];
    }
    case "concatenated_string":
      return parts.map((piece) => detail(piece, dropped(piece, "item")));
    case "list_comprehension":
    case "set_comprehension":
    case "generator_expression":
      return valueSites(childOf(node, "body") ?? node, childOf(node, "body")).map((each) => ({
        ...each,
        isDetail: true,
      }));
    case "decorator":
      return [site(node, asProbe(dropped(node, "effect"), NEEDED_DECORATOR.test(node.text)))];
    case "lambda":
      return valueSites(node, childOf(node, "body"));
    case "default_parameter":
    case "typed_default_parameter":
      return childOf(node, "value")?.type === "none" ? [] : valueSites(node, childOf(node, "value"));
    default:
      return statementSites(node, ancestors) ?? expressionSites(node, ancestors);
  }
}

export const mutation: MutationRules = { isInert, sitesOf };
