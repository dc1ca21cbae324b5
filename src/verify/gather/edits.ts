// A step that changes tracked files makes later steps check a tree that will not be delivered. No I/O.
import { sha256 } from "../../platform/digest.ts";
import { clip } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Failure } from "../findings/failure.ts";

const MAX_PATCH_CHARS = 4000;
const MAX_NAMED_FILES = 10;
const NUMBER_OR_DATE =
  /\b(\w*\d\w*|(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*)\b/g;

/** A check, or the install scripts that run before the first one. */
export interface Step {
  /** The check that answers for it. */
  check: string;
  /** Such as "the check lint". */
  title: string;
  command: string;
}

/** How one tracked file differed from the tree after a step. */
export interface Edit {
  path: string;
  step: Step;
  /** Bounded and redacted. */
  patch: string;
  /** Digests of the lines, since a baseline is stored and a line may be long or secret. */
  removed: string[];
  added: string[];
}

export function editOf(path: string, step: Step, patch: string, redact: (text: string) => string): Edit {
  const hunks = patch.indexOf("\n@@");
  // A binary or empty file has no hunk, and counts as one line.
  const lines = hunks < 0 ? ["-", "+"] : patch.slice(hunks).split("\n");
  const signed = (sign: string): string[] => lines.filter((line) => line[0] === sign).map((line) => line.slice(1));
  const [removed, added] = [signed("-"), signed("+")];
  // A line in which only numbers change, such as a timestamp, is the same edit whatever the numbers are.
  const digests = (side: string[], other: string[]): string[] => {
    const shapes = new Set(other.map(shapeOf));
    return side.map((line) => sha256(shapes.has(shapeOf(line)) ? shapeOf(line) : line).slice(0, 12));
  };
  return {
    path,
    step,
    patch: clip(redact(patch), MAX_PATCH_CHARS),
    removed: digests(removed, added),
    added: digests(added, removed),
  };
}

function shapeOf(line: string): string {
  return line.replace(NUMBER_OR_DATE, "#").replace(/# +(?=#)/g, "# ");
}

/** The edits to `tree` that go beyond those which the same checks make to the base. */
export function newEdits(edits: readonly Edit[], tree: Tree, usual: readonly Edit[], base: Tree): Edit[] {
  return edits.filter((edit) => {
    const isUntouched = base.files.get(edit.path)?.id === tree.files.get(edit.path)?.id;
    const mayHaveMovedFrom = (path: string): boolean => !base.files.has(edit.path) && !tree.files.has(path);
    return !usual.some(
      ({ path, removed, added }) =>
        (path === edit.path || mayHaveMovedFrom(path)) &&
        isAmong(edit.removed, removed) &&
        // What a step writes may be random. In the candidate's own files it must be what it writes on the base.
        (isUntouched ? edit.added.length <= added.length : isAmong(edit.added, added)),
    );
  });
}

function isAmong(lines: readonly string[], others: readonly string[]): boolean {
  const left = new Map<string, number>();
  for (const line of others) left.set(line, (left.get(line) ?? 0) + 1);
  for (const line of lines) left.set(line, (left.get(line) ?? 0) - 1);
  return [...left.values()].every((count) => count >= 0);
}

/** One failure for each step that made any of `edits`. */
export function editFailures(edits: readonly Edit[]): Failure[] {
  const steps = new Map(edits.map(({ step }) => [step.title, step]));
  return [...steps.values()].map(({ check, title, command }) => {
    const own = edits.filter(({ step }) => step.title === title);
    const named = own.slice(0, MAX_NAMED_FILES);
    const more = own.length > named.length ? ` and ${own.length - named.length} more` : "";
    return {
      check,
      id: check,
      kind: "edit",
      text: `${title} changed ${named.map(({ path }) => path).join(", ")}${more}, so what was checked is not what would be delivered. Run \`${clip(command, 200)}\` and keep its changes`,
      excerpt: `--- what ${title} changed\n${named.map(({ patch }) => patch).join("")}`,
      regression: false,
    };
  });
}
