// Compares two versions of a snapshot, a fixture or another sealed file that is no test code.

import { posix } from "node:path";
import { minus } from "../../platform/lists.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Difference, Likeness } from "../findings/edit-evidence.ts";

const RECORDED = /\.(snap|snapshot|golden|ambr)$|(^|\/)(__snapshots__|snapshots|golden)\//;
/** One entry of a snapshot of Jest's, Vitest's or Node's, whose key is its test's title. */
const ENTRY = /^exports\[(`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*')\] = `((?:[^`\\]|\\.)*)`;?$/gms;
const LITERAL = /"(?:[^"\\]|\\.)*"(?!\s*:)|-?\d[\d.]*|\b(?:true|false|null)\b/g;
const MAX_SHOWN_LINES = 3;

/** `moved` has the new path of each file of tests that moved and stayed as it was. */
export async function compareData(
  path: string,
  base: Tree,
  candidate: Tree,
  moved: ReadonlyMap<string, string>,
): Promise<{ likeness: Likeness; differences: Difference[] }> {
  const isBeside = ([from, to]: [string, string]): boolean => {
    const there = posix.join(posix.dirname(to), posix.relative(posix.dirname(from), path));
    return there !== path && candidate.files.get(there)?.id === base.files.get(path)?.id;
  };
  if (!candidate.files.has(path) && [...moved].some(isBeside)) return { likeness: "same", differences: [] };

  const textIn = async (tree: Tree): Promise<string | undefined> =>
    (await tree.texts([path])).get(path)?.replaceAll("\r\n", "\n");
  const [before = "", after] = [await textIn(base), await textIn(candidate)];
  const snapshots = base.differences(candidate).filter((one) => RECORDED.test(one));
  const [old, current] = [valuesIn([before]), valuesIn((await candidate.texts(snapshots)).values())];
  // Only the titles changed. A file with entries of another form, or code between them, cannot be told so.
  const hasOnlyEntries = (text = ""): boolean => !/^\s*(?!\/\/)\S/m.test(text.replace(ENTRY, ""));
  const [oldEntries, newEntries] = [entriesIn(before), entriesIn(after)];
  const keepsKeys = [...oldEntries].every(([key, value]) => (newEntries.get(key) ?? value) === value);
  if (
    old.length > 0 &&
    keepsKeys &&
    hasOnlyEntries(before) &&
    hasOnlyEntries(after) &&
    minus(old, current).length === 0
  )
    return { likeness: "same", differences: [] };
  if (after === undefined || /[\0\ufffd]/.test(before + after)) return { likeness: "different", differences: [] };

  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const show = (lines: string[]): string =>
    lines
      .slice(0, MAX_SHOWN_LINES)
      .map((line) => line.trim())
      .join(" ");
  const line = Math.max(1, newLines.findIndex((text, index) => text !== oldLines[index]) + 1);
  // A fixture may be a table, so it must keep its shape. A snapshot is whatever the code gave.
  const isValue = RECORDED.test(path)
    ? valuesIn([after]).length >= old.length
    : before.replace(LITERAL, "#") === after.replace(LITERAL, "#");
  const values = { before: show(minus(oldLines, newLines)), after: show(minus(newLines, oldLines)) };
  return {
    likeness: isValue ? "revalued" : "different",
    differences: [{ kind: isValue ? "value" : "data", test: null, place: { path, line }, ...values }],
  };
}

function entriesIn(text = ""): Map<string | undefined, string | undefined> {
  return new Map([...text.matchAll(ENTRY)].map(([, key, value]) => [key, value]));
}

function valuesIn(texts: Iterable<string>): string[] {
  return [...texts].flatMap((text) =>
    [...text.replaceAll("\r\n", "\n").matchAll(ENTRY)].map(([, , value = ""]) => value),
  );
}
