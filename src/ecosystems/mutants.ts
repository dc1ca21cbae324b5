// The mutants that are written alike in every language.
import { oneLine } from "../platform/text.ts";
import { childOf, type SyntaxNode } from "../syntax/parse.ts";
import { isNumber, isString, partsOf, type Range, spanning } from "../syntax/walk.ts";
import type { Mutant, Site } from "./proof.ts";

const OPPOSITES = new Map(
  ["+|-", "*|/", "==|!=", "===|!==", "<|>=", ">|<=", "<<|>>", "true|false", "True|False", "is|is not"].flatMap(
    (pair) => {
      const [one = "", other = ""] = pair.split("|");
      return [[one, other] as const, [other, one] as const];
    },
  ),
)
  .set("%", "*")
  .set("//", "*")
  .set("**", "*")
  .set("&", "|")
  .set("|", "&")
  .set("^", "&");

export const quoted = (text: string): string => `\`${oneLine(text, 50)}\``;

/** `shown` says what `text` amounts to, where that is written around the compiler. */
export function replaced(node: SyntaxNode, text: string, shown = quoted(text)): Mutant {
  return { start: node.start, end: node.end, text, how: `${quoted(node.text)} becomes ${shown}`, kind: "value" };
}

/** `filler` keeps the code valid where something must stand. */
export function dropped(node: SyntaxNode, kind: Mutant["kind"], filler = ""): Mutant {
  return { ...replaced(node, filler), how: `${quoted(node.text)} is left out`, kind };
}

/** Leaves out one element of a list, with the separator after it, or else the one before it. */
export function droppedItem(item: SyntaxNode, list: SyntaxNode, separator = ","): Mutant {
  const index = list.children.indexOf(item);
  const [before, after] = [list.children[index - 1], list.children[index + 1]];
  const mutant = dropped(item, "item");
  if (after?.text !== separator) return before?.text === separator ? { ...mutant, start: before.start } : mutant;
  return { ...mutant, end: after.end + (list.text[after.end - list.start] === " " ? 1 : 0) };
}

export function asProbe(mutant: Mutant, isProbe = true): Mutant {
  return isProbe ? { ...mutant, isProbe } : mutant;
}

/** The last resort in a compiled language. It can only find a line that never runs. */
export function crash(node: SyntaxNode, text: string): Mutant {
  const how = "this line is made to crash, so no test runs it";
  return { ...replaced(node, text), how, kind: "crash", isProbe: true };
}

export function site(about: Range, ...mutants: Mutant[]): Site {
  return { about, mutants };
}

export function detail(about: Range, ...mutants: Mutant[]): Site {
  return { about, mutants, isDetail: true };
}

/** The code from the start of `node` to `body`, such as `else` or a function's signature. `mutants` are for when only it changed. */
export function heading(node: Range, body: Range | undefined, ...mutants: Mutant[]): Site[] {
  return body ? [{ about: { start: node.start, end: body.start }, mutants, unless: body }] : [];
}

/** Code that does nothing by itself, such as the `break` of a last case. */
export function idle(about: Range): Site[] {
  return [{ about, mutants: [], unless: about }];
}

/** The bracket that opens a list, which its elements answer for. */
export function opening(list: SyntaxNode, ...mutants: Mutant[]): Site[] {
  const [bracket] = list.children;
  return bracket && partsOf(list).length > 0 ? heading(list, { start: bracket.end, end: list.end }, ...mutants) : [];
}

export function withoutParentheses(node: SyntaxNode): SyntaxNode {
  const [inner] = node.type === "parenthesized_expression" ? partsOf(node) : [];
  return inner ? withoutParentheses(inner) : node;
}

function operatorOf(node: SyntaxNode): SyntaxNode | undefined {
  const isOperation = /^(binary|comparison|boolean)_/.test(node.type);
  return isOperation ? node.children.find(({ field }) => field?.startsWith("operator")) : undefined;
}

/** A literal that is a little off, or an operation with the opposite operator. A loose assertion lets it through. */
export function nearMiss(node: SyntaxNode): Mutant[] {
  const { text, start } = node;
  if (/^(true|false)$/i.test(text)) return [replaced(node, OPPOSITES.get(text) ?? text)];
  if (isNumber(node)) {
    if (/^0[xob]/i.test(text) || /^0\d/.test(text)) return [replaced(node, `(${text} ^ 1)`)];
    return [
      replaced(
        node,
        text.replace(/^[\d_]*/, (digits) => `${BigInt(digits.replaceAll("_", "")) + 1n}`),
      ),
    ];
  }
  const quote = isString(node) ? text.match(/^\w*#*("""|'''|["'`])/)?.[0] : undefined;
  if (quote) return [replaced(node, `${quote}~${text.slice(quote.length)}`)];
  const operator = operatorOf(node);
  const opposite = operator && OPPOSITES.get(operator.text);
  if (!opposite || isOnSequence(node, operator)) return [];
  return [replaced(node, text.slice(0, operator.start - start) + opposite + text.slice(operator.end - start))];
}

/** Text and lists can be joined or repeated, and the opposite operator would only crash. */
function isOnSequence(node: SyntaxNode, operator: SyntaxNode): boolean {
  const isSequence = (part: SyntaxNode): boolean =>
    isString(part) || /^(list|tuple)$/.test(part.type) || (part.type === node.type && partsOf(part).some(isSequence));
  return /^[+*/%]$/.test(operator.text) && partsOf(node).some(isSequence);
}

/** Leaves out one side of an operation, with the operator. */
function droppedOperand(node: SyntaxNode, operand: SyntaxNode, kind: Mutant["kind"]): Mutant {
  const [left = node, right = node] = partsOf(node);
  const range = operand === left ? { start: left.start, end: right.start } : { start: left.end, end: right.end };
  return { ...dropped(operand, kind), ...range, how: `${quoted(operand.text)} is left out of ${quoted(node.text)}` };
}

export function isLogical(node: SyntaxNode): boolean {
  return /^(&&|\|\||\?\?|and|or)$/.test(operatorOf(node)?.text ?? "");
}

/** What a condition such as `user`, `!user` or `user != null` finds present or missing. */
function presenceIn({ text }: SyntaxNode): string | undefined {
  const check =
    /^(?:!+|not |typeof )?([\w$#.?]+)(?: *(?:[!=]==?|is not|is) *(?:null|undefined|nil|None|["']\w+["']))?$/;
  return text.match(check)?.[1];
}

/** The sites of literals and operators. Arithmetic is always tried, and the rest are details. */
export function expressionSites(node: SyntaxNode, ancestors: readonly SyntaxNode[]): Site[] {
  const operator = operatorOf(node);
  const [miss] = nearMiss(node);
  if (!operator) return [...(miss ? [detail(node, miss)] : []), ...textLineSites(node)];
  const parent = ancestors.findLast(({ type }) => type !== "parenthesized_expression");
  if (miss) {
    const isArithmetic = /^[-+*/%]+$/.test(operator.text) && !(parent && operatorOf(parent));
    return [{ ...site(node, miss), isDetail: !isArithmetic }];
  }
  if (!isLogical(node) && operator.text !== "+") return [];
  const [left, right] = partsOf(node);
  if (!left || !right) return [];
  const isFallback = /^(\?\?|\|\||or)$/.test(operator.text) && !isCondition(node, ancestors);
  // Without such a guard the rest would only crash, and only on input that the tests need not have.
  const isGuard = right.text.includes(`${presenceIn(left)}.`) || right.text.includes(`${presenceIn(left)}[`);
  const kind = isLogical(node) && !isFallback ? "condition" : "value";
  const joint: Site = { about: operator, mutants: [], unless: right };
  const sides = [left, right]
    .filter((operand) => operatorOf(operand)?.text !== operator.text && !/^jsx_/.test(withoutParentheses(operand).type))
    .map(
      (operand): Site => ({
        about: operand === left ? spanning(left, operator) : operand,
        mutants: [droppedOperand(node, operand, kind)],
        isDetail: !isLogical(node) || (operand === left ? isGuard : isFallback),
      }),
    );
  return [...sides, joint];
}

function isCondition(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const comparesOrNegates = (part: SyntaxNode): boolean => /^(!|not )/.test(part.text) || !!operatorOf(part);
  const outer = ancestors.findLastIndex((each) => !isLogical(each) && each.type !== "parenthesized_expression");
  return (ancestors[outer + 1] ?? node).field === "condition" || partsOf(node).every(comparesOrNegates);
}

/** Each inner line of a long string, such as a clause of SQL, can be left out by itself. */
function textLineSites(node: SyntaxNode): Site[] {
  if (!isString(node) || !node.text.includes("\n")) return [];
  const holes = node.children.filter(({ type }) => /substitution|interpolation|escape/.test(type));
  const isInHole = (at: number): boolean => holes.some(({ start, end }) => start < at && at < end);
  return [...node.text.matchAll(/(?<=\n)([ \t]*)([^\r\n]*\w[^\r\n]*)\r?\n/g)].flatMap((match) => {
    const [line, indent = "", text = ""] = match;
    const range = { start: node.start + match.index, end: node.start + match.index + line.length };
    if (isInHole(range.start) || isInHole(range.end)) return [];
    const mutant = { ...dropped({ ...node, text }, "item"), ...range };
    return [site({ start: range.start + indent.length, end: range.end }, mutant)];
  });
}

/** How a language writes a condition that is forced, and one that is negated. */
export interface ConditionWriter {
  forced(condition: SyntaxNode, value: boolean): string;
  negated(condition: SyntaxNode): string;
}

/**
 * Forcing a condition each way asks more than negating it, since the tests must then take both branches.
 * A branch that changed is asked about by its own mutants, so it is not reported twice.
 */
export function conditionSites(
  keyword: Range,
  given: SyntaxNode | undefined,
  branches: { yes?: SyntaxNode | undefined; no?: SyntaxNode | undefined; isLoop?: boolean },
  { forced, negated }: ConditionWriter,
): Site[] {
  if (!given) return [];
  const condition = withoutParentheses(given);
  const about = { start: Math.min(keyword.start, given.start), end: Math.max(keyword.end, given.end) };
  const { yes, no, isLoop } = branches;
  if (/^(true|false)$/i.test(condition.text) && yes) return [{ about, mutants: [], unless: yes }];
  const written = (text: string, how: string): Mutant => ({
    ...replaced(condition, text),
    how: `${quoted(condition.text)} is ${how}`,
    kind: "condition",
  });
  const negation = written(negated(condition), "negated");
  const always = (value: boolean, unless?: SyntaxNode): Site => ({
    ...site(about, written(forced(condition, value), `always ${value}`), negation),
    ...(unless && { unless }),
  });
  if (isLoop) return [always(false)];
  // Forcing `if (name) use(name)` often changes nothing. The sides of `and` and `or` have their own sites.
  const present = presenceIn(condition);
  if (
    isLogical(condition) ||
    (present && !no && yes?.text.replaceAll("?.", ".").includes(present.replaceAll("?.", ".")))
  )
    return [site(about, negation)];
  return [always(true, no), always(false, yes), detail(about, negation)];
}

/** Methods that give back the same kind of value as they are called on, so that leaving them out does not crash. */
const KEEPS_KIND =
  /^(filter\w*|exclude|where\w*|sort\w*|toSorted|order_?by|reverse|rev|toReversed|slice|sub(str|string)|take\w*|skip\w*|limit|distinct|dedup|concat|flat|trim\w*|[lr]?strip|replace\w*|remove(pre|suf)fix|(to_?(Locale|ascii_)?)?(lower|upper)_?(case)?|casefold|title|capitalize|normalize|pad\w+|zfill|catch|finally|min|max|clamp|abs|round|floor|ceil)$/i;

/** In `items.sort().slice(1)`, each call is a step that can be left out. `callee` is the part before the arguments. */
export function stepSites(call: SyntaxNode, callee: SyntaxNode | undefined, parent: SyntaxNode | undefined): Site[] {
  const [receiver, name] = partsOf(callee);
  const dot = callee?.children.find(({ text }) => /^\??\.$/.test(text));
  if (!receiver || !name || !dot || /^(this|self|super(\(\))?)$/.test(receiver.text)) return [];
  const about = spanning(dot, call);
  const step = { ...call, text: call.text.slice(dot.start - call.start) };
  const mutant = { ...dropped(step, "effect"), start: receiver.end };
  // `Math.max(a, b)` and `strings.Trim(a, b)` are functions in a namespace, and no steps.
  const isNamespace =
    receiver.children.length === 0 && /^([A-Z]|_$|(math|np|re|os|path|strings|slices|sort)$)/.test(receiver.text);
  // Leaving out the only call of a statement is the same as leaving out the statement.
  if (parent?.type === "expression_statement" && !/call/.test(receiver.type)) return [];
  if (KEEPS_KIND.test(name.text) && !isNamespace) return [site(about, mutant)];
  const isFollowed = parent?.start === call.start && parent.children.some(({ text }) => /^\??\.$/.test(text));
  const isOnItsOwnLine = call.text.slice(receiver.end - call.start, dot.end - call.start + 1).includes("\n");
  if (/call|new_/.test(receiver.type)) return [{ ...site(about, mutant), isDetail: !isOnItsOwnLine }];
  return isOnItsOwnLine ? [site(about, asProbe(mutant, isFollowed))] : [];
}

/** Calls that often give back what they were given, and hooks, which cannot be done without. */
const CONVERSION =
  /^(\$\w+|use[A-Z]\w*|String|Number|str|int|float|list|tuple|dict|Promise\.resolve|Object\.freeze|structuredClone)$/;

/** The answer to a question such as `isItem(row)` is not another form of its argument. */
const PREDICATE = /(^|\.)_?(is|has|can)[A-Z_]\w*$/;

/** `escape(name)` becomes `name`, which shows whether the tests need what the call does. */
export function unwrapSites(call: SyntaxNode, list: SyntaxNode | undefined): Site[] {
  const callee = childOf(call, "function");
  const [first, ...rest] = partsOf(list);
  const isValue = /identifier|^(member|call|selector|field|subscript|index)(_expression)?$|^attribute$/;
  if (!callee || !first || rest.length > 0 || !isValue.test(first.type)) return [];
  return CONVERSION.test(callee.text) || PREDICATE.test(callee.text)
    ? []
    : [detail(callee, replaced(call, first.text))];
}

/** `min` and `max` choose between two values as a condition does, so the tests must see each of them chosen. */
export function boundSites(call: SyntaxNode, list: SyntaxNode | undefined): Site[] {
  const [one, other, ...rest] = partsOf(list);
  if (!/^([mM]ath\.)?(min|max)$/i.test(childOf(call, "function")?.text ?? "")) return [];
  if (!one || !other || rest.length > 0 || [one, other].some(({ type }) => /spread|splat|_argument$/.test(type)))
    return [];
  const without = (operand: SyntaxNode, kept: SyntaxNode): Site =>
    site(operand, {
      ...replaced(call, `(${kept.text})`),
      how: `${quoted(call.text)} is always ${quoted(kept.text)}`,
      kind: "condition",
    });
  return [without(one, other), without(other, one)];
}
