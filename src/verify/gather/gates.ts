// A gate, such as a coverage threshold, can stop the sealed run only because the candidate's new tests are left out.
// The run is then repeated with more of them. A file of old tests joins only after it has passed as the base has it.

import { posix } from "node:path";
import { COUNTED, keyOf, mentions, type Test } from "../../ecosystems/census.ts";
import { isFixture } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import type { Trial } from "../findings/evidence.ts";
import { passedIn } from "../proof/red-green.ts";
import type { Seal } from "../seal/seal.ts";
import type { Ruled } from "../verdict/verdict.ts";
import { failuresIn, type Reference, runTrial, trialFrom } from "./trial.ts";

const MAX_ROUNDS = 8;

/** The trial that counts as the sealed one. It is `first`, unless only a gate stopped that. */
export async function rerunPastGates(
  context: Context,
  reference: Reference,
  seal: Seal,
  candidate: Tree,
  first: Trial,
  candidateTrial: Trial,
): Promise<Trial> {
  const stopped = stoppedChecks(failuresIn(first, reference));
  // With no list of tests, a gate cannot be told from a test that fails, whatever the log says.
  if (
    stopped.length === 0 ||
    failuresIn(candidateTrial, reference).length > 0 ||
    passedIn(candidateTrial.runs).length === 0
  )
    return first;

  const files = await withheldFiles(reference.base, candidate, seal, candidateTrial);
  const joined = new Set<string>();
  let latest = first;
  for (let round = 0; round < MAX_ROUNDS && stoppedChecks(failuresIn(latest, reference)).length > 0; round++) {
    const next = files.next(joined, passedIn(latest.runs), waitingIn(latest, failuresIn(latest, reference)));
    if (next.length === 0) return first;
    for (const path of next) joined.add(path);
    const tree = seal.sealed.with(new Map([...joined].map((path) => [path, candidate.files.get(path) ?? null])));
    latest =
      tree.differences(candidate).length === 0
        ? await trialFrom(context, reference, "sealed", tree, candidateTrial.runs, candidateTrial.reruns)
        : await runTrial(context, reference, "sealed", tree);
  }
  if (failuresIn(latest, reference).length > 0) return latest;
  context.notes.add(
    `Without the candidate's new tests, a gate such as a coverage threshold stops the check ${stopped.join(", ")}. It passed with ${[...joined].join(", ")} added.`,
  );
  const support = [...joined].filter(files.isOldSupport);
  if (support.length > 0)
    context.caveat(
      `A step such as a coverage threshold, and the steps after it, passed only with the candidate's version of ${support.join(", ")}.`,
    );
  return latest;
}

/** The checks that failed while no test did, if that is all that is wrong. */
function stoppedChecks(failures: readonly Ruled[]): string[] {
  const exits = failures.flatMap((one) => ("ending" in one && !one.ending.ended ? one : []));
  const checks = exits.map(({ check }) => check);
  const isConsequence = (one: Ruled): boolean => one.kind === "test_missing" && checks.includes(one.check);
  return failures.filter(isConsequence).length + exits.length === failures.length ? checks : [];
}

/** The base's tests that a trial did not get to. */
function waitingIn({ runs, expected }: Trial, failures: readonly Ruled[]): Test[] {
  return [...expected].flatMap(([check, tests]) => {
    const own = failures.filter((one) => "check" in one && one.check === check);
    const missing = new Set(own.flatMap((one) => ("test" in one ? keyOf(one.test) : [])));
    const ranNone = own.length > 0 && !runs.find(({ name }) => name === check)?.census?.tests.length;
    return tests.filter((test) => (ranNone ? test.status !== "skipped" && !test.isUnsealed : missing.has(keyOf(test))));
  });
}

interface WithheldFiles {
  /** The files that may join the sealed run now. */
  next(joined: ReadonlySet<string>, passed: readonly Test[], waiting: readonly Test[]): string[];
  isOldSupport(path: string): boolean;
}

async function withheldFiles(base: Tree, candidate: Tree, seal: Seal, candidateTrial: Trial): Promise<WithheldFiles> {
  const [before, after] = [await base.texts(seal.withheld), await candidate.texts(seal.withheld)];
  const all = passedIn(candidateTrial.runs);
  const reported = await candidate.texts(new Set(all.map(({ file }) => file)));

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
