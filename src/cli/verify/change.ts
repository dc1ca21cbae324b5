// Works out what is judged: the two trees and the plan. It writes only to `store`.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { OmsError } from "../../platform/errors.ts";
import { isLocalFile } from "../../verify/access/own-files.ts";
import { checkOutFrom } from "../../verify/cache/checkouts.ts";
import type { Store } from "../../verify/cache/store.ts";
import { readPlan } from "../../verify/plan.ts";
import { SETTINGS_FILE } from "../../verify/settings.ts";
import { commitOf, findBase, isShallow } from "../../workspace/base.ts";
import { submodulesOf } from "../../workspace/checkout.ts";
import { commitTree, treeOf } from "../../workspace/commit.ts";
import { Git } from "../../workspace/git.ts";
import { ignoredOnlyByBase } from "../../workspace/ignored.ts";
import { headCommit, uncommittedFiles } from "../../workspace/operator.ts";
import type { Repository } from "../../workspace/repository.ts";
import { snapshotTree } from "../../workspace/snapshot.ts";
import { Tree } from "../../workspace/tree.ts";
import type { Options } from "./result.ts";

export interface Change {
  base: Tree;
  candidate: Tree;
  /** The commit that is reported. `candidate` may be a copy of it. */
  commit: string;
  /** Whether `commit` is a snapshot of uncommitted work, which the repository does not hold. */
  isSnapshot: boolean;
  /** Such as "feature (1a2b3c4) against main (5d6e7f8)". */
  title: string;
  plan: Plan;
  caveats: string[];
}

export async function findChange(repository: Repository, options: Options, store: Store): Promise<Change> {
  const { ref } = options;
  const git = borrowingGit(repository, join(store.newFolder(), "objects"));
  const tip = ref ? await commitOf(git, ref) : await headCommit(repository);
  const found = await findBase(git, tip, !ref, options.base);
  const base = await Tree.read(git, found.commit);
  const hasOwnSettings = await usesLocalSettings(repository, base, !ref);
  const given = await planOf(repository, base, hasOwnSettings, store);
  const plan: Plan = options.requireProof && given.proof === "off" ? { ...given, proof: "report" } : given;

  const report = options.report ? [relative(repository.root, resolve(options.report))] : [];
  const unignored = ref ? [] : await ignoredOnlyByBase(base, repository.root, store.newFolder());
  const commit = ref ? tip : await snapshot(git, repository, tip, [".oms", ...plan.copy, ...report, ...unignored]);
  // The oldest commits of a shallow clone seem to add every file, so the secret scan gets the change as one commit.
  const isCutOff = commit !== base.commit && (await isShallow(git));
  const candidate = await Tree.read(
    git,
    isCutOff ? await commitOn(git, base.commit, await treeOf(git, commit)) : commit,
  );

  const caveats = [];
  if (hasOwnSettings)
    caveats.push(`The plan comes from the checkout's own ${SETTINGS_FILE}, which the base does not hold.`);
  if (unignored.length > 0)
    caveats.push(
      `Left out, since the base ignores them: ${unignored.slice(0, 10).join(", ")}. Stage those that belong to the change.`,
    );
  const submodules = ref ? [] : submodulesOf(candidate);
  for (const path of submodules.length > 0 ? await uncommittedFiles(repository) : [])
    if (submodules.includes(path))
      caveats.push(`The submodule ${path} was checked at its staged commit, without your edits in it.`);
  if (candidate.id === base.id)
    caveats.push(
      `Nothing differs from the base, so only its checks were run.${ref ? "" : ' To judge the last commit, run "oms-verify HEAD".'}`,
    );
  const short = tip.slice(0, 7);
  const subject = !ref ? "the working tree" : ref === tip ? short : `${ref} (${short})`;
  const title = `${subject} against ${base.commit.slice(0, 7)} of ${found.from}`;
  return { base, candidate, commit, isSnapshot: commit !== tip, title, plan, caveats };
}

/** Reads the repository's objects, and writes new ones to `objects`. */
function borrowingGit({ gitDir, commonDir }: Repository, objects: string): Git {
  mkdirSync(join(objects, "info"), { recursive: true });
  writeFileSync(join(objects, "info", "alternates"), `${JSON.stringify(join(commonDir, "objects"))}\n`);
  return new Git(gitDir, objects);
}

async function snapshot(git: Git, { root, gitDir }: Repository, head: string, leaveOut: string[]): Promise<string> {
  const tree = await snapshotTree(git, root, {
    from: head,
    leaveOut,
    knownIndex: join(gitDir, "index"),
    withStaged: true,
  });
  return tree === (await treeOf(git, head)) ? head : commitOn(git, head, tree);
}

/** The date is fixed, so that the same files give the same commit. */
function commitOn(git: Git, parent: string, tree: string): Promise<string> {
  return commitTree(git, { tree, parents: [parent], message: "The change\n", atMs: Date.UTC(2000, 0) });
}

/** A settings file that the base lacks counts only when it cannot be part of the change. */
async function usesLocalSettings({ root }: Repository, base: Tree, isWorkingTree: boolean): Promise<boolean> {
  return (
    !base.files.has(SETTINGS_FILE) && isLocalFile(root, base, SETTINGS_FILE, isWorkingTree ? "ignored" : "untracked")
  );
}

async function planOf({ root }: Repository, base: Tree, hasOwnSettings: boolean, store: Store): Promise<Plan> {
  const folder = join(store.newFolder(), "base");
  const checkout = await checkOutFrom(store, base, { folder, origin: root });
  if (hasOwnSettings) copyFileSync(join(root, SETTINGS_FILE), join(folder, SETTINGS_FILE));
  const plan = await readPlan(folder, root).catch((error) => {
    if (!(error instanceof OmsError)) throw error;
    // The temporary folder means nothing to the reader.
    throw new OmsError(error.problem.replaceAll(`${folder}/`, hasOwnSettings ? "" : "The base's "), error.fix);
  });
  await checkout.giveBack();
  return plan;
}
