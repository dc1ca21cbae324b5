// Results are kept by the files, the commands and the surroundings that gave them. docs/reuse.md gives the rules.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import { packageVersion } from "../../platform/package.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";

/** Raise this when a stored result gains a field. */
const FORMAT = 4;
/** No key sees every change to a machine, such as a new system library or the date. */
const MAX_AGE_MS = 24 * 3600_000;

export interface Stored<Value> {
  value: Value;
  ageMs: number;
  discard(): void;
}

function keyOf({ plan, machine, programs, tools, copies, supplies }: Context, subject: readonly unknown[]): string {
  // These decide how a run is judged, and not how it goes.
  const { checks, knownFailures, maxParallel, proof, format, protected: sealed, ...surroundings } = plan;
  const environment = [surroundings, machine, tools.env, programs(), copies.digest, supplies];
  return sha256(JSON.stringify([FORMAT, packageVersion(), environment, subject]));
}

export function findResult<Value>(context: Context, subject: readonly unknown[]): Stored<Value> | null {
  const entry = context.fresh ? null : context.store.find("results", keyOf(context, subject));
  if (!entry) return null;
  const discard = (): void => context.store.discard(entry);
  try {
    const file = join(entry, "result.json");
    return { value: JSON.parse(readFileSync(file, "utf8")), ageMs: Date.now() - statSync(file).mtimeMs, discard };
  } catch {
    discard();
    return null;
  }
}

export function keepResult(context: Context, subject: readonly unknown[], value: unknown): void {
  const draft = context.store.newFolder();
  writeFileSync(join(draft, "result.json"), JSON.stringify(value));
  context.store.publish("results", keyOf(context, subject), draft);
}

/** Whether all that a run can see is in its key. A service or a folder of the operator's may change at any time. */
export function isSelfContained({ sandbox, plan, supplies }: Context): boolean {
  return sandbox.note === null && plan.forwardPorts.length === 0 && supplies.home.length === 0;
}

/** A result that may stand for a candidate's. */
export function findRecent<Value>(context: Context, subject: readonly unknown[]): Value | null {
  const stored = isSelfContained(context) ? findResult<Value>(context, subject) : null;
  if (stored && stored.ageMs < MAX_AGE_MS) return stored.value;
  stored?.discard();
  return null;
}

export const runsOn = (tree: Tree, checks: readonly Check[]): unknown[] => ["runs", tree.digest, checks];

/** Checks that asked Git about their commit may judge its message or its tags, so their runs hold for it alone. */
export function findRuns(context: Context, tree: Tree, checks: readonly Check[]): CheckRun[] | null {
  const holds = (runs: CheckRun[] | null): CheckRun[] | null =>
    runs?.every(({ readCommit }) => readCommit === null || readCommit === tree.commit) ? runs : null;
  const subject = runsOn(tree, checks);
  return holds(findRecent(context, subject)) ?? findRecent(context, [...subject, tree.commit]);
}

export function keepRuns(context: Context, tree: Tree, checks: readonly Check[], runs: readonly CheckRun[]): void {
  if (!isSelfContained(context) || !isComplete(runs)) return;
  const commit = runs.some(({ readCommit }) => readCommit !== null) ? [tree.commit] : [];
  keepResult(context, [...runsOn(tree, checks), ...commit], runs);
}

/** False when a submodule was empty, since the operator may yet initialise it. */
export function isComplete(runs: readonly CheckRun[]): boolean {
  return !runs.some(({ lacksSubmodule }) => lacksSubmodule);
}
