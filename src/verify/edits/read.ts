// Reads the tests in some files of a tree.
import { inlineTestsOf, isCode, isFixture, syntaxOf } from "../../ecosystems/paths.ts";
import { isError, parse } from "../../syntax/parse.ts";
import { casesIn, type TestCase, type TestFile } from "../../syntax/tests/cases.ts";
import { leaf } from "../../syntax/tests/term.ts";
import { blanked, findAll } from "../../syntax/walk.ts";
import type { Tree } from "../../workspace/tree.ts";
import { Imports } from "../imports.ts";
import type { Moves } from "./moves.ts";

const EVALUATED = /^(javascript|typescript|tsx|python|go|rust)$/;
const TYPE_TEST = /test-d\b|\.tst\.|\btypes?\.(test|spec)\./;
const MAX_FILES = 500;

export const isTestCode = (path: string): boolean =>
  isCode(path) && !isFixture(path) && !path.includes("__snapshots__/") && syntaxOf(path) !== undefined;

/** The tests of each file. A file that cannot be read is left out. */
export async function readCases(
  tree: Tree,
  paths: readonly string[],
  isTestFile: (path: string) => boolean,
  { nameOf, originOf }: Moves,
): Promise<Map<string, TestCase[]>> {
  const imports = await Imports.in(tree);
  const files = new Map<string, TestFile>();
  // The set grows while it is read, by the helpers that these files import.
  const wanted = new Set(paths.filter((path) => tree.files.get(path)?.mode.startsWith("100")));
  await tree.texts(wanted);
  for (const path of wanted) {
    const whole = (await tree.texts([path])).get(path) ?? "";
    const root =
      files.size < MAX_FILES &&
      (await parse(syntaxOf(path)?.grammar ?? "", isTestFile(path) ? whole : await inlineTestsIn(path, whole)));
    if (!root || findAll(root, isError).length > 0) continue;
    const modules = new Map<string, string>();
    for (const { name, files: found } of await imports.of(path, whole)) {
      const [file] = found;
      if (!name || !file) continue;
      modules.set(moduleKey(path, name), file);
      if (isTestFile(file) && isTestCode(file)) wanted.add(file);
    }
    const resolve: TestFile["resolve"] = (specifier) => {
      const file = modules.get(moduleKey(path, specifier));
      return file === undefined ? null : { path: file, file: files.get(file) };
    };
    files.set(path, { path, root, resolve, nameOf, originOf, keepsTypes: TYPE_TEST.test(path) });
  }
  const cases = new Map<string, TestCase[]>();
  for (const file of paths.flatMap((path) => files.get(path) ?? [])) {
    const found = EVALUATED.test(syntaxOf(file.path)?.grammar ?? "") ? casesIn(file) : [asOneCase(file)];
    if (found) cases.set(file.path, found);
  }
  return cases;
}

/** Python's `.a.b` is reported as `./a/b`. */
function moduleKey(importer: string, name: string): string {
  return importer.endsWith(".py") ? (name.match(/\w+/g) ?? []).join("/") : name;
}

/** A source file's own tests, on their lines. */
async function inlineTestsIn(path: string, text: string): Promise<string> {
  const ranges = (await inlineTestsOf(path)?.rangesOf(text)) ?? [];
  const between = [...ranges, { start: text.length }].map(({ start }, index) => ({
    start: ranges[index - 1]?.end ?? 0,
    end: start,
  }));
  return blanked(text, between);
}

/** In other languages a file matches only the same text, but for what was renamed. */
function asOneCase(file: TestFile): TestCase {
  const text = leaf("token", file.root.text.replace(/\w+/g, file.nameOf));
  const whole = { kind: "file", operands: [text], guard: "", isAwaited: false };
  const assertions = [{ ...whole, text: "", line: 1, position: 0 }];
  return {
    path: file.path,
    title: null,
    isFunction: false,
    line: 1,
    modifiers: [],
    context: [],
    steps: [],
    assertions,
    searched: [],
  };
}
