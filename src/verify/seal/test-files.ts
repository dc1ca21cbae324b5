import { posix } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { rustTestFiles } from "../../ecosystems/rust/inline-tests.ts";
import { ancestors } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { isConfiguration, isManifest, isTest, type Matcher, matcher } from "../paths.ts";
import type { SealScope } from "./configuration.ts";

const SUPPORT = /(setup|teardown|preset|environment|reporter|transform|polyfill|helper|mock)[^/]*$/i;
const RUNNER_CONFIGURATION = /(^|\/)(vite|jest|\.mocharc|ava\.|playwright|package\.json)[^/]*$/;
const ENDINGS = ["", ".js", ".ts", ".cjs", ".mjs", ".py"];
const PACKAGE_MARKS = ["package.json", "Cargo.toml", "go.mod"];

/** Tests, fixtures, snapshots and their support: by name, by the plan, by the runners' reports, and by who loads them. */
export async function testFilesOf(
  plan: Plan,
  base: Tree,
  changed: readonly string[],
  scope: SealScope,
  reported: readonly string[],
): Promise<Matcher> {
  const isProtected = matcher(
    plan.protected.map((glob) => posix.normalize(glob).replace(/\/$/, "")).flatMap((glob) => [glob, `${glob}/**`]),
  );
  // Python's doctests and Vitest's in-source tests are reported in source files.
  const hosts = await base.texts(reported.filter((path) => /\.[cm]?[jt]sx?$|\.py$/.test(path) && !isTest(path)));
  const found = new Set(
    [...hosts]
      .filter(([path, text]) =>
        path.endsWith(".py") ? /^\s*(async )?def test/m.test(text) : !text.includes("import.meta.vitest"),
      )
      .map(([path]) => path),
  );

  const loaders = [
    ...scope.checkFiles,
    ...base.paths.filter((path) => RUNNER_CONFIGURATION.test(path) && (isConfiguration(path) || isManifest(path))),
  ];
  for (const [loader, text] of await base.texts(loaders)) {
    const folder = posix.dirname(loader);
    const source = loader.endsWith("package.json")
      ? (text.match(/"(jest|mocha|ava)"\s*:\s*\{[\s\S]*?\n {0,4}\}/)?.[0] ?? "")
      : text;
    const mentioned = [...source.matchAll(/["'](?:<rootDir>\/)?([\w./-]+)["']/g)].flatMap(([, name]) =>
      ENDINGS.map((ending) => posix.join(folder, name + ending)),
    );
    const isSupport = (path: string): boolean =>
      scope.checkFiles.has(loader) ? folder !== "." && posix.dirname(path) === folder : SUPPORT.test(path);
    for (const path of mentioned)
      if (base.files.has(path) && isSupport(path) && !isConfiguration(path) && !scope.checkFiles.has(path))
        found.add(path);
  }
  if (changed.some((path) => path.endsWith(".rs"))) {
    for (const [path, text] of await base.texts(base.paths.filter((name) => name.endsWith(".rs")))) {
      for (const file of await rustTestFiles(path, text)) found.add(file);
    }
  }
  const isInstalled = (path: string): boolean => isManifest(path) || scope.installFiles.has(path);
  return (path) => isProtected(path) || ((isTest(path) || found.has(path)) && !isInstalled(path));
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
  const packageOf = (path: string): string =>
    ancestors(path).findLast((folder) =>
      PACKAGE_MARKS.some((mark) => base.files.has(`${folder}/${mark}`) || candidate.files.has(`${folder}/${mark}`)),
    ) ?? "";
  const surviving = [...base.paths.filter(isTestFile), ...reported].filter((path) => candidate.files.has(path));
  const tested = new Set(surviving.flatMap((path) => [packageOf(path), ...ancestors(path)]));
  const needed = new Set(
    added.filter((path) => !tested.has(packageOf(path)) && (packageOf(path) !== "" || surviving.length === 0)),
  );
  if (surviving.length === 0) for (const path of changedTests) if (!base.files.has(path)) needed.add(path);

  for (let next = loaders; next.length > 0; ) {
    const text = [...(await candidate.texts(next)).values()].join("\n");
    const words = new Set(text.split(/[^\w.-]+/).flatMap((word) => [word, ...word.split(".")]));
    next = added.filter(
      (path) => !needed.has(path) && [posix.basename(path), posix.parse(path).name].some((name) => words.has(name)),
    );
    for (const path of next) needed.add(path);
  }
  return needed;
}
