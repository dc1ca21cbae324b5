import wrapAnsi from "wrap-ansi";
import { oneLine } from "../platform/text.ts";
import { MAX_SUBJECT_CHARS, WIDTH } from "./convention.ts";

/** Git shows a body as it is, so long lines are wrapped. Indented and fenced lines are code, and stay whole. */
export function formatMessage(subject: string, body: string): string {
  let isFenced = false;
  const lines = body.split(/\r?\n/).map((line) => {
    if (line.startsWith("```")) isFenced = !isFenced;
    if (isFenced || /^\s/.test(line)) return line;
    const [bullet = ""] = /^([-*]|\d+\.) /.exec(line) ?? [];
    const wrapped = wrapAnsi(line.slice(bullet.length), WIDTH - bullet.length);
    return bullet + wrapped.replaceAll("\n", `\n${" ".repeat(bullet.length)}`);
  });
  return `${oneLine(subject, MAX_SUBJECT_CHARS)}\n\n${lines.join("\n").replace(/^\n+/, "")}`.trimEnd();
}
