// Looks up the lines that findings point at. A place is a help to the reader, and never decides a verdict.
import type { Place } from "../../campaign/verification.ts";
import type { TestName } from "../../ecosystems/census.ts";
import type { Tree } from "../../workspace/tree.ts";
import { lineOfTest } from "../findings/places.ts";

/** Each look-up may start Git, and no view lists more problems than this. */
export const MAX_LOCATED = 30;

/** In each file, the first line that replaces an old one, or else the first that differs. */
export async function editedPlaces(base: Tree, candidate: Tree, paths: readonly string[]): Promise<Place[]> {
  const places: Place[] = [];
  for (const path of paths.slice(0, MAX_LOCATED)) {
    const flags = ["-p", "-U0", "--ignore-all-space", "--no-ext-diff", "--no-textconv"];
    const diff = await base.git.optional([
      "diff-tree",
      ...flags,
      base.commit,
      candidate.commit,
      "--",
      `:(literal)${path}`,
    ]);
    const hunks = [...(diff ?? "").matchAll(/^@@ -\d+(,0)?\S* \+(\d+).*\n(.*)/gm)];
    // A new test usually changes an import too, which the seal allows.
    const edit = hunks.find(
      ([, onlyAdds, , line = ""]) => !onlyAdds && !/^-\s*(import|from|use)\b|require\(/.test(line),
    );
    const line = (edit ?? hunks[0])?.[2];
    places.push({ path, line: line && candidate.files.has(path) ? Math.max(1, Number(line)) : null });
  }
  return [...places, ...paths.slice(MAX_LOCATED).map((path) => ({ path, line: null }))];
}

/** Where the test is defined. Some runners name only a package or a crate, and then its function is searched for. */
export async function testPlace(tree: Tree, { file, name }: TestName): Promise<Place | null> {
  const titles = name.replace(/\[.*\]$/, "").split(/ > | › |::/);
  const text = (await tree.texts([file])).get(file);
  const line = text === undefined ? null : lineOfTest(text, titles);
  if (line) return { path: file, line };
  // Go names a subtest after its function, with a slash.
  const title = titles.at(-1)?.split("/")[0] ?? "";
  const search = ["grep", "-z", "-n", "-I", "-E", `(fn|func|def) ${title}\\(`, tree.commit];
  const hits = /^\w+$/.test(title) ? ((await tree.git.optional(search))?.split("\n") ?? []) : [];
  const [where, number] = hits.length === 1 ? (hits[0]?.split("\0") ?? []) : [];
  if (where) return { path: where.slice(tree.commit.length + 1), line: Number(number) };
  return text === undefined ? null : { path: file, line: null };
}
