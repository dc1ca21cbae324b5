// Tells a base that is broken from one that only lacks something which the sandbox keeps out. Text suggests what to
// try, and only an experiment or an observed connection names a cause. Nothing of the operator's enters a sandbox here.
// It misses a thing whose dummy fails just as its absence does, and a flaky test can raise a needless question.
import { needId } from "../../campaign/checks/needs.ts";
import type { Need } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import { baseRuns } from "../gather/baseline.ts";
import { type CheckRun, runChecks } from "../gather/checks.ts";
import { failuresOf, knownFailuresOf } from "../gather/failures.ts";
import { cluesOf, failingLines } from "./clues.ts";
import { failedConnections } from "./connections.ts";
import { suspectFiles } from "./files.ts";
import { suspectHome, suspectVariables } from "./machine.ts";
import { placeholderFor, type Suspect } from "./suspect.ts";

/** Runs of the checks, beyond the baseline's own. */
const MAX_RUNS = 6;
const MAX_NEEDS = 10;

export interface Outcome {
  /** Tests that passed, and checks that passed with no tests to count. */
  passes: number;
  /** What the failures printed. */
  lines: string[];
}

export async function diagnose(context: Context, tree: Tree): Promise<Need[]> {
  const runs = await baseRuns(context, tree);
  if (runs instanceof SetupFailure) return [];
  const failing = failingOf(context, runs);
  if (failing.length === 0) return [];
  const before = outcomeOf(context, runs);
  const clues = await cluesOf(context, tree, failing);
  const log = before.lines.join("\n");
  const text = [log, ...clues.sources].join("\n");
  const suspects = [
    ...(await suspectFiles(context, tree, text)),
    ...suspectVariables(context, text),
    ...suspectHome(context, text),
  ].sort((left, right) => Number(right.isIn(log)) - Number(left.isIn(log)));
  // Without a sandbox the checks are not run again, so what the failure names is only suspected.
  const isConfined = context.sandbox.note === null;
  const found = isConfined ? await confirm(context, tree, before, suspects) : suspects.filter(({ isIn }) => isIn(log));
  return [
    ...found.map(({ kind, name, sensitive, setting }) => ({ kind, name, sensitive, setting, confirmed: isConfined })),
    ...(await failedConnections(context.plan, failing, clues)),
  ].slice(0, MAX_NEEDS);
}

/** The hosts and services that failing runs could not reach. This needs no further run. */
export async function unreachableFrom(context: Context, tree: Tree, runs: readonly CheckRun[]): Promise<Need[]> {
  const cutOff = runs.filter(({ exit, failedConnections: seen }) => exit !== 0 && (seen?.refused || seen?.unroutable));
  return cutOff.length > 0 ? failedConnections(context.plan, cutOff, await cluesOf(context, tree, cutOff)) : [];
}

/** Tries all the dummies at once, since most red tests lack nothing. If that helps, each is taken away in turn. */
async function confirm(context: Context, tree: Tree, before: Outcome, suspects: Suspect[]): Promise<Suspect[]> {
  if (suspects.length === 0) return [];
  const dependencies = await dependenciesOf(context, tree, tree);
  const outcomeWith = async (tried: readonly Suspect[]): Promise<Outcome> => {
    if (tried.length === 0) return before;
    context.progress(`base: trying with a dummy for ${tried.map(({ name }) => name).join(", ")}`);
    const checks = context.plan.checks.map((check) => ({
      ...check,
      cwd: ".",
      run: [...tried.map(({ standIn }) => standIn), commandLine(check)].join("\n"),
    }));
    return outcomeOf(context, await runChecks(context, "base", tree, dependencies, checks));
  };
  const withAll = await outcomeWith(suspects);
  // One dummy may break tests that passed, and so hide the good that another does.
  const isSpoiled = withAll.passes < before.passes;
  const found: Suspect[] = [];
  const tried = suspects.filter((one) => isSpoiled || madeDifference(one, before, withAll)).slice(0, MAX_RUNS - 1);
  for (const suspect of tried) {
    const others = suspects.filter((other) => needId(other) !== needId(suspect));
    const isNeeded =
      isSpoiled && others.length > 0
        ? madeDifference(suspect, before, await outcomeWith([suspect]))
        : madeDifference(suspect, await outcomeWith(others), withAll);
    if (isNeeded) found.push(suspect);
  }
  return found;
}

/** A dummy seldom turns a test green. It also counts when a failure stops naming the thing, or shows the dummy's value. */
function madeDifference({ name, isIn }: Suspect, without: Outcome, given: Outcome): boolean {
  if (given.passes !== without.passes) return given.passes > without.passes;
  const withoutNumbers = (line: string): string => line.replace(/0x[\da-f]+|[\d.]+/g, "");
  const remaining = new Set(given.lines.map(withoutNumbers));
  return (
    given.lines.some((line) => line.includes(placeholderFor(name))) ||
    without.lines.some((line) => isIn(line) && !remaining.has(withoutNumbers(line)))
  );
}

function failingOf({ plan }: Context, runs: readonly CheckRun[]): CheckRun[] {
  return runs.filter((run) => failuresOf(run, knownFailuresOf(plan, runs)).length > 0);
}

function outcomeOf(context: Context, runs: readonly CheckRun[]): Outcome {
  const passesOf = ({ census, exit }: CheckRun): number =>
    census?.tests.length ? census.tests.filter(({ status }) => status === "passed").length : Number(exit === 0);
  return {
    passes: runs.reduce((sum, run) => sum + passesOf(run), 0),
    lines: failingOf(context, runs).flatMap((run) =>
      failingLines(run, context.plan.knownFailures).map(({ text }) => text),
    ),
  };
}
