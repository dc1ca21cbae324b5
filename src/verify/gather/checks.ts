import { join } from "node:path";
import type { Check, CheckResult } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import { countsOf } from "../../ecosystems/census.ts";
import { isCode, isFixture, isTest } from "../../ecosystems/paths.ts";
import { isDirectPath, statsOf } from "../../platform/folders.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import type { Tree } from "../../workspace/tree.ts";
import { runWithCensus } from "../census/take.ts";
import type { Context } from "../context.ts";
import { SetupFailure } from "../dependencies/install.ts";
import type { Dependencies } from "../workbench.ts";
import { Workbench } from "../workbench.ts";
import { readCanaries } from "./canary.ts";
import { boundedLog, endingOf, type LoggedRun } from "./logs.ts";
import { type Edit, editOf, type Step, withLayoutMarked } from "./rewrites.ts";

export interface CheckRun extends LoggedRun, Pick<Outcome, "failedConnections"> {
  /** Where it ran, unless that was the root. */
  cwd?: string;
  /** Runners that OMS knows, which ran tests that it could not count. */
  uncounted?: string[];
  /** Test files that were written to, up to the end of this check. */
  rewritten: string[];
  /** What this check did to tracked files. The first check also answers for the install scripts. */
  edits: Edit[];
  /** Assertions that accepted what is false when the tests had run. */
  switchedOff: string[];
  /** The commit, if this check or an earlier one may have asked Git about it. */
  readCommit: string | null;
  lacksSubmodule: boolean;
  /** What limits this run as evidence. */
  notes: string[];
  /** Set on a run that an earlier call made. */
  isReused?: boolean;
}

/** Runs the checks in order on one clean checkout. */
export function runChecks(
  context: Context,
  label: string,
  tree: Tree,
  dependencies: Dependencies,
  checks: readonly Check[] = context.plan.checks,
): Promise<CheckRun[]> {
  const notes = new Set<string>();
  return Workbench.during({ ...context, notes }, tree, dependencies, async (bench) => {
    const { failedRebuild } = bench;
    if (failedRebuild)
      throw new SetupFailure(context.plan.setup ?? "", failedRebuild, context.redact(failedRebuild.output));
    const { work } = bench.places;
    const tests = tree.paths.filter(
      (path) => isCode(path) && isTest(path) && !isFixture(path) && !path.includes("\ufffd"),
    );
    const changedAt = (path: string): number | undefined =>
      isDirectPath(work, path) ? statsOf(join(work, path))?.ctimeMs : undefined;
    const isRewritten = (path: string): boolean => (changedAt(path) ?? Number.POSITIVE_INFINITY) > bench.checkedOutMs;
    let patches = new Map<string, string>();
    const editsBy = async (step: Step): Promise<Edit[]> => {
      const earlier = patches;
      patches = await bench.edits();
      return [...patches]
        .filter(([path, patch]) => earlier.get(path) !== patch)
        .filter(([path]) => !context.copies.files.some((copy) => copy.path === path))
        .map(([path, patch]) => editOf(path, step, patch, context.redact));
    };
    const runs: CheckRun[] = [];
    for (const check of checks) {
      const { setup } = context.plan;
      const bySetup =
        setup && runs.length === 0 ? await editsBy({ check: check.name, title: "setup", command: setup }) : [];
      context.progress(`${label}: ${check.name} started`);
      const { output, leftProcesses, census, ...outcome } = await runWithCensus(bench, check);
      context.progress(`${label}: ${check.name} ${endingOf(outcome)}`);
      if (leftProcesses) notes.add(`The check ${check.name} left processes running, which were ended.`);
      const tidy = census && {
        ...census,
        tests: census.tests.map((test) => ({ ...test, name: context.redact(test.name) })),
      };
      const step = { check: check.name, title: `the check ${check.name}`, command: commandLine(check) };
      const edits = await editsBy(step);
      const isLast = check.name === context.plan.checks.at(-1)?.name;
      runs.push({
        name: check.name,
        cwd: check.cwd,
        ...outcome,
        log: context.redact(boundedLog(output)),
        census: tidy,
        rewritten: tests.filter(isRewritten),
        edits: [...bySetup, ...(isLast ? await withLayoutMarked(edits, tree, work) : edits)],
        switchedOff: readCanaries(bench.places.reports).map(context.redact),
        readCommit: bench.hasReadCommit() ? tree.commit : null,
        lacksSubmodule: bench.lacksSubmodule,
        notes: [...notes],
      });
    }
    for (const note of notes) context.notes.add(note);
    return runs;
  });
}

/** Stores the log of a run, and gives what a journal keeps of it. */
export function checkResultOf(context: Context, run: CheckResult["run"], check: CheckRun, ok: boolean): CheckResult {
  const { name, exit, durationMs, census, log, isReused } = check;
  const counts = countsOf(census?.tests ?? []);
  return { name, run, ok, exit, durationMs, counts, log: context.saveEvidence(log), ...(isReused && { reused: true }) };
}
