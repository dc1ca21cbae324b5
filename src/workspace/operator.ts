// The operator's side of the repository: read, and never changed beyond OMS's own refs.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { OmsError } from "../platform/errors.ts";
import { entriesOf, isDirectPath, readPlainFile } from "../platform/folders.ts";
import { commitTree, treeOf } from "./commit.ts";
import { Git } from "./git.ts";
import { commonDirOf, gitDirOf, type Repository } from "./repository.ts";
import { commitForDelivery } from "./sign-off.ts";
import { snapshotTree } from "./snapshot.ts";
import { SUBMODULE_MODE } from "./tree.ts";

export async function headCommit({ gitDir, root }: Repository): Promise<string> {
  const head = await new Git(gitDir).optional(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]);
  if (head) return head;
  throw new OmsError(`${root} has no commit to start from.`, 'Make one first: git add -A && git commit -m "Start"');
}

export async function uncommittedFiles({ gitDir, root }: Repository): Promise<string[]> {
  return changedFiles(new Git(gitDir), root, []);
}

async function changedFiles(git: Git, workTree: string, flags: readonly string[]): Promise<string[]> {
  const lines = await git.list(["status", "--porcelain", "-z", "--no-renames", ...flags], { workTree });
  return [...new Set([...lines.map((line) => line.slice(3)), ...(await editedSubmodules(git, workTree, flags))])];
}

/** The submodules in which `git status`, given `flags`, finds something. */
export async function editedSubmodules(git: Git, workTree: string, flags: readonly string[]): Promise<string[]> {
  if (!existsSync(join(workTree, ".gitmodules"))) return [];
  const links = (await git.list(["ls-files", "-z", "--stage"], { workTree })).filter((entry) =>
    entry.startsWith(SUBMODULE_MODE),
  );
  const edited: string[] = [];
  for (const path of new Set(links.map((entry) => entry.slice(entry.indexOf("\t") + 1)))) {
    const folder = join(workTree, path);
    const gitDir = isDirectPath(workTree, `${path}/.git`) ? gitDirOf(folder) : null;
    if (gitDir && (await changedFiles(new Git(gitDir), folder, flags)).length > 0) edited.push(path);
  }
  return edited;
}

/** The checkout as it stands, as a commit on HEAD that no branch holds. HEAD itself when nothing is uncommitted. */
export async function commitCheckout(repository: Repository, leaveOut: readonly string[]): Promise<string> {
  const git = new Git(repository.gitDir);
  const head = await headCommit(repository);
  const knownIndex = join(repository.gitDir, "index");
  const tree = await snapshotTree(git, repository.root, { from: head, leaveOut, knownIndex, withStaged: true });
  if (tree === (await treeOf(git, head))) return head;
  const commit = await commitForDelivery(git, {
    tree,
    parents: [head],
    message: "Include uncommitted work\n",
    atMs: Date.now(),
  });
  await keepCommit(git, `operator/${commit}`, commit);
  return commit;
}

/** The operator's own commit under one that `commitCheckout` made. Null for any other. */
export function commitUnder(git: Git, commit: string): Promise<string | null> {
  return git.optional(["rev-parse", "--verify", "--quiet", `refs/oms/operator/${commit}^`]);
}

/** The branch of that remote which the checkout's branch follows, if it follows one. */
export async function upstreamBranch({ gitDir }: Repository, remote: string): Promise<string | null> {
  const ref = await new Git(gitDir).optional(["rev-parse", "--symbolic-full-name", "@{upstream}"]);
  const prefix = `refs/remotes/${remote}/`;
  return ref?.startsWith(prefix) ? ref.slice(prefix.length) : null;
}

/** As `commitCheckout`, but on `base` when that holds the same uncommitted work, so that only newer edits count as changes. */
export async function commitEditsSince(
  repository: Repository,
  base: string,
  leaveOut: readonly string[],
): Promise<string> {
  const git = new Git(repository.gitDir);
  const checkout = await commitCheckout(repository, leaveOut);
  if ((await commitUnder(git, base)) !== (await headCommit(repository))) return checkout;
  return commitTree(git, { tree: await treeOf(git, checkout), parents: [base], message: "Edits\n", atMs: Date.now() });
}

/** Holds a commit against garbage collection, under refs/oms/, where no list of branches shows it. */
export async function keepCommit(git: Git, name: string, commit: string): Promise<void> {
  await setRef(git, `refs/oms/${name}`, [commit]);
}

/** Moves one of OMS's branches, unless that would drop a commit of the operator's, or they stand on it. */
export async function moveBranch(
  repository: Repository,
  branch: string,
  from: string | null,
  to: string,
): Promise<void> {
  const git = new Git(repository.commonDir);
  const ref = `refs/heads/${branch}`;
  const current = await git.optional(["rev-parse", "--verify", "--quiet", ref]);
  if (current === to) return;
  if (current !== null && current !== from && !(await git.isAncestor(current, to))) {
    throw new OmsError(
      `${branch} has commits that OMS did not make, and OMS will not overwrite them.`,
      `Keep them under another name: git branch -m ${branch} my-work`,
    );
  }
  if ((await git.text(["worktree", "list", "--porcelain"])).split("\n").includes(`branch ${ref}`)) {
    throw new OmsError(
      `${branch} is checked out, and OMS never changes your checkout.`,
      "Leave it: git switch --detach",
    );
  }
  if (isHeldDetached(repository, branch))
    throw new OmsError(`${branch} is being rebased or bisected.`, "Finish or abort that, and leave the branch.");
  await setRef(git, ref, [to, current ?? ""]);
}

/** During a rebase or a bisection, Git lists the worktree as detached, and returns it to its branch afterwards. */
function isHeldDetached({ commonDir }: Repository, branch: string): boolean {
  const linked = entriesOf(join(commonDir, "worktrees")).map(({ name }) => join(commonDir, "worktrees", name));
  return [commonDir, ...linked].some((gitDir) =>
    ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].some((file) =>
      [branch, `refs/heads/${branch}`].includes(readPlainFile(join(gitDir, file))?.trim() ?? ""),
    ),
  );
}

/** Makes the branch again if it was deleted. One that exists is left wherever it is. */
export async function restoreBranch(git: Git, branch: string, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (!(await git.optional(["rev-parse", "--verify", "--quiet", ref]))) await setRef(git, ref, [commit, ""]);
}

async function setRef(git: Git, ref: string, values: readonly string[]): Promise<void> {
  // Only one OMS job writes any one of these refs, so a lock on it was left by a kill.
  const lock = join(commonDirOf(git.gitDir), `${ref}.lock`);
  if (existsSync(lock)) rmSync(lock);
  await git.text(["update-ref", ref, ...values]);
}

export const OMS_BRANCH = /^oms[/-]/;

/** The advisor's words for the change go between the prefix and the id, before the branch is made. */
export async function branchName(git: Git, id: string): Promise<string> {
  // Git cannot hold a branch called oms beside any under oms/.
  const taken = await git.optional(["rev-parse", "--verify", "--quiet", "refs/heads/oms"]);
  return taken ? `oms-${id}` : `oms/${id}`;
}
