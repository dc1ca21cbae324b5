// How far the tests notice a change that has passed. docs/verdict.md states what the proof promises.
import type { Proof } from "../../campaign/verification.ts";
import { COUNTED } from "../../ecosystems/census.ts";
import { OmsError } from "../../platform/errors.ts";
import { holdsCredential, redact } from "../../platform/redact.ts";
import { oneLine } from "../../platform/text.ts";
import type { Context } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { planDigest } from "../plan.ts";
import { changedFiles } from "./changes.ts";
import { flagsOf } from "./flags/flags.ts";
import { linesOf } from "./lines.ts";
import { type Expected, failureIdOf, freshTests, isVouchedFor, likelyTests } from "./red-green.ts";
import { type CheckedTest, fileOf, idOf, runsOfKind, testsOf } from "./runner.ts";
import { choose } from "./targets.ts";
import { type Results, runTrials, type Subject, withoutRuns } from "./trials.ts";

const MAX_LISTED = 200;
/** A waived test may fail only in the sandbox, and catch the mutant everywhere else. */
const RED_TESTS = " Tests that fail anyway were not counted.";
const NOTHING: Results = { failed: [], unloaded: [], byTarget: new Map() };

/** Null when the plan turns the proof off. */
export async function prove(context: Context, subject: Subject): Promise<Proof | null> {
  if (context.plan.proof === "off") return null;
  const { base, candidate, seal, runs } = subject;
  const onBase = runs.base.map(({ exit, census }) => [exit, census]);
  const key = ["proof", base.digest, candidate.digest, seal.proof?.digest, planDigest(context.plan), onBase];
  return context.store.once(key, () => runProof(context, subject));
}

async function runProof(context: Context, subject: Subject): Promise<Proof> {
  const started = performance.now();
  const { base, candidate, seal, runs } = subject;
  const files = await changedFiles(
    base,
    candidate,
    seal.isTestFile,
    seal.configuration.map(({ path }) => path),
  );
  const sources = files.filter(({ changesSource }) => changesSource);
  const flags = await flagsOf(files, candidate, seal.isTestFile);
  const usual = runsOfKind(context, runs.candidate, "test");
  const fresh = freshTests(runs.base, usual, files);
  const testFiles = files.filter(({ isTest }) => isTest).map(({ path }) => path);
  const expected = {
    fresh,
    testFiles,
    likely: sources.length > 0 ? await likelyTests(candidate, usual, fresh, files) : [],
  };
  const { targets, onlyAdds, untried: unchosen } = await choose(sources);

  let results = NOTHING;
  if (sources.length > 0 && usual.length === 0)
    results = withoutRuns(targets, "The plan has no test check.", "Not tried, because the plan has no test check.");
  else if (sources.length > 0 && usual.every(passesNothing))
    results = withoutRuns(targets, "No test passes.", "Not tried, because no test passes.");
  else if (sources.length > 0) {
    // The verdict is already made, and no fault here may undo it.
    results = await runTrials(context, subject, expected, targets).catch((error) => {
      const cause = oneLine(context.redact(error instanceof OmsError ? error.problem : String(error)), 300);
      return withoutRuns(
        targets,
        `The proof could not be run: ${cause}`,
        "Not tried, because the proof could not be run.",
      );
    });
  }

  const { unnoticed, triedLines, ...lines } = linesOf(results.byTarget);
  const untried = [...unchosen, ...lines.untried];
  const red = redTests(results, expected, onlyAdds && untried.length === 0);
  const undecided = red.length === 0 && (results.obstacle ?? doubtOf(results, untried.length > 0 || triedLines === 0));
  const isWhole = flags.length + unnoticed.length + untried.length === 0;
  const hasRedTest = testsOf(usual).some(({ status }) => status === "failed");
  const isNeeded = sources.length + flags.length > 0;
  return {
    level: !isNeeded ? "not_needed" : red.length === 0 ? "unproven" : isWhole ? "proven" : "partial",
    redGreen: [...new Set(red.map((test) => (test.name || test.file ? failureIdOf(test) : test.check)))],
    alreadyGreen: results.obstacle ? [] : alreadyGreen(subject, fresh, results).slice(0, MAX_LISTED),
    ...(undecided && { undecided }),
    unnoticed: unnoticed.map(({ patch, ...line }) => ({
      ...line,
      tried: context.redact(line.tried) + (hasRedTest ? RED_TESTS : ""),
      // A masked patch would not apply. It is left out if its code has a credential, or a value that the checks were given.
      ...(patch && !holdsCredential(patch) && context.redact(patch) === redact(patch) && { patch }),
    })),
    flags: flags.slice(0, MAX_LISTED).map((flag) => ({ ...flag, text: context.redact(flag.text) })),
    untried: untried.slice(0, MAX_LISTED),
    triedLines,
    mutants: [...results.byTarget.values()].filter(({ kind }) => kind !== "untried").length,
    durationMs: Math.round(performance.now() - started),
  };
}

const passesNothing = ({ exit, census }: Pick<CheckRun, "exit" | "census">): boolean =>
  exit !== 0 && !census?.tests.some(({ status }) => status === "passed");

function redTests(
  { failed, unloaded, byTarget }: Results,
  expected: Expected,
  isAllNewAndTried: boolean,
): CheckedTest[] {
  const all = [...byTarget.values()];
  const noticed = all.flatMap((result) => (result.kind === "noticed" ? [result.by] : []));
  const noticers = noticed.flat();
  // A test of new code also fails on the base when it merely uses a new name, though its file loads.
  const isIgnored = isAllNewAndTried && noticed.length === 0 && all.some(({ kind }) => kind === "unnoticed");
  const vouched = unloaded.filter((test) =>
    test.file || test.name ? isVouchedFor(test, noticers, expected) : noticed.length > 0,
  );
  return [...(isIgnored ? [] : failed), ...vouched];
}

function doubtOf({ unloaded, byTarget }: Results, hasGaps: boolean): string | undefined {
  const hasHung = [...byTarget.values()].some((result) => result.kind === "noticed" && result.by.length === 0);
  return unloaded.length > 0 && (hasGaps || hasHung)
    ? "Tests fail without the change, but perhaps only because they cannot load, and there were too few mutants to tell."
    : undefined;
}

/** The tests that the change adds and that pass without it. */
function alreadyGreen({ seal, runs }: Subject, fresh: readonly CheckedTest[], { failed, unloaded }: Results): string[] {
  if (!seal.proof) return [];
  const others = new Set([...testsOf(runs.base), ...failed, ...unloaded].map(idOf));
  // A red test whose title is computed has yet another title among the fresh ones.
  const freshIds = new Set(fresh.map(idOf));
  const unclear = new Set(failed.filter((test) => !freshIds.has(idOf(test))).map(fileOf));
  // A runner does not list a test as failed when only its subtests did.
  const hasRedSubtest = (test: CheckedTest): boolean => failed.some((red) => idOf(red).startsWith(`${idOf(test)} > `));
  return fresh
    .filter((test) => !others.has(idOf(test)) && !unclear.has(fileOf(test)) && test.name !== COUNTED)
    .filter((test) => !hasRedSubtest(test))
    .map(failureIdOf);
}
