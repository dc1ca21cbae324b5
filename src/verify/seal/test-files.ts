import { posix } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import {
  byGlob,
  ecosystemsOf,
  isCode,
  isConfiguration,
  isManifest,
  isProjectManifest,
  isTest,
} from "../../ecosystems/paths.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import { type Matcher, underGlobs } from "../../platform/glob.ts";
import type { Tree } from "../../workspace/tree.ts";
import { filesMeantBy, Imports } from "../imports.ts";
import { misnamedSource } from "./misnamed.ts";
import type { SealScope } from "./scope.ts";

const SUPPORT = /(setup|teardown|preset|environment|reporter|transform|polyfill|helper|mock)[^/]*$/i;
const runnerSettingsOf = byGlob(combine(({ seal }) => seal?.runnerSettings));

/** Tests, fixtures, snapshots and their support: by name, by the plan, by the runners' reports, and by who loads them. */
export async function testFilesOf(
  plan: Plan,
  base: Tree,
  candidate: Tree,
  changed: readonly string[],
  scope: SealScope,
  reported: readonly string[],
): Promise<Matcher> {
  const isProtected = underGlobs(plan.protected);
  // Some runners report the tests that stand inside source files, such as doctests.
  const isSource = (path: string, text: string): boolean =>
    ecosystemsOf(path).some(({ seal }) => seal?.inlineTests || seal?.isSourceWithTests?.(text));
  const hosts = await base.texts(reported.filter((path) => isCode(path) && !isTest(path)));
  const found = new Set([...hosts].filter(([path, text]) => !isSource(path, text)).map(([path]) => path));

  for (const [loader, text] of await base.texts(base.paths.filter(runnerSettingsOf))) {
    const source = runnerSettingsOf(loader)?.(text) ?? text;
    for (const [, name = ""] of source.matchAll(/["'](?:<rootDir>\/)?([\w./-]+)["']/g))
      for (const path of filesMeantBy(posix.join(posix.dirname(loader), name), base))
        if (SUPPORT.test(path) && !isConfiguration(path) && !scope.checkFiles.has(path)) found.add(path);
  }
  for (const find of collect(({ seal }) => seal?.findTestFiles))
    for (const path of await find(base, changed)) found.add(path);
  const isInstalled = (path: string): boolean => isManifest(path) || scope.installFiles.has(path);
  const misnamed = await misnamedSource(base, candidate, changed.filter(isTest), reported);
  return (path) =>
    isProtected(path) || (((isTest(path) && !misnamed.has(path)) || found.has(path)) && !isInstalled(path));
}

/**
 * The added test files without which the sealed run could not work: those that `loaders` mention, and those of a
 * package that has no other test.
 */
export async function addedButNeeded(
  base: Tree,
  candidate: Tree,
  changedTests: readonly string[],
  isTestFile: Matcher,
  loaders: readonly string[],
  reported: readonly string[],
): Promise<Set<string>> {
  // pytest loads a conftest.py for every test, whoever mentions it.
  const added = changedTests.filter((path) => !base.files.has(path) && posix.basename(path) !== "conftest.py");
  if (added.length === 0) return new Set();
  const projects = new Set([...base.paths, ...candidate.paths].filter(isProjectManifest).map(posix.dirname));
  const packageOf = (path: string): string => ancestors(path).findLast((folder) => projects.has(folder)) ?? "";
  const surviving = [...base.paths.filter(isTestFile), ...reported].filter((path) => candidate.files.has(path));
  const tested = new Set(surviving.flatMap((path) => [packageOf(path), ...ancestors(path)]));
  const needed = new Set(
    added.filter((path) => !tested.has(packageOf(path)) && (packageOf(path) !== "" || surviving.length === 0)),
  );
  if (surviving.length === 0) for (const path of changedTests) if (!base.files.has(path)) needed.add(path);

  const imports = await Imports.in(candidate);
  for (let next = loaders; next.length > 0; ) {
    const texts = await candidate.texts(next);
    // Data and plugins are loaded by a name in a string or a path, which may leave the ending out.
    const named = [...texts.values()].flatMap(
      (text) => text.match(/(?<=[/."'`])[\w-]+(\.[\w-]+)*|[\w-]+\.[\w.-]+/g) ?? [],
    );
    const loaded = new Set([...(await imports.filesOf(texts)), ...named.flatMap((word) => [word, ...word.split(".")])]);
    const namesOf = (path: string): string[] => [path, posix.basename(path), posix.parse(path).name];
    next = added.filter((path) => !needed.has(path) && namesOf(path).some((name) => loaded.has(name)));
    for (const path of next) needed.add(path);
  }
  return needed;
}
