// The base is run for its list of tests, which shows one that vanished, and for the failures that it already had.
// When the checks pass on the change and never open a changed file, they would do just the same on the base.

import { join } from "node:path";
import { isCode, isDependencyOutput, isManifest } from "../../ecosystems/paths.ts";
import { isDirectPath, statsOf, walk, watchReads } from "../../platform/folders.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { LINK_MODE, SUBMODULE_MODE, type Tree } from "../../workspace/tree.ts";
import { findBaseline } from "../cache/baselines.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import { ignoreChangeTimes } from "../dependencies/reads.ts";
import { kindOf } from "../planning/check-kind.ts";
import { sealOf } from "../seal/seal.ts";
import { obstacleTo } from "./baseline.ts";
import type { CheckRun } from "./checks.ts";
import { firstRun } from "./first-run.ts";

/** The change's runs, if they can stand for the base's. With null the base is run, and the change is not run again. */
export async function runsInPlaceOfBase(context: Context, base: Tree, candidate: Tree): Promise<CheckRun[] | null> {
  if (context.fresh || !(await mayGoUnread(context, base, candidate)) || (await obstacleTo(context))) return null;
  try {
    const installed = await dependenciesOf(context, base, base);
    if (await findBaseline(context, base, installed)) return null;
    if ((await dependenciesOf(context, candidate, base)).id !== installed.id) return null;
    const watched = watchChange(context, candidate, base.differences(candidate));
    const runs = await firstRun(watched.context, "sealed", candidate, installed);
    // A test may skip itself by a file's size, which it learns without opening the file.
    const hasSkipped = runs.some(({ census }) => census?.tests.some(({ status }) => status === "skipped"));
    return runs.some(({ exit }) => exit !== 0) || hasSkipped || watched.mayHaveMattered(runs) ? null : runs;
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
  let hasWatched = false;
  const run: Sandbox["run"] = async (request) => {
    const { work } = request.places;
    hasWatched = true;
    wasRead ||= ![".git/config", ...paths].every((path) => canWatch(work, path));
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
      !hasWatched ||
      runs.some(
        ({ name, census, edits, readCommit }) =>
          readCommit !== null || (linters.has(name) && (census?.tests.length || edits.length)),
      ),
  };
}

/** An earlier command may have left anything at `path`. That a file is empty shows without its being opened. */
function canWatch(work: string, path: string): boolean {
  const stats = isDirectPath(work, path) ? statsOf(join(work, path)) : undefined;
  return Boolean(stats?.isFile() && stats.size > 0);
}

/** Changes when a file is written beside the tracked ones. Dependency folders are too large to look through. */
function untrackedFiles(work: string, tree: Tree): string {
  const isOwn = (path: string): boolean => path !== ".git" && !isDependencyOutput(path);
  const paths = walk(work, isOwn).filter((path) => isOwn(path) && !tree.files.has(path));
  return paths.map((path) => `${path} ${statsOf(join(work, path))?.ctimeMs}`).join("\0");
}
