// Stored runs of the checks, and stored proofs. A reused result is judged again, so a new grant or waiver applies to it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import { statsOf } from "../../platform/folders.ts";
import { tagsOf } from "../../workspace/history.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { type CheckRun, runChecks } from "../gather/checks.ts";
import type { Dependencies } from "../workbench.ts";
import { checkSurroundings, historyDigest, isSelfContained } from "./machine.ts";
import { watchMachine } from "./spoiled.ts";
import type { Store } from "./store.ts";

/** Raise this when a stored result gains a field. */
const FORMAT = 5;
/** Any check can read the clock, and nothing shows that it did. So a result stands in for a run only this long. */
const MAX_AGE_MS = 10 * 60_000;
/** A baseline may be older, since it is run again before it counts against a change. */
const MAX_BASELINE_AGE_MS = 24 * 3600_000;

/** One run of some checks, with all that it is given. */
export interface Job {
  tree: Tree;
  dependencies: Dependencies;
  checks: readonly Check[];
}

/** The runs that each call of the verifier made before their turn, by the tree's digest. */
const earlyRuns = new WeakMap<Store, { digest: string; runs: CheckRun[] }>();

/** Lets `runs` of all the checks be the first run on `tree` for the rest of this call, whether or not they passed. */
export function keepEarlyRuns({ store }: Context, { digest }: Tree, runs: CheckRun[]): void {
  earlyRuns.set(store, { digest, runs });
}

/** The first run of the checks on a tree. `isClean` says whether runs have nothing against them. A retry never comes here. */
export async function reusedOrRun(
  context: Context,
  label: string,
  tree: Tree,
  dependencies: Dependencies,
  checks: readonly Check[],
  isClean: (runs: CheckRun[]) => boolean,
): Promise<CheckRun[]> {
  const early = earlyRuns.get(context.store);
  const made = early?.digest === tree.digest ? early.runs.slice(0, checks.length) : [];
  const isPlanned = checks.every((check, index) => check === context.plan.checks[index]);
  if (made.length > 0 && isPlanned) return made;
  const job = { tree, dependencies, checks };
  const canReuse = isSelfContained(context);
  const stored = canReuse ? await findRuns(context, job, MAX_AGE_MS) : null;
  if (stored && isClean(stored)) {
    for (const note of stored.flatMap(({ notes }) => notes)) context.notes.add(note);
    return stored;
  }
  const runs = await runChecks(context, label, tree, dependencies, checks);
  if (canReuse) await storeRuns(context, job, isClean(runs) ? runs : null);
  return runs;
}

export const findBaseline = (context: Context, job: Job): Promise<CheckRun[] | null> =>
  findRuns(context, job, MAX_BASELINE_AGE_MS);

async function findRuns(context: Context, job: Job, maxAgeMs: number): Promise<CheckRun[] | null> {
  const key = await keyOf(context, job);
  const stored = read<{ runs: CheckRun[]; history: string | null }>(context, key, maxAgeMs);
  if (!stored || (stored.history !== null && stored.history !== (await historyDigest(context, job.tree)))) return null;
  return stored.runs.map((run) => ({ ...run, isReused: true }));
}

/**
 * Replaces what is stored for `job`. A failure is never kept: a full disk, a lack of memory or a flake can cause any
 * failure, and its output need not say so.
 */
export async function storeRuns(context: Context, job: Job, runs: readonly CheckRun[] | null): Promise<void> {
  const key = await keyOf(context, job);
  const old = context.store.find("results", key);
  if (old) context.store.discard(old);
  // The operator may yet initialise an empty submodule.
  if (!runs?.every(({ exit, lacksSubmodule }) => exit === 0 && !lacksSubmodule)) return;
  const readHistory = runs.some(({ readCommit }) => readCommit !== null);
  write(context, key, { runs, history: readHistory ? await historyDigest(context, job.tree) : null });
}

/** A stored proof, or else the one that `prove` makes. `subject` must name the trees and the runs that it starts from. */
export async function reusedOrProved<Proof extends { hadObstacle: boolean }>(
  context: Context,
  subject: readonly unknown[],
  prove: (context: Context) => Promise<Proof>,
): Promise<Proof> {
  if (!isSelfContained(context)) return prove(context);
  const key = digestOf(context, ["proof", subject]);
  const stored = read<Proof>(context, key, MAX_AGE_MS);
  if (stored) {
    context.notes.add("The proof was reused from an earlier run on the same change.");
    return stored;
  }
  const watched = watchMachine(context);
  const proof = await prove(watched.context);
  if (!proof.hadObstacle && !watched.wasSpoiled()) write(context, key, proof);
  return proof;
}

export async function keyOf(context: Context, { tree, dependencies, checks }: Job): Promise<string> {
  const repository = await repositoryOf(context, tree);
  return digestOf(context, ["runs", tree.digest, checks, dependencies.id, repository]);
}

/** What each call of the verifier has read of the repository, by base. */
const readInThisCall = new WeakMap<Store, Map<string, Promise<unknown>>>();

/** A check can list the tags and the remotes without reading the commit. */
function repositoryOf({ store, base }: Context, { git, commit }: Tree): Promise<unknown> {
  const read = readInThisCall.get(store) ?? new Map<string, Promise<unknown>>();
  const from = base ?? commit;
  const facts = read.get(from) ?? Promise.all([tagsOf(git, from), git.optional(["config", "remote.origin.url"])]);
  readInThisCall.set(store, read.set(from, facts));
  return facts;
}

function digestOf(context: Context, subject: readonly unknown[]): string {
  return sha256(JSON.stringify([FORMAT, context.store.date, checkSurroundings(context), subject]));
}

function read<Value>({ fresh, store }: Context, key: string, maxAgeMs: number): Value | null {
  const entry = fresh ? null : store.find("results", key);
  if (!entry) return null;
  const file = join(entry, "result.json");
  try {
    // The clock may also have been put back.
    if (Math.abs(Date.now() - (statsOf(file)?.mtimeMs ?? 0)) < maxAgeMs) return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // A crash may have left the file empty.
  }
  store.discard(entry);
  return null;
}

function write({ store }: Context, key: string, value: unknown): void {
  const draft = store.newFolder();
  writeFileSync(join(draft, "result.json"), JSON.stringify(value));
  store.publish("results", key, draft);
}
