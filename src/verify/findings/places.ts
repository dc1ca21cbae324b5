// Finds the file and line of each problem. A place is a help to the reader, and never decides a verdict.
import { posix } from "node:path";
import type { Place, Verification } from "../../campaign/verification.ts";
import { failureId, type Test } from "../../ecosystems/census.ts";
import { oneLine } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Expectations, Trial } from "../gather/trial.ts";

const MAX_PROBLEMS = 30;
const MAX_PLACES_IN_LOG = 10;
/** `a.js:3`, `a.ts(3,1)`, Python's `"a.py", line 3`, or a path that ends its line, as the heading of a list. */
const MENTION = /(?<![\w@./-])([\w@./-]+\.\w+)(?:(?::|\(|", line )(\d+)|$)/;
const UNDER_HEADING = /^\s+(\d+):\d+\s/;

/** The failures of a candidate that failed, and where its `problems` lie. `edited` are the sealed files that it broke. */
export async function locate(
  problems: readonly string[],
  trials: readonly Trial[],
  { base, runs: baseRuns }: Expectations,
  candidate: Tree,
  edited: readonly string[],
): Promise<Pick<Verification, "failed" | "places">> {
  const failures = trials.flatMap(({ failures, runs }) => failures.map((failure) => ({ ...failure, runs })));
  const placesOf = async (problem: string): Promise<Place[]> => {
    const failure = failures.find(({ text }) => problem.includes(text));
    if (!failure)
      return editedPlaces(
        base,
        candidate,
        edited.filter((path) => problem.includes(` ${path} `)),
      );
    const { check, id } = failure;
    const [run, before] = [failure.runs, baseRuns].map((runs) => runs.find(({ name }) => name === check));
    const tests = [run, before].flatMap(
      (one) => one?.census?.tests.filter((test) => failureId(check, test) === id) ?? [],
    );
    const test = tests.find(({ status }) => status === "failed") ?? tests[0];
    const found = test
      ? await testPlaces(candidate, test)
      : logPlaces(run?.log ?? "", before?.log ?? "", candidate.paths, run?.cwd);
    return found.map((place) => ({ ...place, failure: id }));
  };
  const places: Place[] = [];
  for (const problem of problems.slice(0, MAX_PROBLEMS))
    places.push(...(await placesOf(problem)).map((place) => ({ ...place, problem: oneLine(problem, 1000) })));
  return { failed: [...new Set(failures.map(({ id }) => id))], places };
}

/** In each file, the first line that replaces an old one, or else the first that differs. */
export async function editedPlaces(base: Tree, candidate: Tree, paths: readonly string[]): Promise<Place[]> {
  const places: Place[] = [];
  for (const path of paths) {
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
  return places;
}

/** Where the test is defined. Some runners name only a package or a crate, and then its function is searched for. */
async function testPlaces(tree: Tree, { file, name }: Test): Promise<Place[]> {
  const titles = name.replace(/\[.*\]$/, "").split(/ > | › |::/);
  const text = (await tree.texts([file])).get(file);
  const line = text === undefined ? null : lineOfTest(text, titles);
  if (line) return [{ path: file, line }];
  // Go names a subtest after its function, with a slash.
  const title = titles.at(-1)?.split("/")[0] ?? "";
  const search = ["grep", "-z", "-n", "-I", "-E", `(fn|func|def) ${title}\\(`, tree.commit];
  const hits = /^\w+$/.test(title) ? ((await tree.git.optional(search))?.split("\n") ?? []) : [];
  const [where, number] = hits.length === 1 ? (hits[0]?.split("\0") ?? []) : [];
  if (where) return [{ path: where.slice(tree.commit.length + 1), line: Number(number) }];
  return text === undefined ? [] : [{ path: file, line: null }];
}

/** Each title is looked for after the one before it, so that a namesake in another suite is passed over. */
export function lineOfTest(text: string, titles: readonly string[]): number | null {
  let offset = -1;
  for (const title of titles.filter(Boolean)) {
    const forms = [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title}(`, `class ${title}`];
    const found = forms.map((form) => text.indexOf(form, offset + 1)).filter((at) => at >= 0);
    if (found.length > 0) offset = Math.min(...found);
  }
  return offset < 0 ? null : text.slice(0, offset).split("\n").length;
}

/** The places that a linter or compiler names. Those that it also named on the base count only if there is no other. */
export function logPlaces(log: string, baseLog: string, paths: readonly string[], cwd = "."): Place[] {
  const shapeOf = (row: string): string => row.replace(/\d+/g, "#").trim();
  const old = new Set(baseLog.split("\n").map(shapeOf));
  const found: (Place & { isNew: boolean })[] = [];
  const files = new Map<string, string | undefined>();
  let heading: string | undefined;
  for (const row of log.split("\n").map((whole) => whole.slice(0, 500).trimEnd())) {
    const [, name, number] = row.match(MENTION) ?? [];
    if (name && !files.has(name)) files.set(name, fileNamed(name, paths, cwd));
    if (name && !number) heading = files.get(name);
    const listed = row.match(UNDER_HEADING)?.[1];
    const [path, line] = listed ? [heading, listed] : [files.get(name ?? ""), number];
    // A formatter names a file and no line.
    if (path && (line || /^\[?(warn|would reformat)/i.test(row)))
      found.push({ path, line: line ? Number(line) : null, isNew: !old.has(shapeOf(row)) });
  }
  const shown = found.some(({ isNew }) => isNew) ? found.filter(({ isNew }) => isNew) : found;
  const distinct = new Map(shown.map(({ path, line }) => [`${path}:${line}`, { path, line }]));
  return [...distinct.values()].slice(0, MAX_PLACES_IN_LOG);
}

/** A tool prints a path that is absolute, or from where it runs, or from the root, or from its own package. */
function fileNamed(name: string, paths: readonly string[], cwd: string): string | undefined {
  if (name.includes("node_modules/")) return undefined;
  if (paths.includes(posix.join(cwd, name))) return posix.join(cwd, name);
  const tail = name.replace(/^(\.\.?\/)+/, "");
  if (paths.includes(tail)) return tail;
  if (name.startsWith("/"))
    return paths.filter((path) => name.endsWith(`/${path}`)).sort((left, right) => right.length - left.length)[0];
  const matches = paths.filter((path) => path.endsWith(`/${tail}`));
  return matches.length === 1 ? matches[0] : undefined;
}
