// What failing checks said, and the code that they ran: the text in which a missing thing is looked for.
import { failureId, type Test } from "../../ecosystems/census.ts";
import { isTest } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { lineOfTest, logPlaces } from "../findings/places.ts";
import type { CheckRun } from "../gather/checks.ts";
import { Imports } from "../imports.ts";
import { reachOf } from "../seal/commands.ts";

const MAX_TESTS = 50;
const MAX_FILES = 100;
const MAX_FILE_CHARS = 200_000;
const MAX_LINE_CHARS = 1000;
const IMPORT_DEPTH = 2;
const PASSED = /^\s*(✔|✓|√|ok \d|--- PASS|PASS\b)|\bPASSED\b|\.\.\. ok$/;
const NEXT_TEST = /^\s*((test|it|describe)\b[.\w]*[ (]|(async )?def |func |fn |#\[|@Test)/;

/** Some text, and the id of the failing test that it is about. */
interface Passage {
  text: string;
  failure: string | null;
}

export interface Clues {
  /** The source of each failing test. */
  bodies: Passage[];
  /** The failing tests' files, what those import, and the checks' own commands and scripts. */
  sources: string[];
}

/** `runs` are the checks that failed. */
export async function cluesOf({ plan }: Context, tree: Tree, runs: readonly CheckRun[]): Promise<Clues> {
  const failed = runs.flatMap((run) => failedIn(run, plan.knownFailures));
  const lines = runs.flatMap((run) => failingLines(run, plan.knownFailures));
  const commands = plan.checks.filter((check) => runs.some(({ name }) => name === check.name));
  const reach = await reachOf(
    tree,
    commands.map(({ run, cwd = "." }) => ({ folder: cwd, text: run })),
  );
  const logged = logPlaces(lines.map(({ text }) => text).join("\n"), "", tree.paths).map(({ path }) => path);
  const files = await withImports(tree, [
    ...failed.flatMap(({ test }) => filesOf(tree, test)),
    ...logged,
    ...reach.files,
  ]);
  const bodies = failed.flatMap(({ test, failure }) =>
    [...filesOf(tree, test), ...logged.filter(isTest)].map((path) => ({
      failure,
      text: bodyOf(files.get(path) ?? "", test),
    })),
  );
  return { bodies, sources: [...files.values(), ...reach.commands.map(({ text }) => text)] };
}

function failedIn({ name, census }: CheckRun, known: readonly string[]): { test: Test; failure: string }[] {
  return (census?.tests ?? [])
    .filter(({ status }) => status === "failed")
    .map((test) => ({ test, failure: failureId(name, test) }))
    .filter(({ failure }) => !known.includes(failure))
    .slice(0, MAX_TESTS);
}

const titleOf = ({ name }: Test): string => name.split(/ > | › |::/).at(-1) ?? "";

/** The log, less what is about tests that passed. A line belongs to the failing test last named above it. */
export function failingLines(run: CheckRun, known: readonly string[]): Passage[] {
  const titled = failedIn(run, [])
    .map(({ test, failure }) => ({ title: titleOf(test), failure }))
    .sort((left, right) => right.title.length - left.title.length);
  const headings = titled
    .filter(({ title }) => title)
    .map(({ title, failure }) => ({ failure, pattern: wordPattern(title) }));
  let failure: string | null = null;
  const lines = run.log.split("\n").map((whole) => {
    const text = whole.slice(0, MAX_LINE_CHARS);
    failure = PASSED.test(text) ? null : (headings.find(({ pattern }) => pattern.test(text))?.failure ?? failure);
    return { text, failure };
  });
  // A file that did not load has no title, and its error may stand anywhere.
  const isSorted = titled.length > 0 && titled.every((test) => lines.some((line) => line.failure === test.failure));
  return lines.filter((line) => (line.failure === null ? !isSorted : !known.includes(line.failure)));
}

/** Matches `word` where no letter or digit adjoins it. `before` is a pattern for what must precede it. */
export function wordPattern(word: string, before = "(?<!\\w)"): RegExp {
  return new RegExp(`${before}${word.replace(/[^\w ]/g, "\\$&")}(?!\\w)`);
}

/** Some runners name a package and not a file. */
function filesOf(tree: Tree, { file }: Test): string[] {
  if (tree.files.has(file)) return [file];
  const inPackage = (path: string): boolean =>
    path.endsWith(`/${file}`) || `/${file}`.endsWith(`/${path.replace(/\/[^/]*$/, "")}`);
  return file ? tree.paths.filter((path) => inPackage(path) && isTest(path)).slice(0, 10) : [];
}

function bodyOf(text: string, test: Test): string {
  const start = lineOfTest(text, test.name.replace(/\[.*\]$/, "").split(/ > | › |::/));
  if (start === null) return "";
  const rest = text.split("\n").slice(start - 1);
  const end = rest.findIndex((line, index) => index > 0 && NEXT_TEST.test(line));
  return (end < 0 ? rest : rest.slice(0, end)).join("\n");
}

async function withImports(tree: Tree, roots: readonly string[]): Promise<Map<string, string>> {
  const imports = await Imports.in(tree);
  const files = new Map<string, string>();
  let next = roots;
  for (let depth = 0; depth <= IMPORT_DEPTH; depth++) {
    const fresh = await tree.texts(
      [...new Set(next)].filter((path) => !files.has(path)).slice(0, MAX_FILES - files.size),
    );
    for (const [path, text] of fresh) files.set(path, text.slice(0, MAX_FILE_CHARS));
    if (depth < IMPORT_DEPTH) next = await imports.filesOf(fresh);
  }
  return files;
}
