// A waiver lets one test fail, but the failure may also stop the check: at an `&&`, under `pytest -x`, between Cargo's
// targets. What comes after never ran on the base either, so no comparison misses it. It is looked for in the files.
import { posix } from "node:path";
import type { Check, Place } from "../../campaign/verification.ts";
import { COUNTED, type Test } from "../../ecosystems/census.ts";
import { inlineTestsOf, isCode, isFixture, isTest } from "../../ecosystems/paths.ts";
import { isInside } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { tidiesUp } from "../coverage/tested.ts";
import type { Unreached } from "../findings/evidence.ts";
import { kindOfCalls } from "../planning/words.ts";
import { codeOf } from "../proof/changes.ts";
import { readingOf } from "../seal/commands.ts";
import type { CheckRun } from "./checks.ts";

const MAX_FILES = 20;
/** A title that is put together while the tests run cannot be looked for in a report. */
const PLAIN_TITLE = /^[^%$\\{]+$/;

/** `known` are the plan's known failures, among which "<check>: <path>" says that a file need not run. */
export async function unreachedBy(
  checks: readonly Check[],
  runs: readonly CheckRun[],
  tree: Tree,
  known: readonly string[],
): Promise<Unreached[]> {
  const reported = runs.flatMap(({ census }) => census?.tests ?? []);
  const found: Unreached[] = [];
  for (const check of checks) {
    const { exit, ended, census } = runs.find(({ name }) => name === check.name) ?? {};
    const tests = census?.tests ?? [];
    if (exit === 0 || ended || check.isOutsideCi || !tests.some(({ status }) => status === "failed")) continue;
    const { runners, others } = await laterCommands(check, tree);
    // A single runner is not expected to reach another suite, such as one of browser tests.
    const folders = runners.length > 0 ? [check.cwd ?? "."] : suiteFolders(tests, tree, check);
    const paths = tree.paths.filter(
      (path) => folders.some((one) => one === "." || isInside(path, one)) && !known.includes(`${check.name}: ${path}`),
    );
    const { places, isComplete } = await unreportedTests(tree, paths, reported);
    const commands = [...(isComplete ? [] : runners), ...others];
    if (places.length + commands.length > 0) found.push({ check: check.name, commands, places });
  }
  return found;
}

/** What the check would run after its first test runner. */
async function laterCommands({ run, cwd = "." }: Check, tree: Tree): Promise<Record<"runners" | "others", string[]>> {
  const { calls } = await readingOf(tree, [{ folder: cwd, text: run }]);
  const leaves = calls.filter(({ called }) => called.length === 0);
  const isRunner = (call: (typeof calls)[number]): boolean => kindOfCalls([call]) === "test";
  // The reader of a pipe runs whatever the writer's exit status.
  const working = leaves.filter((call, index) => !tidiesUp(call) && !leaves[index - 1]?.isRead);
  const later = working.slice(Math.max(0, working.findIndex(isRunner)) + 1);
  return {
    runners: later.filter(isRunner).map(({ line }) => line),
    others: later.filter((call) => !isRunner(call)).map(({ line }) => line),
  };
}

/** The top folders of the files that a check reported. Where its runner names no file, the check's own folder. */
function suiteFolders(tests: readonly Test[], tree: Tree, { cwd = "." }: Check): string[] {
  const files = [...new Set(tests.map(({ file }) => file))].filter((file) => tree.files.has(file));
  const topOf = (file: string): string => {
    const [top = "", ...rest] = posix.relative(cwd, file).split("/");
    return rest.length > 0 ? posix.join(cwd, top) : cwd;
  };
  return files.length > 0 ? [...new Set(files.map(topOf))] : [cwd];
}

/** In each file, the first test of those that no check reported. `isComplete` is false if some tests cannot be told. */
async function unreportedTests(
  tree: Tree,
  paths: readonly string[],
  reported: readonly Test[],
): Promise<{ places: Place[]; isComplete: boolean }> {
  if (reported.some(({ name }) => name === COUNTED)) return { places: [], isComplete: false };
  const names = reported.map(({ name }) => name).join("\n");
  const files = new Set(reported.map(({ file }) => file));
  const failed = reported.filter(({ status }) => status === "failed");
  const mayHoldTests = (path: string): boolean =>
    isCode(path) && !isFixture(path) && (isTest(path) || inlineTestsOf(path) !== undefined);
  // A file that was reported ran to its end, unless a test in it failed.
  const mayBeUnreached = (path: string): boolean =>
    !files.has(path) || failed.some(({ file, name }) => file === path && name !== "");

  const places: Place[] = [];
  let isComplete = true;
  for (const [path, text] of await tree.texts(paths.filter((one) => mayHoldTests(one) && mayBeUnreached(one)))) {
    if (places.length === MAX_FILES) break;
    const code = await codeOf(path, text, isTest(path));
    if (!code) isComplete &&= files.has(path);
    const defined = code?.rules.flags.testsIn(code.root).filter(({ title }) => PLAIN_TITLE.test(title)) ?? [];
    // Where a runner names its files, a namesake in another file is another test.
    const isNamedByFile = reported.some(
      ({ file }) => posix.extname(file) === posix.extname(path) && tree.files.has(file),
    );
    const own = isNamedByFile ? reported.flatMap(({ file, name }) => (file === path ? name : [])).join("\n") : names;
    const last = defined.findLastIndex(({ title }) => own.includes(title));
    const stoppedHere = last < 0 || failed.some(({ name }) => name.includes(defined[last]?.title ?? ""));
    const next = defined[last + 1];
    if (code && next && stoppedHere) places.push({ path, line: code.lineOf(next.start) });
  }
  return { places, isComplete };
}
