// unittest does not name the tests that pass, so those that left an unsealed file can only be released by number.
import type { Tree } from "../../workspace/tree.ts";
import type { CheckRun } from "../checks.ts";
import type { Seal } from "../seal/seal.ts";
import { COUNTED, type Test } from "./census.ts";

const TEST_FUNCTION = /^[ \t]+(?:async +)?def +(test\w*)/gm;
const SKIP = /^[ \t]+@(?:unittest\.)?skip\b/gm;

const isUnnamedPass = ({ name, status }: Test): boolean => name === COUNTED && status === "passed";

/** The base's runs, with one unnamed test fewer for each test function that the unsealed files lost. */
export async function withoutRemovedTests(
  runs: readonly CheckRun[],
  base: Tree,
  seal: Seal,
  note: (text: string) => void,
): Promise<readonly CheckRun[]> {
  if (!runs.some(({ census }) => census?.tests.some(isUnnamedPass))) return runs;
  const unsealedSource = async (tree: Tree): Promise<string> => {
    const paths = tree.paths.filter((path) => path.endsWith(".py") && seal.isUnsealed(path));
    return [...(await tree.texts(paths)).values()].join("\n");
  };
  const [before, after] = [await unsealedSource(base), await unsealedSource(seal.sealed)];
  return runs.map((run) => {
    if (!run.census) return run;
    const { tests } = run.census;
    // A test that failed on the base has a name, and is released by it.
    const failed = new Set(tests.filter(({ status }) => status === "failed").map(({ name }) => name));
    const countIn = (source: string): number =>
      [...source.matchAll(TEST_FUNCTION)].filter(([, name = ""]) => !failed.has(name)).length -
      (source.match(SKIP)?.length ?? 0);
    const unnamed = tests.filter(isUnnamedPass);
    const removed = Math.min(unnamed.length, countIn(before) - countIn(after));
    if (removed <= 0) return run;
    note(
      `The check ${run.name} counts tests without naming them. It may run ${removed} fewer, the number removed from unsealed files.`,
    );
    const kept = [...tests.filter((test) => !isUnnamedPass(test)), ...unnamed.slice(removed)];
    return { ...run, census: { ...run.census, tests: kept } };
  });
}
