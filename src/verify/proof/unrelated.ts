// Finds the test files that cannot run a changed file, so that neither coverage nor the replay needs to run them.
// When in doubt a file is related: a computed or unknown import, or any way to read a file or start a process, makes it so.
import { ecosystemsOf, isCode, isFixture } from "../../ecosystems/paths.ts";
import type { Confinement, WarmRules } from "../../ecosystems/warm.ts";
import type { Tree } from "../../workspace/tree.ts";
import { Imports } from "../imports.ts";

/** Past this many files, reading them would cost more than it saves. */
const MAX_FILES = 4000;
const HOLDS_TESTS = /\.(test|spec|cy|e2e|test-d|bench)\.\w+$/;

export interface Reach {
  /** The test files that get at the project's source by their imports alone. */
  confined: ReadonlySet<string>;
  /** Those of them whose imports do not lead to a changed file. */
  unrelated: ReadonlySet<string>;
}

export const UNKNOWN_REACH: Reach = { confined: new Set(), unrelated: new Set() };

/** `testFiles` hold the tests that ran. `isTestFile` also knows their helpers and set-up files. */
export async function reachOf(
  tree: Tree,
  changed: ReadonlySet<string>,
  testFiles: readonly string[],
  isTestFile: (path: string) => boolean,
): Promise<Reach> {
  const stackOf = (path: string): WarmRules | undefined => ecosystemsOf(path).find(({ proof }) => proof)?.proof?.warm;
  const stack = testFiles.map(stackOf).find((one) => one?.confinementIn);
  const confinement = await stack?.confinementIn?.(tree);
  if (!confinement) return UNKNOWN_REACH;
  const ran = new Set(testFiles.filter((path) => stackOf(path) === stack && tree.files.has(path)));
  const support = tree.paths.filter(
    (path) =>
      isTestFile(path) && stackOf(path) === stack && !ran.has(path) && !isFixture(path) && !HOLDS_TESTS.test(path),
  );
  const graph = await importersFrom(tree, [...ran, ...support], confinement);
  if (!graph) return UNKNOWN_REACH;

  /** The test files that do not import any of these, however indirectly. */
  const clearOf = (paths: readonly string[]): Set<string> => {
    // The set grows while it is read.
    const related = new Set(paths);
    for (const path of related) for (const importer of graph.importers.get(path) ?? []) related.add(importer);
    // A set-up file is loaded for every test, and looks like a helper that nothing imports.
    const isSetUp = (path: string): boolean => !graph.importers.has(path) || /set-?up/i.test(path);
    const isEverywhere = support.some((path) => related.has(path) && isSetUp(path));
    return new Set([...ran].filter((path) => !isEverywhere && !related.has(path)));
  };
  return { confined: clearOf(graph.unconfined), unrelated: clearOf([...changed, ...graph.unconfined]) };
}

/** Follows the imports of `starts`. Null when they lead to too many files. */
async function importersFrom(
  tree: Tree,
  starts: readonly string[],
  { isConfined, isHarmless }: Confinement,
): Promise<{ importers: Map<string, string[]>; unconfined: string[] } | null> {
  const imports = await Imports.in(tree);
  const importers = new Map<string, string[]>();
  const unconfined: string[] = [];
  const seen = new Set(starts);
  for (let next = starts; next.length > 0; ) {
    if (seen.size > MAX_FILES) return null;
    const found: string[] = [];
    for (const [path, text] of await tree.texts(next.filter(isCode))) {
      const own = await imports.of(path, text);
      const isKnown = own.every(({ name, files }) => files.length > 0 || (name !== null && isHarmless(name)));
      if (!isKnown || !isConfined(path, text)) unconfined.push(path);
      for (const file of own.flatMap(({ files }) => files)) {
        importers.set(file, [...(importers.get(file) ?? []), path]);
        if (!seen.has(file)) found.push(file);
        seen.add(file);
      }
    }
    next = found;
  }
  return { importers, unconfined };
}
