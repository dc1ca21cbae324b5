import type { Mutant } from "../../ecosystems/proof.ts";

const CONTEXT_LINES = 3;

type Replacement = Pick<Mutant, "start" | "end" | "text">;

/** The text with replacements that do not overlap. */
export function applied(text: string, replacements: readonly Replacement[]): string {
  return [...replacements]
    .sort((one, other) => other.start - one.start)
    .reduce((result, { start, end, text }) => result.slice(0, start) + text + result.slice(end), text);
}

/** The mutant as a unified diff, which `git apply` takes at the root of the repository. */
export function patchOf({ path, text }: { path: string; text: string }, mutant: Replacement): string {
  const [before, after] = [linesOf(text), linesOf(applied(text, [mutant]))];
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const leading = before.slice(Math.max(0, head - CONTEXT_LINES), head);
  const trailing = before.slice(before.length - tail).slice(0, CONTEXT_LINES);
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const span = (lines: readonly string[]): string => {
    const count = leading.length + lines.length + trailing.length;
    return `${head - leading.length + Math.min(count, 1)},${count}`;
  };
  return [
    `--- ${quoted(`a/${path}`)}\n+++ ${quoted(`b/${path}`)}\n@@ -${span(removed)} +${span(added)} @@\n`,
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
