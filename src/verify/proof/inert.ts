// The code that gets no mutant: what a language's own rules call inert, and what serves only a log.
import { isLogical } from "../../ecosystems/mutants.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { contains, findAll, isBlock, isFunction, partsOf, visit } from "../../syntax/walk.ts";
import type { Code } from "./changes.ts";

const BRANCH = /^(if_(statement|expression)|elif_clause)$/;
const LOOP = /^for_(in_)?statement$/;
const ASSIGNMENT = /assignment|declarator/;
/** What these print may be the program's output, so a choice between two of them is logic. */
const OUTPUT = /\b(console\.log|print\w*!?)\(/i;
const LOCAL = /^(variable_declarator|short_var_declaration|assignment)$/;
const CLOCK_READING = /^(\w+) *:?= *(Date\.now|performance\.now|time\.(time|monotonic|perf_counter|Now))\(\)$/;
/** Calls that only ask something. */
const QUESTION =
  /(^|[.:_])(is|has|can|should|includes|contains|exists|test|match|some|every|any|all|len|get|equal|starts|ends)\w*$|enabled|debug|verbose/i;

export function isInertIn(code: Code, node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  if (code.rules.mutation.isInert(node, ancestors) || timesForLog(code, node, ancestors)) return true;
  // In Go's `if err := f(); err != nil { log(err) }`, the call counts and the rest does not.
  const parent = ancestors.at(-1);
  if (parent && childOf(parent, "initializer"))
    return node.field !== "initializer" && onlyDecidesLog(code, parent, ancestors.slice(0, -1));
  return !childOf(node, "initializer") && onlyDecidesLog(code, node, ancestors);
}

/** Whether this is a branch or a loop that holds nothing but log lines. */
function onlyDecidesLog(code: Code, node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const isLoop = LOOP.test(node.type);
  if (!isLoop && !BRANCH.test(node.type)) return false;
  const head = childOf(node, isLoop ? "right" : "condition");
  const bodies = node.children.filter(({ field }) => /^(consequence|alternative|body)$/.test(field ?? ""));
  if (!head || doesWork(head) || (bodies.length > 1 && OUTPUT.test(node.text))) return false;
  // A loop that logs nothing is there to use up what it iterates.
  if (isLoop && !/log|print/i.test(bodies[0]?.text ?? "")) return false;
  const onlyLogs = (part: SyntaxNode, around: readonly SyntaxNode[]): boolean =>
    isBlock(part) || part.type === "else_clause"
      ? partsOf(part).every((inner) => onlyLogs(inner, [...around, part]))
      : isInertIn(code, part, around) && findAll(part, ({ type }) => ASSIGNMENT.test(type)).length === 0;
  return bodies.every((body) => onlyLogs(body, [...ancestors, node]));
}

/** Whether a condition binds a name or is there for its effect, as in `if (!save(row)) log("failed")`. */
function doesWork(condition: SyntaxNode | undefined): boolean {
  if (!condition) return false;
  if (isLogical(condition)) return partsOf(condition).some(doesWork);
  if (/^(parenthesized_expression|unary_expression|not_operator|await(_expression)?)$/.test(condition.type))
    return doesWork(partsOf(condition)[0]);
  const callee = childOf(condition, "function");
  return callee ? !QUESTION.test(callee.text) : /^let_|assignment|^(update|named)_expression$/.test(condition.type);
}

/** Whether this reads the clock into a local variable that only log lines use. */
function timesForLog(code: Code, node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const name = LOCAL.test(node.type) && CLOCK_READING.exec(node.text)?.[1];
  const scope = name && ancestors.findLast(isFunction);
  if (!scope) return false;
  const isUse = (inner: SyntaxNode): boolean => inner.text === name && !contains(node, inner);
  let isUsedOutsideLog = false;
  const enter = (inner: SyntaxNode, around: readonly SyntaxNode[]): boolean => {
    isUsedOutsideLog ||= isUse(inner);
    return !code.rules.mutation.isInert(inner, around);
  };
  visit(scope, enter, ancestors.slice(0, ancestors.indexOf(scope)));
  return !isUsedOutsideLog && findAll(scope, isUse).length > 0;
}
