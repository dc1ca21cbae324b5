// The base is run for its list of tests, which shows one that vanished, and for the failures that it already had.
// When the checks pass on the change and never open a changed file, they would do just the same on the base.

import { join } from "node:path";
import { isCode, isDependencyOutput, isManifest } from "../../ecosystems/paths.ts";
import { isDirectPath, statsOf, walk, watchReads } from "../../platform/folders.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { LINK_MODE, SUBMODULE_MODE, type Tree } from "../../workspace/tree.ts";
import { findBaseline, keepEarlyRuns, reusedOrRun, storeRuns } from "../cache/results.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import { ignoreChangeTimes } from "../dependencies/reads.ts";
import { kindOf } from "../planning/check-kind.ts";
import { sealOf } from "../seal/seal.ts";
import { obstacleTo } from "./baseline.ts";
import type { CheckRun } from "./checks.ts";
import { allPassed } from "./logs.ts";

/** The change's runs, if they can stand for the base's. With null the base is run, and the change is not run again. */
export async function runsInPlaceOfBase(context: Context, base: Tree, candidate: Tree): Promise<CheckRun[] | null> {
  if (context.fresh || !(await mayGoUnread(context, base, candidate)) || (await obstacleTo(context))) return null;
  try {
    const { checks } = context.plan;
    const dependencies = await dependenciesOf(context, base, base);
    if (await findBaseline(context, { tree: base, dependencies, checks })) return null;
    if ((await dependenciesOf(context, candidate, base)).id !== dependencies.id) return null;
    // It is stored for this pair of trees alone, because a linter may have failed on the base.
    const pair = {
      tree: candidate,
      checks,
      dependencies: { ...dependencies, id: `${dependencies.id} ${base.digest}` },
    };
    const stored = await findBaseline(context, pair);
    if (stored) return stored;

    const watched = watchChange(context, candidate, base.differences(candidate));
    const runs = await reusedOrRun(watched.context, "sealed", candidate, dependencies, checks, allPassed);
    keepEarlyRuns(context, candidate, runs);
    // A test may skip itself by a file's size, which it learns without opening the file.
    const hasSkipped = runs.some(({ census }) => census?.tests.some(({ status }) => status === "skipped"));
    if (!allPassed(runs) || hasSkipped || watched.mayHaveMattered(runs)) return null;
    await storeRuns(context, pair, runs);
    return runs;
  } catch (error) {
    // The base's own run explains a setup that fails.
    if (error instanceof SetupFailure) return null;
    throw error;
  }
}

/** Only the content of a file can be watched. That a file was added or removed shows without its being opened. */
async function mayGoUnread(context: Context, base: Tree, candidate: Tree): Promise<boolean> {
  const changed = base.differences(candidate);
  const isWatchable = (path: string): boolean => {
    const mode = base.files.get(path)?.mode;
    const isPlainFile = mode !== LINK_MODE && mode !== SUBMODULE_MODE;
    return isPlainFile && mode === candidate.files.get(path)?.mode && !path.includes("\ufffd");
  };
  if (changed.length === 0 || changed.some((path) => !isWatchable(path) || isCode(path) || isManifest(path)))
    return false;
  return (await sealOf(context, base, candidate, [], [])).changes.length === 0;
}

/** Notes whether any command that runs in the returned context opens one of `paths`. */
function watchChange(
  context: Context,
  tree: Tree,
  paths: readonly string[],
): { context: Context; mayHaveMattered(runs: readonly CheckRun[]): boolean } {
  const { checks } = context.plan;
  const linters = new Set<string>();
  let wasRead = false;
  const run: Sandbox["run"] = async (request) => {
    const { work } = request.places;
    // An earlier command may have left anything in the place of these.
    const files = [".git/config", ...paths];
    wasRead ||= !files.every((path) => isDirectPath(work, path) && statsOf(join(work, path))?.isFile());
    if (wasRead) return context.sandbox.run(request);
    ignoreChangeTimes(work);
    const before = untrackedFiles(work, tree);
    const watches = paths.map((path) => watchReads(join(work, path)));
    const outcome = await context.sandbox.run(request);
    if (!watches.some((hasBeenRead) => hasBeenRead())) return outcome;
    // A linter may read anything, as long as it leaves no file for the tests to find.
    const readers = checks.filter((check) => request.command.includes(check.run));
    const isLinter = readers.length > 0 && readers.every((check) => kindOf(check) === "lint");
    wasRead = !isLinter || untrackedFiles(work, tree) !== before;
    for (const { name } of readers) linters.add(name);
    return outcome;
  };
  return {
    context: { ...context, sandbox: { ...context.sandbox, run } },
    mayHaveMattered: (runs) =>
      wasRead ||
      runs.some(
        ({ name, census, edits, readCommit, isReused }) =>
          isReused || readCommit !== null || (linters.has(name) && (census?.tests.length || edits.length)),
      ),
  };
}

/** Changes when a file is written beside the tracked ones. Dependency folders are too large to look through. */
function untrackedFiles(work: string, tree: Tree): string {
  const isOwn = (path: string): boolean => path !== ".git" && !isDependencyOutput(path);
  const paths = walk(work, isOwn).filter((path) => isOwn(path) && !tree.files.has(path));
  return paths.map((path) => `${path} ${statsOf(join(work, path))?.ctimeMs}`).join("\0");
}
