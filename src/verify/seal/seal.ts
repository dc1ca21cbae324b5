import { posix } from "node:path";
import type { Verification } from "../../campaign/verification.ts";
import type { InlineTests } from "../../ecosystems/ecosystem.ts";
import { inlineTestsOf, isCode, isConfiguration, isIgnoreRule, isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { ancestors, isInside } from "../../platform/files.ts";
import { composedEntry, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { onlyAdds } from "./additive.ts";
import { dataOfChecks } from "./check-data.ts";
import { droppedSteps } from "./ci-steps.ts";
import { type ConfigurationChange, configurationChanges } from "./configuration.ts";
import { type SealScope, sealScopeOf } from "./scope.ts";
import { addedButNeeded, testFilesOf } from "./test-files.ts";

/** Keeps a change from passing by editing what judges it: the existing tests, and the configuration of the checks. */
export interface Seal {
  /** The candidate's source and configuration, with the base's tests. */
  sealed: Tree;
  /** The base's source with the candidate's tests. Null when no test changed. */
  proof: Tree | null;
  changes: Verification["sealedChanges"];
  /** Existing tests that were edited or removed, and are not unsealed. */
  broken: string[];
  /** Test files that the sealed run left out or restored. */
  withheld: string[];
  configuration: ConfigurationChange[];
  /** Data files that lose content, and that only tests or check scripts name. */
  data: string[];
  /** `data`, and configuration that came with a new folder. These need approval only if the sealed run fails without them. */
  optional: string[];
  /** Every word of the checks' commands. */
  words: ReadonlySet<string>;
  /** Files that the checks execute or load. */
  checkFiles: ReadonlySet<string>;
  /** Commands that could not be followed, and for which every script is sealed. */
  unfollowed: SealScope["unfollowed"];
  /** Whether tests may go: a person has allowed the edit or will be asked about it, or their code is gone too. */
  mayLoseTests: boolean;
  isUnsealed(path: string): boolean;
  isTestFile(path: string): boolean;
}

/** `reported` are the files in which the base's runners found tests. */
export async function sealOf(
  context: Context,
  base: Tree,
  candidate: Tree,
  unsealed: readonly string[],
  { reported, isGreen }: { reported: readonly string[]; isGreen: boolean },
): Promise<Seal> {
  const changed = base.differences(candidate);
  const scope = await sealScopeOf(context, base, candidate);
  const isTestFile = await testFilesOf(context.plan, base, candidate, changed, scope, reported);
  const unsealedPaths = unsealed.map((path) => posix.normalize(path).replace(/\/$/, ""));
  // A snapshot is named after its test file.
  const isUnsealed = (path: string): boolean =>
    unsealedPaths.some(
      (given) => isInside(path, given) || path.replace("__snapshots__/", "").replace(/\.snap(shot)?$/, "") === given,
    );
  const baseFolders = new Set(base.paths.flatMap(ancestors));
  const inNewFolder = (path: string): boolean =>
    path.includes("/") && !baseFolders.has(posix.dirname(path)) && !/(^|\/)(\.[^/]+|node_modules)\//.test(path);

  // 1. Sorts the changed files into tests, configuration and the rest.
  const tests = changed.filter(isTestFile);
  const others = changed.filter((path) => !isTestFile(path));
  const configuration = await configurationChanges(
    changed.filter((path) => !isTestFile(path) || isManifest(path) || scope.installFiles.has(path)),
    base,
    candidate,
    scope,
    inNewFolder,
  );
  const planned = context.plan.checks.map(({ run }) => run);
  configuration.push(...(await droppedSteps(base, candidate, changed, planned)));
  const read = [
    ...tests.filter((path) => base.files.has(path) && candidate.files.has(path)),
    ...others.filter((path) => inlineTestsOf(path) || isManifest(path)),
  ];
  const [before, after] = [await base.texts(read), await candidate.texts(read)];
  const inlineChanges = await changedInlineTests(others, before, after);
  const inline = inlineChanges.map(({ path }) => path);

  // 2. Builds the two mixed trees, `sealed` and `proof`, as replacements by path.
  const needed = await addedButNeeded(
    base,
    candidate,
    tests,
    isTestFile,
    [...tests.filter(isUnsealed), ...configuration.map(({ path }) => path)],
    reported,
  );
  const withheld = tests.filter((path) => !isUnsealed(path) && !needed.has(path));
  const sealed = new Map<string, TreeEntry | null>(
    [...withheld, ...others.filter(isIgnoreRule)].map((path) => [path, base.files.get(path) ?? null]),
  );
  // Code that a build script names may be the program itself, so the run without the change has the base's.
  const settings = configuration
    .map(({ path }) => path)
    .filter((path) => !isCode(path) || isConfiguration(path) || !base.files.has(path));
  const proof = new Map(
    [...tests, ...others.filter(isManifest), ...settings].map((path) => [path, candidate.files.get(path) ?? null]),
  );
  for (const { path, withTests } of inlineChanges) {
    const [old, current] = [before.get(path), after.get(path)];
    // Unsealed tests may have moved to a new file.
    const isFree = isUnsealed(path) || (old === undefined && inline.some(isUnsealed));
    if (current !== undefined && !isFree) sealed.set(path, composedEntry(path, await withTests(current, old ?? "")));
    if (old !== undefined) proof.set(path, composedEntry(path, await withTests(old, current ?? "")));
  }
  for (const [path, text] of after) {
    const [kept] = collect(({ seal }) => seal?.withoutNewTests?.(path, before.get(path) ?? "", text));
    if (kept !== undefined) sealed.set(path, composedEntry(path, kept));
  }

  // 3. Tells the old test files that only gained code from those that were edited.
  const isIntact = async (path: string): Promise<boolean> => {
    const [old, current] = [before.get(path), after.get(path)];
    const inner = inlineChanges.find((change) => change.path === path);
    if (inner) return onlyAdds(path, inner.oldTests, inner.newTests);
    const sameBytes = base.files.get(path)?.id === candidate.files.get(path)?.id;
    return sameBytes || (old !== undefined && current !== undefined && old !== current && onlyAdds(path, old, current));
  };
  const broken: string[] = [];
  const intact = new Set<string>();
  for (const path of [...tests, ...inline].filter((one) => base.files.has(one) && !isUnsealed(one))) {
    if (await isIntact(path)) intact.add(path);
    else broken.push(path);
  }
  const touched = new Set([
    ...tests,
    ...inline,
    ...configuration.map(({ path }) => path),
    ...others.filter(isIgnoreRule),
  ]);
  const isPartOfCheck = (path: string): boolean => isTestFile(path) || scope.checkFiles.has(path);
  const data = await dataOfChecks(
    base,
    candidate,
    others.filter((path) => !touched.has(path)),
    isPartOfCheck,
    isGreen,
  );
  const ofNewFolders = configuration.filter(({ path, install, lines }) => !install && !lines && inNewFolder(path));
  return {
    sealed: candidate.with(sealed),
    proof: tests.length + inline.length > 0 ? base.with(proof) : null,
    changes: [...touched].sort().map((path) => ({
      path,
      change: !base.files.has(path) ? "added" : candidate.files.has(path) ? "modified" : "deleted",
      unsealed: isUnsealed(path) && (isTestFile(path) || inline.includes(path)),
      ...(intact.has(path) && { onlyAdds: true }),
    })),
    broken,
    withheld: [...withheld, ...inline.filter((path) => !isUnsealed(path))],
    configuration,
    data,
    optional: [...data, ...ofNewFolders.map(({ path }) => path)],
    words: scope.words,
    checkFiles: scope.checkFiles,
    unfollowed: scope.unfollowed,
    mayLoseTests: [...tests, ...inline].some((path) => base.files.has(path) && isUnsealed(path)),
    isUnsealed,
    isTestFile,
  };
}

/** The source files whose own tests changed. */
async function changedInlineTests(
  paths: readonly string[],
  before: ReadonlyMap<string, string>,
  after: ReadonlyMap<string, string>,
): Promise<(InlineTests & { path: string; oldTests: string; newTests: string })[]> {
  const changes = [];
  for (const path of paths) {
    const inline = inlineTestsOf(path);
    if (!inline) continue;
    const [oldTests, newTests] = [
      await inline.testsOf(before.get(path) ?? ""),
      await inline.testsOf(after.get(path) ?? ""),
    ];
    if (oldTests !== newTests) changes.push({ ...inline, path, oldTests, newTests });
  }
  return changes;
}
