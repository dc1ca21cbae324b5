// The branches and table rows of source that are chosen by literal values.
import { childOf, type SyntaxNode } from "../../../syntax/parse.ts";
import { findAll, isNumber, isString, partsOf, visit } from "../../../syntax/walk.ts";
import { type Code, isTestCode } from "../changes.ts";

const EQUALS = /^(===?|in)$/;
const CONDITIONAL = /^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression)$/;
const CASE = /^(switch_case|expression_case|match_arm|case_clause)$/;
const ROW = /^(pair|keyed_element)$/;
const FUNCTION = /^(arrow_function|function_\w+|method_\w+|func_literal|lambda|closure_expression)$/;

export interface Branch {
  line: number;
  /** The values that must all be given for it to be taken. */
  keys: string[];
  /** The literals of its result, when that holds nothing else. */
  result: string[];
  /** Whether it looks at what the function was given, and not at a length or a value worked out on the way. */
  readsInput: boolean;
  /** Whether the function around it works other results out from the same input. */
  isException: boolean;
  /** For a row, all rows of its table. */
  table?: Branch[];
}

/** Numbers and strings, without quotes. A string of numbers, such as "4,3", stands for those numbers. */
export function literalsIn(node: SyntaxNode): string[] {
  const found: string[] = [];
  visit(node, (each) => {
    if (isNumber(each)) found.push(each.text.replace(/_|\.0+$|(?<=\d)[iuf](8|16|32|64|size)$/g, ""));
    if (!isString(each)) return true;
    const text = each.text.replace(/^\w*#*["'`]+|["'`]+#*$/g, "");
    found.push(...(/^[[(]?\d+([,:|_ x-]+\d+){1,6}[\])]?$/.test(text) ? (text.match(/\d+/g) ?? []) : [text]));
    return false;
  });
  return found;
}

/** Whether nothing in it is worked out. Wrappers such as `Some(1)`, `"a".to_string()` and `1, nil` are allowed. */
function isConstant(node: SyntaxNode): boolean {
  const isVariable = ({ type, text, field }: SyntaxNode): boolean =>
    /^(identifier|this|self|template_substitution|interpolation)$/.test(type) &&
    !/^(function|macro|path|name)$/.test(field ?? "") &&
    text !== "vec";
  return findAll(node, isVariable).length === 0;
}

export function branchesIn(code: Code): Branch[] {
  const branches: Branch[] = [];
  visit(code.root, (node, ancestors) => {
    if (isTestCode(code, node)) return false;
    const around = ancestors.findLast(({ type }) => FUNCTION.test(type));
    const branch = (keys: string[], subject: SyntaxNode | undefined, body: SyntaxNode | undefined): Branch => ({
      line: code.lineOf(node.start),
      keys,
      result: resultOf(body),
      readsInput: readsInput(around, subject),
      isException: isException(around, subject, node),
    });
    const parts = partsOf(node);
    if (CONDITIONAL.test(node.type) && around) {
      const body = childOf(node, "consequence") ?? parts[0];
      for (const tests of alternatives(childOf(node, "condition") ?? parts[1]))
        branches.push(
          branch(
            tests.flatMap(({ keys }) => keys),
            tests[0]?.subject,
            body,
          ),
        );
    } else if (CASE.test(node.type) && parts[0] && isConstant(parts[0]) && !/^[^(]*[,|]/.test(parts[0].text)) {
      const choice = ancestors.findLast(({ type }) => /(switch|match)_(statement|expression)$/.test(type));
      branches.push(branch(literalsIn(parts[0]), partsOf(choice)[0], parts[1]));
    } else if (parts.length > 0 && parts.every(({ type }) => ROW.test(type))) {
      const table = parts.map((row): Branch => {
        const [key, value] = partsOf(row);
        const keys = key && isConstant(key) ? literalsIn(key) : [];
        return { line: code.lineOf(row.start), keys, result: resultOf(value), readsInput: true, isException: false };
      });
      branches.push(...table.map((row) => ({ ...row, table })));
    }
    return true;
  });
  return branches.filter(({ keys }) => keys.length > 0);
}

/** The ways in which a condition can hold, each as the comparisons with literals that it needs. */
function alternatives(node: SyntaxNode | undefined): { subject: SyntaxNode; keys: string[] }[][] {
  const [left, right] = partsOf(node);
  if (node?.type === "parenthesized_expression") return alternatives(left);
  const operator = node?.children[1]?.text ?? "";
  if (!left || !right) return [[]];
  if (/^(\|\||or)$/.test(operator)) return [...alternatives(left), ...alternatives(right)];
  if (/^(&&|and)$/.test(operator)) return [[...(alternatives(left)[0] ?? []), ...(alternatives(right)[0] ?? [])]];
  if (!EQUALS.test(operator) || isConstant(left) === isConstant(right)) return [[]];
  const [subject, value] = isConstant(right) ? [left, right] : [right, left];
  if (/^typeof\b/.test(subject.text)) return [[]];
  const values = operator === "in" && !isString(value) ? partsOf(value) : [value];
  return values.map((each) => [{ subject, keys: literalsIn(each) }]);
}

function resultOf(body: SyntaxNode | undefined): string[] {
  if (!body) return [];
  const parts = partsOf(body);
  if (/block$|^statement_list$|^(expression|return)_(statement|expression)$/.test(body.type))
    return parts.length === 1 ? resultOf(parts[0]) : [];
  if (/^assignment/.test(body.type)) return resultOf(parts.at(-1));
  return isConstant(body) && !/^(throw|raise|panic|Err)\b|\berrors?\./.test(body.text) ? literalsIn(body) : [];
}

function readsInput(around: SyntaxNode | undefined, subject: SyntaxNode | undefined): boolean {
  const names = (childOf(around, "parameters") ?? childOf(around, "parameter"))?.text.match(/\w+/g) ?? [];
  const words = subject?.text.match(/\w+/g) ?? [];
  return (
    words.some((word) => names.some((name) => name === word)) && !words.some((word) => /^(len|length|size)$/.test(word))
  );
}

function isException(around: SyntaxNode | undefined, subject: SyntaxNode | undefined, branch: SyntaxNode): boolean {
  const name = subject?.text.replace(/^\((.*)\)$/, "$1");
  const parameters = childOf(around, "parameters") ?? childOf(around, "parameter");
  const uses = (node: SyntaxNode | undefined): SyntaxNode[] =>
    node
      ? findAll(
          node,
          ({ type, text }) => type === "identifier" && text === name,
          ({ text }) => /^(throw|raise|panic)\b/.test(text),
        )
      : [];
  if (uses(parameters).length === 0) return false;
  const last = partsOf(childOf(around, "body"))
    .flatMap((part) => (part.type === "statement_list" ? partsOf(part) : [part]))
    .at(-1);
  const otherwise =
    last && last.start <= branch.start
      ? partsOf(last.type === "expression_statement" ? partsOf(last)[0] : last).at(-1)
      : last;
  return otherwise !== undefined && otherwise.start > branch.start && uses(otherwise).length > 0;
}
