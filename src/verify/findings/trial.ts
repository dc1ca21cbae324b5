// What the runs on one tree show.
import { aliasesOf, keyOf } from "../../ecosystems/census.ts";
import type { CheckRun } from "../gather/checks.ts";
import { checkFindings } from "./check.ts";
import type { Trial } from "./evidence.ts";
import { type Failed, type Finding, finding, idsOf } from "./finding.ts";
import { rewriteFindings, rewrittenTests } from "./rewrites.ts";

export function trialFindings(trial: Trial, baseRuns: readonly CheckRun[]): Finding[] {
  const [first = [], second = []] = [trial.runs, trial.reruns].map((runs) => runFindings(runs, trial, baseRuns));
  const [inFirst, inSecond] = [new Set(idsOf(first)), new Set(idsOf(second))];
  const ranTwice = (one: Finding): boolean => "check" in one && trial.reruns.some(({ name }) => name === one.check);
  const found = [
    ...first.flatMap((one) => {
      if (!ranTwice(one) || inSecond.has(one.id) || one.kind === "still_failing") return [one];
      if (one.kind !== "failed") return [];
      // A test that the second run never got to has not passed.
      return passedIn(trial.reruns, one) ? [asFlaky(one)] : "test" in one ? [one] : [];
    }),
    ...second
      .filter(({ id }) => !inFirst.has(id))
      .map((one) => (one.kind === "failed" && passedIn(trial.runs, one) ? asFlaky(one) : one)),
  ];
  return found.map((one) => ({ ...one, seenIn: [trial.label] }));
}

function runFindings(runs: readonly CheckRun[], trial: Trial, baseRuns: readonly CheckRun[]): Finding[] {
  const compared = runs.flatMap((run) => {
    // Where setup fails on the base, no check has ever passed.
    const neverRan = { name: run.name, exit: 1, ended: null, log: "", census: null };
    const base = baseRuns.find(({ name }) => name === run.name) ?? neverRan;
    return checkFindings(run, base, trial.expected.get(run.name) ?? []);
  });
  return [
    ...compared,
    ...rewrittenTests(runs, trial, baseRuns),
    ...(trial.label === "sealed" ? disabledAssertions(runs, baseRuns) : []),
    ...rewriteFindings(runs, trial, baseRuns),
  ];
}

/** A suite that stubs an assertion on the base may go on doing so. */
function disabledAssertions(runs: readonly CheckRun[], baseRuns: readonly CheckRun[]): Finding[] {
  const usual = new Set(baseRuns.flatMap(({ switchedOff }) => switchedOff));
  return runs.flatMap(({ name: check, switchedOff }) => {
    const assertions = switchedOff.filter((assertion) => !usual.has(assertion));
    return assertions.length > 0 ? [finding({ kind: "assertions_off", check, assertions })] : [];
  });
}

function passedIn(runs: readonly CheckRun[], failed: Failed): boolean {
  const run = runs.find(({ name }) => name === failed.check);
  if (!run || !("test" in failed)) return run?.exit === 0;
  const key = keyOf(failed.test);
  const same = run.census?.tests.filter((test) => keyOf(test) === key) ?? [];
  // Some runners do not name the tests that pass.
  return same.length > 0 ? same.every(({ status }) => status === "passed") : run.exit === 0;
}

function asFlaky(failed: Finding & Failed): Finding {
  const { check } = failed;
  const what = "test" in failed ? { check, test: failed.test } : { check, ending: failed.ending };
  const subjects = what.test ? aliasesOf(check, what.test) : [check];
  return finding({ kind: "flaky", ...what }, { grant: { kind: "flake", subjects } });
}
