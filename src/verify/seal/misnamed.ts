// A name such as test-connection.js or spec/parser.ts does not make a file a test.
import { posix } from "node:path";
import { isCode, isConfiguration, isTest } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import { Imports } from "../imports.ts";

const ALWAYS_TESTS = /(^|\/)(__\w+__|fixtures|testdata|snapshots)\/|(^|\/)conftest\.|_test\.go$/;
/** Code here imports test helpers too, and is no part of the product. */
const NOT_PRODUCT =
  /(^|\/)(scripts?|tools?|bench\w*|examples?|docs?|\.[^/]+)\/|stories|config|setup|mock|[._-]bench|testing/i;
/** Spares most files the parsing. What it misses stays sealed. */
const MAY_NAME_TEST = /(test|spec|e2e)s?(["'/_.,;:-]| +(import|as) |$)/im;
const SUPPORT_NAME = /util|helper|setup|teardown|mock|stub|fake|fixture|data|case|expect|support|common|shared|env/i;
const TESTING =
  /(?<![.\w])(describe|it|test|suite|expect|should)\s*[.(]|assert|\b(def test|unittest|pytest|mock|exit)|#\[(cfg\()?test/i;

/** Those of `paths`, which are named like tests, that are source. `reported` are the files in which runners found tests. */
export async function misnamedSource(
  base: Tree,
  candidate: Tree,
  paths: readonly string[],
  reported: readonly string[],
): Promise<Set<string>> {
  const suspects = paths.filter((path) => !ALWAYS_TESTS.test(path));
  // For an old file only the base is asked, so that a candidate cannot unseal a test by importing it.
  const [old, added] = [
    suspects.filter((path) => base.files.has(path)),
    suspects.filter((path) => !base.files.has(path)),
  ];
  const source = new Set([...(await importedByProduct(base, old)), ...(await importedByProduct(candidate, added))]);
  for (const [path, text] of await base.texts(old.filter(isCode))) {
    const isInTestFolder = isTest(posix.join(posix.dirname(path), "file"));
    const runnerNamesItsLike = reported.some((file) => posix.extname(file) === posix.extname(path));
    const holdsNoTest = !reported.includes(path) && runnerNamesItsLike && !TESTING.test(text);
    if (holdsNoTest && !isInTestFolder && !SUPPORT_NAME.test(posix.basename(path))) source.add(path);
    if (reported.includes(path) && TESTING.test(text)) source.delete(path);
  }
  return source;
}

async function importedByProduct(tree: Tree, targets: readonly string[]): Promise<string[]> {
  if (targets.length === 0) return [];
  const isProduct = (path: string): boolean =>
    isCode(path) && !isTest(path) && !isConfiguration(path) && !NOT_PRODUCT.test(path);
  const imports = await Imports.in(tree);
  const found = new Set<string>();
  for (let next = tree.paths.filter(isProduct); next.length > 0; ) {
    const importers = await tree.texts(next);
    next = [];
    for (const [importer, text] of importers) {
      if (!isTest(importer) && !MAY_NAME_TEST.test(text)) continue;
      for (const path of (await imports.of(importer, text)).flatMap(({ files, isCertain }) =>
        isCertain ? files : [],
      )) {
        if (found.has(path) || !isTest(path) || ALWAYS_TESTS.test(path)) continue;
        found.add(path);
        next.push(path);
      }
    }
  }
  return targets.filter((path) => found.has(path));
}
