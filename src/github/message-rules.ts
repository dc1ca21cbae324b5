// Tries a repository's rules on a commit message, so that the worker hears of a miss and not the operator.
import type { MessageRule } from "../campaign/remote.ts";

const VERBS = { starts_with: "start with", ends_with: "end with", contains: "contain", regex: "match the pattern" };

export function describeMessageRule({ operator, pattern, negate }: MessageRule): string {
  return `GitHub's rules say that the whole message must ${negate ? "not " : ""}${VERBS[operator]}: ${pattern}`;
}

export function brokenMessageRule(rules: readonly MessageRule[], message: string): MessageRule | undefined {
  return rules.find((rule) => matches(rule, message.trimEnd()) === rule.negate);
}

/** Null for a pattern that JavaScript cannot read. GitHub's are RE2, and it judges those at the push. */
function matches({ operator, pattern }: MessageRule, message: string): boolean | null {
  if (operator === "starts_with") return message.startsWith(pattern);
  if (operator === "ends_with") return message.endsWith(pattern);
  if (operator === "contains") return message.includes(pattern);
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    return new RegExp(pattern.slice(prefix.length), `${flags}u`).test(message);
  } catch {
    return null;
  }
}
