// GitHub Actions' expressions, as far as they can be worked out from the files. Undefined is a value that only CI knows.
import { type Table, table } from "../../ecosystems/manifest.ts";
import { CI_SECRET, CI_VALUE } from "./steps.ts";

const MAX_EXPRESSION_CHARS = 2000;
const TOKEN = /'(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S/g;
/** Contexts that the files give whole, so that a missing key is null. */
const COMPLETE = ["matrix", "inputs"];
const LITERALS: Table = { true: true, false: false, null: null };

const textOf = (value: unknown): string =>
  (typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "")).toLowerCase();

function call(name: string, args: unknown[]): unknown {
  if (args.includes(undefined)) return undefined;
  const [first = "", second = ""] = args.map(textOf);
  switch (name.toLowerCase()) {
    case "contains":
      return first.includes(second);
    case "startswith":
      return first.startsWith(second);
    case "endswith":
      return first.endsWith(second);
    case "format":
      return String(args[0]).replace(/\{(\d+)\}/g, (_, index) => String(args[Number(index) + 1] ?? ""));
    case "failure":
    case "cancelled":
      return false;
    default:
      return undefined;
  }
}

export function evaluate(expression: string, contexts: Table): unknown {
  if (expression.length > MAX_EXPRESSION_CHARS) return undefined;
  const tokens: string[] = expression.replace(/\['([\w-]+)'\]/g, ".$1").match(TOKEN) ?? [];
  const take = (token: string): boolean => tokens[0] === token && Boolean(tokens.shift());
  const lookUp = ([context = "", ...keys]: string[]): unknown =>
    keys.reduce((value, key) => table(value)[key], contexts[context]) ??
    (COMPLETE.includes(context) ? null : undefined);
  const operand = (): unknown => {
    const token = tokens.shift() ?? "";
    if (token === "!") {
      const value = operand();
      return value === undefined ? value : !value;
    }
    if (token === "(") return list()[0];
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (take("(")) return call(token, list());
    if (Object.hasOwn(LITERALS, token)) return LITERALS[token];
    return /^-?\d/.test(token) ? Number(token) : lookUp(token.split("."));
  };
  const list = (): unknown[] => {
    const values: unknown[] = [];
    while (tokens.length > 0 && !take(")")) if (!take(",")) values.push(either());
    return values;
  };
  const comparison = (): unknown => {
    const left = operand();
    if (!/^([=!]=|[<>]=?)$/.test(tokens[0] ?? "")) return left;
    const [operator, right] = [tokens.shift(), operand()];
    if (left === undefined || right === undefined || /[<>]/.test(operator ?? "")) return undefined;
    return (textOf(left) === textOf(right) || (!left && !right)) === (operator === "==");
  };
  /** `decides` is the truth of an operand that settles the whole. */
  const chain = (operator: string, next: () => unknown, decides: boolean) => (): unknown => {
    let value = next();
    while (take(operator)) {
      const right = next();
      if (value === undefined) value = right === decides ? right : undefined;
      else if (Boolean(value) !== decides) value = right;
    }
    return value;
  };
  const either = chain("||", chain("&&", comparison, false), true);
  const value = either();
  return tokens.length === 0 ? value : undefined;
}

/** Whether an `if` may hold. */
export function mayHold(condition: unknown, contexts: Table): boolean {
  const value = valueOfCondition(condition, contexts);
  return value === undefined || Boolean(value);
}

export const mustHold = (condition: unknown, contexts: Table): boolean =>
  Boolean(valueOfCondition(condition, contexts));

const valueOfCondition = (condition: unknown, contexts: Table): unknown =>
  evaluate(String(condition ?? true).replace(/\$\{\{|\}\}/g, ""), contexts);

export function fill(text: unknown, contexts: Table): string {
  return String(text ?? "").replace(/\$\{\{(.{0,2000}?)\}\}/gs, (_, expression: string) => {
    // Every job has GitHub's own token, and tools take it only to raise their rate limits.
    if (/\bsecrets\s*[.[](?!GITHUB_TOKEN)/.test(expression)) return CI_SECRET;
    const value = evaluate(expression, contexts);
    return value === undefined || (typeof value === "object" && value) ? CI_VALUE : String(value ?? "");
  });
}

export function fillAll(values: unknown, contexts: Table): Record<string, string> {
  return Object.fromEntries(Object.entries(table(values)).map(([name, value]) => [name, fill(value, contexts)]));
}
