// The tests that a run must repeat, with what only the files can say about each.
import { mentions, type Test } from "../../ecosystems/census.ts";
import { isCode } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Trial } from "../findings/evidence.ts";
import type { Seal } from "../seal/seal.ts";
import type { CheckRun } from "./checks.ts";

/** What tap and tape call an assertion that has no title, such as "should be equal". */
const STOCK_NAME = /^((should|expect(ed|s)?|unnamed|no error|\(unnamed)[a-z ]*(\)|: .*)?|type is \w+)$/;

/** `reference` are the base's runs, or those of a sealed run that has already matched them. */
export async function expectedTests(
  reference: readonly CheckRun[],
  base: Tree,
  seal: Seal,
): Promise<Trial["expected"]> {
  const unsealed = [...(await base.texts(base.paths.filter(seal.isUnsealed)))].map(
    ([path, text]) => `${path}\n${text}`,
  );
  const texts = await base.texts(reportedFiles(reference));
  // TAP names no file, so an assertion with a stock name may be one of an edited file's.
  const hasStockNames = seal.mayLoseTests && reportedFiles(reference).includes("");
  const written = hasStockNames
    ? [...(await base.texts(base.paths.filter(isCode).filter(seal.isTestFile))).values()]
    : [];
  const isComputed = ({ file, name, definition }: Test): boolean => {
    if (definition) return false;
    const text = texts.get(file);
    if (text === undefined) return file === "" || /[>\d]/.test(name);
    return name.split(" > ").some((part) => !text.includes(part));
  };
  const isUnsealed = (test: Test): boolean => {
    if (seal.isUnsealed(test.file) && !test.definition) return true;
    if (
      hasStockNames &&
      test.file === "" &&
      STOCK_NAME.test(test.name.split(" > ").at(-1) ?? "") &&
      !written.some((text) => mentions(text, test))
    )
      return true;
    // A report may name no file, or not the one that defines the test. Then the test is looked for by its name.
    const isLocated = texts.has(test.file) && !test.definition && !isComputed(test);
    return !isLocated && unsealed.some((text) => mentions(text, test));
  };
  return new Map(
    reference.map(({ name, census }) => [
      name,
      census?.tests.map((test) => ({ ...test, isUnsealed: isUnsealed(test), isComputed: isComputed(test) })) ?? [],
    ]),
  );
}

/** The files in which runners found tests. */
export function reportedFiles(runs: readonly CheckRun[]): string[] {
  return [...new Set(runs.flatMap(({ census }) => census?.tests.map(({ file }) => file) ?? []))];
}
