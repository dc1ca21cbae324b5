// Holds the old and the new version of some tests against the same mutants of the code that the old ones reach.
import { posix } from "node:path";
import { isCode, isConfiguration } from "../../ecosystems/paths.ts";
import type { TestCase } from "../../syntax/tests/cases.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import type { Strength } from "../findings/edit-evidence.ts";
import { Imports } from "../imports.ts";
import { codeOf, linesIn } from "../proof/changes.ts";
import { type MutationRequest, reachedTargets, tryMutants } from "../proof/mutate.ts";
import type { LineResult } from "../proof/result.ts";
import { type CheckedTest, idOf } from "../proof/runner.ts";
import { type Target, targetsIn } from "../proof/targets.ts";
import type { Comparison } from "./compare.ts";
import type { Match } from "./match.ts";
import type { Report } from "./reported.ts";

const MAX_SOURCE_FILES = 40;
/** With coverage a mutant costs a few tests. Without it, each costs a start of the runner. */
const MAX_REACHED_MUTANTS = 300;
const MAX_PLAIN_MUTANTS = 16;

/** An old test as it was reported, with the new ones that must catch what it catches. Empty where tests have no names. */
interface Pair {
  path: string;
  old: readonly CheckedTest[];
  heirs: readonly CheckedTest[];
  /** Whether it must be seen to kill a mutant itself, since it may no longer reach the code at all. */
  mustKill: boolean;
}

/** `before` is the old tests' run on the new source, and `after` the candidate's own. */
export async function strengthOf(
  context: Context,
  base: Tree,
  comparisons: readonly Comparison[],
  { before, after, isTestFile }: { before: Report; after: Report; isTestFile(path: string): boolean },
): Promise<Map<string, Strength>> {
  const pairs: Pair[] = [];
  for (const { matches } of comparisons)
    for (const match of matches.filter(({ likeness }) => likeness === "rearranged" || likeness === "different"))
      pairs.push(...(await pairsOf(match, before, after)));
  const requestFor = ({ tree, runs, hasUnnamed }: Report, tests: readonly CheckedTest[]): MutationRequest => ({
    tree,
    base,
    runs,
    everyKiller: true,
    ...(!hasUnnamed && tests.length > 0 && { tests: [...new Map(tests.map((test) => [idOf(test), test])).values()] }),
  });
  const oldTests = pairs.flatMap(({ old }) => old);
  const ofOld = requestFor(before, oldTests);
  const newTests = pairs.flatMap(({ heirs }) => heirs);
  const files = [...comparisons.map(({ path }) => path), ...oldTests.map(({ file }) => file)];
  const all = pairs.length > 0 ? await targetsNear(before.tree, after.tree, files, isTestFile) : [];
  if (all.length === 0) return new Map();

  const reached = await reachedTargets(context, ofOld, all);
  const targets = reached ? spread([...reached], MAX_REACHED_MUTANTS) : await likeliest(all, before.tree, files);
  const killed = [...(await tryMutants(context, ofOld, targets))].filter(([, { kind }]) => kind === "noticed");
  const retried = killed.map(([target]) => target);
  const now: ReadonlyMap<Target, LineResult> =
    retried.length > 0 ? await tryMutants(context, requestFor(after, newTests), retried) : new Map();
  const pairsIn = (path: string): Pair[] => pairs.filter((pair) => pair.path === path);
  return new Map(comparisons.map(({ path }) => [path, compared(pairsIn(path), killed, now)]));
}

function compared(
  pairs: readonly Pair[],
  killed: readonly [Target, LineResult][],
  now: ReadonlyMap<Target, LineResult>,
): Strength {
  // A mutant that crashes the run, or keeps a file from loading, has no one test to its name.
  const isKilledBy = (tests: readonly CheckedTest[], result: LineResult | undefined): boolean =>
    result?.kind === "noticed" &&
    (tests.length === 0 ||
      result.by.every(({ name }) => !name) ||
      result.by.some((one) => tests.some((test) => idOf(test) === idOf(one))));
  const [kept, lost] = [new Set<Target>(), new Set<Target>()];
  let isConclusive = true;
  for (const { old, heirs, mustKill } of pairs) {
    const own = killed.filter(([, result]) => isKilledBy(old, result));
    if (mustKill && own.length === 0) isConclusive = false;
    for (const [target] of own) {
      const result = now.get(target);
      if (result?.kind !== "noticed" && result?.kind !== "unnoticed") isConclusive = false;
      else (isKilledBy(heirs, result) ? kept : lost).add(target);
    }
  }
  const shown = [...lost].map((target) => {
    const result = now.get(target);
    const how = (result?.kind === "unnoticed" ? result.mutant : target.mutants[0])?.how ?? "";
    return { path: target.code.path, line: target.lines[0] ?? 1, how };
  });
  return { kept: kept.size, lost: shown, isConclusive: isConclusive && kept.size > 0 };
}

async function pairsOf({ old, heirs, likeness }: Match, before: Report, after: Report): Promise<Pair[]> {
  const { path } = old;
  if (before.hasUnnamed || before.tests.length === 0) return [{ path, old: [], heirs: [], mustKill: false }];
  const own = before.of(old).filter(({ status }) => status === "passed");
  if (own.length === 0 && old.title === null)
    return (await usersOf(path, before)).map((test) => ({ path, old: [test], heirs: [test], mustKill: false }));
  const mocks = ({ steps }: TestCase): number => steps.filter(({ effect }) => effect).length;
  // What is shown of a test that lost something is what its whole file no longer catches.
  const now =
    likeness === "different" ? [path, ...heirs.map((heir) => heir.path)].flatMap((file) => after.inFile(file)) : [];
  const tests = [...now, ...heirs.flatMap((heir) => after.of(heir))];
  return own.length > 0
    ? [{ path, old: own, heirs: tests, mustKill: heirs.some((heir) => mocks(heir) > mocks(old)) }]
    : [];
}

/** The tests whose files import a helper. One that none imports is loaded by the runner, for all of them. */
async function usersOf(helper: string, { tree, tests }: Report): Promise<CheckedTest[]> {
  const imports = await Imports.in(tree);
  const users = new Set<string>();
  for (const file of await tree.texts(new Set(tests.map(({ file }) => file))))
    if ((await imports.filesOf([file])).includes(helper)) users.add(file[0]);
  return tests.filter(({ file, status }) => status === "passed" && (users.size === 0 || users.has(file)));
}

/** The mutants of the source that these files import, the nearest first. Tests that import none get the source nearest by path. */
async function targetsNear(
  tree: Tree,
  other: Tree,
  files: readonly string[],
  isTestFile: (path: string) => boolean,
): Promise<Target[]> {
  const imports = await Imports.in(tree);
  const isSource = (path: string): boolean => isCode(path) && !isTestFile(path) && !isConfiguration(path);
  // The set grows while it is read.
  const reached = new Set(files.filter((path) => tree.files.has(path)));
  for (const path of reached) {
    if ([...reached].filter(isSource).length >= MAX_SOURCE_FILES) break;
    for (const file of await imports.filesOf(await tree.texts([path]))) reached.add(file);
  }
  const [first = ""] = files;
  const distance = (path: string): number => posix.relative(posix.dirname(first), path).split("/").length;
  const near =
    [...reached].some(isSource) && !first.endsWith(".go")
      ? [...reached]
      : tree.paths.toSorted((one, next) => distance(one) - distance(next));
  const targets: Target[] = [];
  for (const [path, text] of await tree.texts(near.filter(isSource).slice(0, MAX_SOURCE_FILES))) {
    // A file that holds edited tests too has two texts, and a mutant is a place in one text.
    const code = tree.files.get(path)?.id === other.files.get(path)?.id && (await codeOf(path, text, false));
    if (code)
      targets.push(...targetsIn(code, new Set(linesIn(code, code.root))).filter(({ mutants }) => mutants.length > 0));
  }
  return targets;
}

/** Those in the definitions that the tests name come first. */
async function likeliest(targets: readonly Target[], tree: Tree, files: readonly string[]): Promise<Target[]> {
  const words = new Set([...(await tree.texts(files)).values()].flatMap((text) => text.match(/[\w$]+(?=\()/g) ?? []));
  const isNamed = ({ code, lines: [line = 1] }: Target): boolean => {
    const definition = code.root.children.findLast(({ start }) => code.lineOf(start) <= line);
    return (
      definition?.text
        .split("\n", 1)[0]
        ?.match(/[\w$]+(?=\s*[=(:{])/g)
        ?.some((word) => words.has(word)) ?? false
    );
  };
  const named = targets.filter(isNamed);
  const others = targets.filter((target) => !named.includes(target));
  return [...spread(named, MAX_PLAIN_MUTANTS), ...others].slice(0, MAX_PLAIN_MUTANTS);
}

/** About `count` of the items, evenly spaced. */
function spread<Item>(items: readonly Item[], count: number): Item[] {
  const step = Math.max(1, items.length / count);
  return items.filter((_, index) => Math.floor(index / step) !== Math.floor((index - 1) / step));
}
