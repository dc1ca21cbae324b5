// A gate, such as a coverage threshold, can stop the sealed run only because the candidate's new tests are left out.
// The run is then repeated with more of them. A file of old tests joins only after it has passed as the base has it.
import { posix } from "node:path";
import { COUNTED, type Test, titlesOf } from "../../ecosystems/census.ts";
import { isFixture } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import type { Seal } from "../seal/seal.ts";
import { canaryFailures } from "./canary.ts";
import type { CheckRun } from "./checks.ts";
import { type Expectations, runTrial, type Trial } from "./trial.ts";

const MAX_ROUNDS = 8;
const COVERAGE_COMPLAINT = /coverage.{0,80}(threshold|not reached|fail.under|less than|below)/i;

interface Trees {
  sealed: Tree;
  candidate: Tree;
}

/** The sealed trial as it stands once the gates are passed. `asItStands` is the candidate's own trial. */
export async function pastGates(
  context: Context,
  expectations: Expectations,
  seal: Seal,
  trees: Trees,
  first: Trial,
  asItStands: Trial,
): Promise<Trial> {
  if (!isStopped(first) || asItStands.failures.length > 0) return first;
  const stopped = [...new Set(first.failures.map(({ check }) => check))];
  if (passedIn(asItStands.runs).length === 0) return withoutCensus(context, first, stopped);

  const files = await withheldFiles(expectations.base, trees.candidate, seal, asItStands);
  const joined = new Set<string>();
  let latest = first;
  for (let round = 0; round < MAX_ROUNDS && isStopped(latest); round++) {
    const next = files.next(joined, passedIn(latest.runs), waitingIn(latest, expectations));
    if (next.length === 0) return first;
    for (const path of next) joined.add(path);
    const tree = trees.sealed.with(new Map([...joined].map((path) => [path, trees.candidate.files.get(path) ?? null])));
    const hasRun =
      tree.differences(trees.candidate).length === 0 && canaryFailures(asItStands.runs, expectations.runs).length === 0;
    latest = hasRun ? asItStands : await runTrial(context, expectations, "sealed", tree);
  }
  if (latest.failures.length > 0) return latest;
  context.notes.add(
    `Without the candidate's new tests, a gate such as a coverage threshold stops the check ${stopped.join(", ")}. It passed with ${[...joined].join(", ")} added.`,
  );
  const support = [...joined].filter(files.isOldSupport);
  if (support.length > 0)
    context.caveat(
      `A gate, and whatever follows it, passed only with the candidate's version of ${support.join(", ")}.`,
    );
  return { ...first, failures: [], flaky: latest.flaky, pastGates: latest === asItStands ? [] : latest.runs };
}

/** Whether all that is wrong is that commands failed while no test did. */
function isStopped({ failures }: Trial): boolean {
  const exits = new Set(failures.filter(({ kind }) => kind === "exit").map(({ check }) => check));
  return exits.size > 0 && failures.every(({ kind, check }) => exits.has(check) && ["exit", "absent"].includes(kind));
}

/** With no census, only the log can tell a gate from a failing test. */
function withoutCensus(context: Context, trial: Trial, stopped: readonly string[]): Trial {
  const runs = trial.runs.filter(({ name }) => stopped.includes(name));
  if (!runs.every(({ log }) => COVERAGE_COMPLAINT.test(log.slice(-20_000)))) return trial;
  context.caveat(
    `The check ${stopped.join(", ")} passed only with the candidate's tests. Without them its log speaks of too little coverage, and no census shows that the old tests passed.`,
  );
  return { ...trial, failures: [] };
}

function passedIn(runs: readonly CheckRun[]): Test[] {
  return runs.flatMap(({ census }) => census?.tests.filter(({ status }) => status === "passed") ?? []);
}

/** The base's tests that a trial did not get to. */
function waitingIn({ runs, failures }: Trial, { required, allowances }: Expectations): Test[] {
  return required.flatMap(({ name, census }) => {
    const hasNone = !runs.find((run) => run.name === name)?.census?.tests.length;
    const own = failures.filter(({ check }) => check === name);
    if (own.length === 0 || !hasNone) return own.flatMap(({ test }) => test ?? []);
    return census?.tests.filter((test) => test.status !== "skipped" && !allowances.isUnsealed(test)) ?? [];
  });
}

interface WithheldFiles {
  /** The files that may join the sealed run now. */
  next(joined: ReadonlySet<string>, passed: readonly Test[], waiting: readonly Test[]): string[];
  isOldSupport(path: string): boolean;
}

async function withheldFiles(base: Tree, candidate: Tree, seal: Seal, asItStands: Trial): Promise<WithheldFiles> {
  const [before, after] = [await base.texts(seal.withheld), await candidate.texts(seal.withheld)];
  const all = passedIn(asItStands.runs);
  const reported = await candidate.texts(new Set(all.map(({ file }) => file)));
  const mentions = (text: string, test: Test): boolean =>
    titlesOf(test).some((title) => title.length > 2 && text.includes(title));
  const testWords = (text = ""): number => text.match(/\btest\w/gi)?.length ?? 0;
  // Where a runner names no file, a test is found by its title. One with no title may be in any file that gained tests.
  const holds = (path: string, test: Test): boolean => {
    if (test.name === COUNTED) return testWords(after.get(path)) > testWords(before.get(path));
    if (test.file === path) return true;
    const text = before.get(path) ?? after.get(path) ?? "";
    return !mentions(reported.get(test.file) ?? "", test) && mentions(text, test);
  };
  const holders = [...after.keys()].filter((path) => all.some((test) => holds(path, test)));
  // A script that a check runs by name is a test that no census sees.
  const support = [...after.keys()].filter((path) => !holders.includes(path) && !seal.words.has(path));

  return {
    isOldSupport: (path) => before.has(path) && support.includes(path),
    next(joined, passed, waiting) {
      const hasPassed = (path: string): boolean =>
        passed.some((test) => holds(path, test)) && !waiting.some((test) => holds(path, test));
      const ready = holders.filter((path) => !joined.has(path) && (!before.has(path) || hasPassed(path)));
      // A new file could disturb the old tests beside it, so it stays out until they have run, if the gate allows.
      const folders = new Set(waiting.map(({ file }) => posix.dirname(file)));
      const apart = ready.filter((path) => !folders.has(posix.dirname(path)));
      const next = apart.length > 0 ? apart : ready;
      if (all.length > passed.length)
        next.push(...support.filter((path) => !joined.has(path) && !before.has(path) && isFixture(path)));
      // The list grows while it is read, so what a helper uses joins too.
      for (const user of next) {
        const words = new Set(after.get(user)?.split(/[^\w-]+/));
        const isUsed = (path: string): boolean => {
          const { name, ext } = posix.parse(path);
          const couldLoad = !before.has(path) || isFixture(path) || ext === posix.extname(user);
          // A snapshot is named after its test file.
          return name === posix.basename(user) || (couldLoad && words.has(name.split(".")[0] ?? ""));
        };
        next.push(...support.filter((path) => !joined.has(path) && !next.includes(path) && isUsed(path)));
      }
      return next;
    },
  };
}
