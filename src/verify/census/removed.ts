// Some runners do not name the tests that pass, so those that left an unsealed file can only be released by number.

import { COUNTED, type Test } from "../../ecosystems/census.ts";
import { ecosystemsOf } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { Seal } from "../seal/seal.ts";

const isUnnamedPass = ({ name, status }: Test): boolean => name === COUNTED && status === "passed";

/** The base's runs, with one unnamed test fewer for each test function that the unsealed files lost. */
export async function withoutRemovedTests(
  runs: readonly CheckRun[],
  base: Tree,
  seal: Seal,
  note: (text: string) => void,
): Promise<readonly CheckRun[]> {
  if (!runs.some(({ census }) => census?.tests.some(isUnnamedPass))) return runs;
  const unsealedIn = (tree: Tree): Promise<Map<string, string>> => tree.texts(tree.paths.filter(seal.isUnsealed));
  const [before, after] = [await unsealedIn(base), await unsealedIn(seal.sealed)];
  return runs.map((run) => {
    if (!run.census) return run;
    const { tests } = run.census;
    // A test that failed on the base has a name, and is released by it.
    const failed = new Set(tests.filter(({ status }) => status === "failed").map(({ name }) => name));
    const countIn = (texts: Map<string, string>): number =>
      [...texts]
        .flatMap(([path, text]) => ecosystemsOf(path).map(({ census }) => census?.countTests?.(text, failed) ?? 0))
        .reduce((sum, count) => sum + count, 0);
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
