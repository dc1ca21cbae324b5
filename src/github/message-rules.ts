// Tries a repository's rules on a commit message, so that the worker hears of a miss and not the operator.
import { runInNewContext } from "node:vm";
import type { MessageRule } from "../campaign/remote.ts";

const MATCH_TIMEOUT_MS = 1000;
const VERBS = { starts_with: "start with", ends_with: "end with", contains: "contain", regex: "match the pattern" };

export function describeMessageRule(rule: MessageRule): string {
  return describeRule(rule, "the whole message");
}

export function describeRule({ operator, pattern, negate }: MessageRule, what: string): string {
  return `GitHub's rules say that ${what} must ${negate ? "not " : ""}${VERBS[operator]}: ${pattern}`;
}

export function brokenMessageRule(rules: readonly MessageRule[], message: string): MessageRule | undefined {
  return rules.find((rule) => matches(rule, message.trimEnd()) === rule.negate);
}

/** GitHub's patterns are RE2. Null for one that JavaScript cannot read or is too slow on, which GitHub judges at the push. */
function matches({ operator, pattern, negate }: MessageRule, message: string): boolean | null {
  if (operator === "starts_with") return message.startsWith(pattern);
  if (operator === "ends_with") return message.endsWith(pattern);
  if (operator === "contains") return message.includes(pattern);
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    const regex = new RegExp(pattern.slice(prefix.length), `${flags}u`);
    // GitHub's manual has `$` end the first line, and RE2's has it end the text. A message that either accepts is let by.
    const texts = negate ? [message] : [message, message.split("\n")[0]];
    return runInNewContext("texts.some((text) => regex.test(text))", { texts, regex }, { timeout: MATCH_TIMEOUT_MS });
  } catch {
    return null;
  }
}
