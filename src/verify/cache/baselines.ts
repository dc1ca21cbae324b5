// Stored runs of the checks, which serve only as baselines. They never vouch for a change, because any check can read
// the clock and nothing shows that it did. A stored baseline is run again before it counts against a change.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../platform/digest.ts";
import { readIfPresent } from "../../platform/files.ts";
import { parseJson } from "../../platform/text.ts";
import { tagsOf } from "../../workspace/history.ts";
import type { Tree } from "../../workspace/tree.ts";
import { type Context, isSelfContained } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { failuresOf } from "../gather/failures.ts";
import type { Dependencies } from "../workbench.ts";
import { checkSurroundings, historyDigest } from "./machine.ts";

/** Raise this when `Entry` gains a field, or when fewer runs may be stored. */
const FORMAT = 6;
const ENTRY_FILE = "result.json";

interface Entry {
  runs: CheckRun[];
  /** Set when a check asked Git about its commit. The runs then hold for that history alone. */
  history: string | null;
}

export async function findBaseline(context: Context, tree: Tree, installed: Dependencies): Promise<CheckRun[] | null> {
  const folder = context.fresh ? null : context.store.find("results", await keyOf(context, tree, installed));
  // A crash may have left the file empty.
  const entry = folder && (parseJson(readIfPresent(join(folder, ENTRY_FILE)) ?? "") as Entry | undefined);
  if (!entry || (entry.history !== null && entry.history !== (await historyDigest(context, tree)))) return null;
  return entry.runs.map((run) => ({ ...run, isReused: true }));
}

/**
 * Replaces what is stored for `tree`. A failure is never kept: a full disk, a lack of memory or a flake can cause any
 * failure, and its output need not say so.
 */
export async function storeBaseline(
  context: Context,
  tree: Tree,
  installed: Dependencies,
  runs: CheckRun[],
): Promise<void> {
  const { store, fresh } = context;
  if (fresh || !isSelfContained(context)) return;
  const key = await keyOf(context, tree, installed);
  const old = store.find("results", key);
  if (old) store.discard(old);
  // The operator may yet initialise an empty submodule.
  if (runs.some((run) => failuresOf(run).length > 0 || run.census?.cutShort || run.lacksSubmodule)) return;
  const hasReadHistory = runs.some(({ readCommit }) => readCommit !== null);
  const entry: Entry = { runs, history: hasReadHistory ? await historyDigest(context, tree) : null };
  const draft = store.newFolder();
  writeFileSync(join(draft, ENTRY_FILE), JSON.stringify(entry));
  store.publish("results", key, draft);
}

async function keyOf(context: Context, { git, commit, digest }: Tree, installed: Dependencies): Promise<string> {
  const { store, plan, base = commit } = context;
  // A check can list the tags and the remotes without reading the commit.
  const repository = await store.once(["tags and remote", base], () =>
    Promise.all([tagsOf(git, base), git.optional(["config", "remote.origin.url"])]),
  );
  return sha256(
    JSON.stringify([FORMAT, store.date, checkSurroundings(context), digest, plan.checks, installed.id, repository]),
  );
}
