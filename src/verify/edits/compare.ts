// What a change does to the existing tests, as far as reading them can tell.
import { posix } from "node:path";
import { isInside } from "../../platform/files.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import { termsIn } from "../../syntax/tests/term.ts";
import type { Step } from "../../syntax/tests/trace.ts";
import type { Tree } from "../../workspace/tree.ts";
import { type Difference, LIKENESSES, type Likeness } from "../findings/edit-evidence.ts";
import type { Seal } from "../seal/seal.ts";
import { isRedirected, newSharedMock } from "./additions.ts";
import { compareData } from "./data.ts";
import { type Match, matchCases } from "./match.ts";
import { movesIn } from "./moves.ts";
import { isTestCode, readCases } from "./read.ts";

export interface Comparison {
  path: string;
  /** The likeness of the test in this file that changed most. */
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
  seal: Pick<Seal, "changes" | "isTestFile" | "isUnsealed" | "configuration">,
  edited: readonly string[],
): Promise<Comparison[]> {
  const { changes, isTestFile, isUnsealed, configuration } = seal;
  const isTests = (path: string): boolean => isTestCode(path) && !configuration.some((one) => one.path === path);
  const extended = changes.flatMap(({ path, onlyAdds }) =>
    onlyAdds && isTests(path) && !edited.includes(path) ? path : [],
  );
  // pytest loads a new conftest.py for the old tests beside and below it.
  const newConftests = changes.flatMap(({ path }) => {
    const isNew = posix.basename(path) === "conftest.py" && !base.files.has(path) && !isUnsealed(path);
    const reaches = (test: string): boolean => !path.includes("/") || isInside(test, posix.dirname(path));
    return isNew && !edited.includes(path) && base.paths.some((one) => reaches(one) && isTestFile(one)) ? path : [];
  });
  if (edited.length + extended.length + newConftests.length === 0) return [];
  const moves = await movesIn(base, candidate, isTestFile);
  const paths = changes.map(({ path }) => path).filter(isTests);
  const [before, after] = [
    await readCases(base, paths, isTestFile, moves),
    await readCases(candidate, paths, isTestFile, moves),
  ];
  // An edit to a helper is judged as that, and is not held against the files that use it.
  const restored = paths.filter(
    (path) => base.files.has(path) && candidate.files.has(path) && !extended.includes(path),
  );
  const alone =
    restored.length > 0 && extended.length > 0
      ? await readCases(
          candidate.with(new Map(restored.map((path) => [path, base.files.get(path) ?? null]))),
          extended,
          isTestFile,
          moves,
        )
      : after;
  const sharedMockIn = (path: string): Step | undefined =>
    newSharedMock(before.get(path) ?? [], after.get(path) ?? [], base);
  const redirected = [...extended, ...newConftests].filter(
    (path) =>
      sharedMockIn(path) !== undefined ||
      (alone.has(path) && isRedirected(before.get(path) ?? [], alone.get(path) ?? [])),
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
  const heirs = new Set(matches.flatMap((match) => match.heirs));
  const newTests = [...after.values()].flat().filter((one) => !heirs.has(one));
  const mocking = newTests.filter((one) => [...one.context, ...one.steps].some(({ effect }) => effect));
  const comparisons: Comparison[] = [];
  for (const path of compared) {
    const own = matches.filter(({ old }) => old.path === path);
    const isRead = before.has(path) && (after.has(path) || !candidate.files.has(path));
    const worst = LIKENESSES.findLast((likeness) => own.some((match) => match.likeness === likeness));
    const found: Pick<Comparison, "likeness" | "differences"> =
      isTests(path) || !base.files.has(path)
        ? {
            likeness: (isRead && worst) || "different",
            differences: isRead ? own.flatMap(({ differences }) => differences) : [],
          }
        : await compareData(path, base, candidate, moved);
    const mock = sharedMockIn(path);
    if (mock !== undefined) {
      found.likeness = "different";
      found.differences.push({
        kind: mock.effect ?? "mock",
        test: null,
        place: null,
        before: mock.term.text,
        after: "",
      });
    }
    const text = (await base.texts([path])).get(path) ?? "";
    const followsSource =
      isTests(path) && moves.bearsOn(text) && !own.some((match) => isDisturbed(match, mocking, base));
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

/** Whether something that the change adds could alter an old test's result. `mocking` are the new tests that mock. */
function isDisturbed({ old, heirs }: Match, mocking: readonly TestCase[], base: Tree): boolean {
  // A mock may stay in place for the tests after it, even in other files.
  const followsMock = (heir: TestCase): boolean =>
    mocking.some(({ path, line }) => (path === heir.path ? line < heir.line : !base.files.has(heir.path)));
  // A declaration that the test does not read may still call the project's code.
  const isNewCall = ({ key, term, isDeclaration }: Step): boolean =>
    isDeclaration &&
    term.type === "call" &&
    !old.context.some((step) => step.key === key) &&
    [...termsIn(term.parts)].some(({ type }) => type === "import");
  return heirs.some((heir) => heir.context.some(isNewCall) || followsMock(heir));
}
