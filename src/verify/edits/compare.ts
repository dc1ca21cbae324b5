// What a change does to the existing tests, as far as reading them can tell.
import type { TestCase } from "../../syntax/tests/cases.ts";
import type { Tree } from "../../workspace/tree.ts";
import { type Difference, LIKENESSES, type Likeness } from "../findings/edit-evidence.ts";
import type { Seal } from "../seal/seal.ts";
import { compareData } from "./data.ts";
import { isRedirected, type Match, matchCases } from "./match.ts";
import { movesIn } from "./moves.ts";
import { isTestCode, readCases } from "./read.ts";

export interface Comparison {
  path: string;
  /** That of its test which changed most. */
  likeness: Likeness;
  differences: Difference[];
  matches: Match[];
  followsSource: boolean;
  /** How many more tests all changed files define than they did. */
  growth: number;
}

/** Compares the `edited` files, and those that only gained code where that bears on their old tests. */
export async function compareTests(
  base: Tree,
  candidate: Tree,
  {
    changes,
    isTestFile,
    isUnsealed,
    configuration,
  }: Pick<Seal, "changes" | "isTestFile" | "isUnsealed" | "configuration">,
  edited: readonly string[],
): Promise<Comparison[]> {
  const isTests = (path: string): boolean => isTestCode(path) && !configuration.some((one) => one.path === path);
  const extended = changes.flatMap(({ path, onlyAdds }) =>
    onlyAdds && isTests(path) && !edited.includes(path) ? path : [],
  );
  if (edited.length + extended.length === 0) return [];
  const moves = await movesIn(base, candidate, isTestFile);
  const paths = changes.map(({ path }) => path).filter(isTests);
  const [before, after] = [
    await readCases(base, paths, isTestFile, moves),
    await readCases(candidate, paths, isTestFile, moves),
  ];
  const redirected = extended.filter(
    (path) => after.has(path) && isRedirected(before.get(path) ?? [], after.get(path) ?? []),
  );
  const compared = [...edited, ...redirected];
  if (compared.length === 0) return [];

  // The old tests of the other files are matched too, so that one of them cannot pass for a test that was lost.
  const old = [...before].flatMap(([path, cases]) => (isUnsealed(path) && !compared.includes(path) ? [] : cases));
  const matches = matchCases(old, [...after.values()].flat(), moves);
  const count = (files: Map<string, TestCase[]>): number =>
    [...files.values()].flat().filter(({ title, modifiers }) => title !== null && modifiers.length === 0).length;
  const moved = new Map(
    matches.flatMap(({ old, heirs: [heir], likeness }) =>
      heir && likeness === "same" && !candidate.files.has(old.path) ? [[old.path, heir.path]] : [],
    ),
  );
  // A new test that mocks something may leave it so for the tests after it, even in other files.
  const heirs = new Set(matches.flatMap((match) => match.heirs));
  const mocking = [...after.values()]
    .flat()
    .filter((one) => !heirs.has(one) && [...one.context, ...one.steps].some(({ effect }) => effect));
  const isDisturbed = (match: Match): boolean =>
    match.heirs.some((heir) =>
      mocking.some(({ path, line }) => (path === heir.path ? line < heir.line : !base.files.has(heir.path))),
    );
  const comparisons: Comparison[] = [];
  for (const path of compared) {
    const own = matches.filter(({ old }) => old.path === path);
    const isRead = before.has(path) && (after.has(path) || !candidate.files.has(path));
    const worst = LIKENESSES.findLast((likeness) => own.some((match) => match.likeness === likeness));
    const found =
      isTests(path) || !base.files.has(path)
        ? {
            likeness: (isRead && worst) || "different",
            differences: isRead ? own.flatMap(({ differences }) => differences) : [],
          }
        : await compareData(path, base, candidate, moved);
    const text = (await base.texts([path])).get(path) ?? "";
    const followsSource = isTests(path) && moves.bearsOn(text) && !own.some(isDisturbed);
    comparisons.push({
      path,
      ...found,
      followsSource,
      matches: isRead ? own : [],
      growth: count(after) - count(before),
    });
  }
  // A fixture or a snapshot goes with the tests that read it.
  const isFollowed = comparisons.some(({ followsSource }) => followsSource);
  return comparisons.map((one) => (isTests(one.path) ? one : { ...one, followsSource: isFollowed }));
}
