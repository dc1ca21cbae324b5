// What the checks did to tracked files.
// File modes, untracked files and an edit that the same command undoes are not compared.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256 } from "../../platform/digest.ts";
import { ancestors } from "../../platform/files.ts";
import { isDirectPath, readPlainFile } from "../../platform/folders.ts";
import { clip } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { onlyAdds } from "../seal/additive.ts";

const MAX_PATCH_CHARS = 4000;
const MARKUP = /\.(md|ya?ml|s?css|less)$/i;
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
  /** Set when the last check only laid the file out anew, so that no other check saw the result. */
  isLayout?: boolean;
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

/** Marks the edits after which a file in the checkout `work` differs from the tree's only in layout. */
export async function withLayoutMarked(edits: readonly Edit[], tree: Tree, work: string): Promise<Edit[]> {
  const committed = await tree.texts(edits.map(({ path }) => path));
  const marked: Edit[] = [];
  for (const edit of edits) {
    const { path } = edit;
    const [before, after] = [committed.get(path), isDirectPath(work, path) && readPlainFile(join(work, path))];
    marked.push(before && after && (await differsInLayout(path, before, after)) ? { ...edit, isLayout: true } : edit);
  }
  return marked;
}

/** Whether the two texts hold the same statements, as they do before and after a formatter. */
async function differsInLayout(path: string, before: string, after: string): Promise<boolean> {
  // A formatter also changes the markers of lists, the rules of tables and the case of colours.
  const letters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  if (MARKUP.test(path)) return letters(before) === letters(after);
  // A rebuilt bundle takes seconds to parse, so all but the layout's own characters are compared first.
  const bare = (text: string): string => text.replace(/[\s"',;()|\\]/g, "");
  if (bare(before) !== bare(after)) return false;
  return (await onlyAdds(path, before, after)) && onlyAdds(path, after, before);
}

function shapeOf(line: string): string {
  return line.replace(NUMBER_OR_DATE, "#").replace(/# +(?=#)/g, "# ");
}

/** Those of `paths` that a build makes: they lie in a `dist` folder, or are tracked although the base ignores them. */
export async function buildOutputsAmong(context: Context, base: Tree, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const workTree = context.store.newFolder();
  const folders = new Set([".", ...paths.flatMap(ancestors)]);
  for (const [path, rules] of await base.texts([...folders].map((folder) => join(folder, ".gitignore")))) {
    mkdirSync(dirname(join(workTree, path)), { recursive: true });
    writeFileSync(join(workTree, path), rules);
  }
  const input = paths.map((path) => `./${path}\0`).join("");
  const listing = await base.git.optional(["check-ignore", "--no-index", "-z", "--stdin"], { workTree, input });
  const ignored = new Set(listing?.split("\0"));
  return paths.filter((path) => ignored.has(`./${path}`) || /(^|\/)dist\//.test(path));
}
