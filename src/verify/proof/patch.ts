import type { Mutant } from "../../ecosystems/proof.ts";

const CONTEXT_LINES = 3;

type Replacement = Pick<Mutant, "start" | "end" | "text" | "helper">;

/** The text with replacements that do not overlap. */
export function applied(text: string, replacements: readonly Replacement[]): string {
  const helpers = [...new Set(replacements.flatMap(({ helper }) => (helper ? [`\n${helper}\n`] : [])))];
  const result = replacements
    .map((replacement) => withEmptiedLine(text, replacement))
    .sort((one, other) => other.start - one.start)
    .reduce((result, { start, end, text }) => result.slice(0, start) + text + result.slice(end), text);
  return result + helpers.join("");
}

/** Code that stood alone on its lines takes them with it, as it would if a person deleted it. */
function withEmptiedLine(text: string, replacement: Replacement): Replacement {
  const start = text.lastIndexOf("\n", replacement.start - 1) + 1;
  const end = text.indexOf("\n", replacement.end) + 1;
  const rest = text.slice(start, replacement.start) + text.slice(replacement.end, end);
  const isAlone = replacement.text === "" && end > 0 && text[replacement.end - 1] !== "\n" && rest.trim() === "";
  return isAlone ? { start, end, text: "" } : replacement;
}

/** The mutant as a unified diff, which `git apply` takes at the root of the repository. */
export function patchOf({ path, text }: { path: string; text: string }, mutant: Replacement): string {
  const [before, after] = [linesOf(text), linesOf(applied(text, [mutant]))];
  const header = `--- ${quoted(`a/${path}`)}\n+++ ${quoted(`b/${path}`)}\n`;
  const linesAfter = linesOf(text.slice(mutant.end)).length;
  if (!mutant.helper || linesAfter <= 3 * CONTEXT_LINES) return header + hunkOf(before, after);
  // A helper at the far end of the file gets a hunk of its own.
  const { start, end } = mutant;
  const between = linesOf(applied(text, [{ start, end, text: mutant.text }]));
  return header + hunkOf(before, between) + hunkOf(between, after, before.length - between.length);
}

/** `shift` turns a line number of `before` into one of the file that is patched. */
function hunkOf(before: readonly string[], after: readonly string[], shift = 0): string {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const leading = before.slice(Math.max(0, head - CONTEXT_LINES), head);
  const trailing = before.slice(before.length - tail).slice(0, CONTEXT_LINES);
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const span = (lines: readonly string[], by = 0): string => {
    const count = leading.length + lines.length + trailing.length;
    return `${head - leading.length + Math.min(count, 1) + by},${count}`;
  };
  return [
    `@@ -${span(removed, shift)} +${span(added)} @@\n`,
    ...marked(" ", leading),
    ...marked("-", removed),
    ...marked("+", added),
    ...marked(" ", trailing),
  ].join("");
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function marked(mark: string, lines: readonly string[]): string[] {
  return lines.map((line) => mark + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
}

/** Git reads a name in quotes as C would. */
function quoted(path: string): string {
  const escaped = path.replace(/["\\]|[^ -\uffff]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}
