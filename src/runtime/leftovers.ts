// What past campaigns have left on disk, and which of it can go with no work lost. Branches and evidence always stay.
import { join } from "node:path";
import { everyCampaign } from "../campaign/goal/history.ts";
import type { State } from "../campaign/state.ts";
import { isRevived } from "../campaign/ticket/state.ts";
import { entriesOf, isLeftOver, removeFolder } from "../platform/folders.ts";
import { plural } from "../platform/text.ts";
import { isSessionLive } from "../tmux/address.ts";
import { commitTree, treeOf } from "../workspace/commit.ts";
import { Git } from "../workspace/git.ts";
import { isMerged } from "../workspace/merged.ts";
import { MAX_PUSHED_BYTES } from "../workspace/oversized.ts";
import type { Repository } from "../workspace/repository.ts";
import { discard, trashFolder, Worktree } from "../workspace/worktree.ts";
import { verifierFolder } from "./paths.ts";

export interface Leftover {
  kind: "worktree" | "refs" | "cache";
  name: string;
  /** Its folder, if it has one. */
  path: string | null;
  /** Why it must stay. Null when it can go. */
  keptBecause: string | null;
  remove(): Promise<unknown>;
}

const UNMERGED = "it holds work that is not merged";
/** The refs of one attempt, in the order in which they are made. */
const STEPS = ["files", "candidate", "merged"];

export async function findLeftovers(repository: Repository, state: State): Promise<Leftover[]> {
  const git = new Git(repository.commonDir);
  const { campaign } = state;
  const ending = campaign?.end?.ending;
  // An order reopens a campaign that has expired, or that has a blocked ticket.
  const isRevivable = campaign?.tickets.some((ticket) => ticket.phase.name === "blocked" && !isRevived(ticket));
  const canGoOn = ending !== "stopped" && (ending !== "completed" || isRevivable);
  const results = new Map(everyCampaign(state).map(({ id, commit }) => [id, commit]));
  const claimOn = (id: string): string | null => {
    if (id === campaign?.id && canGoOn) return "its campaign can still go on";
    return results.has(id) ? null : "it is of no campaign that this checkout remembers";
  };
  const isTaken = async (id: string, commit: string): Promise<boolean> => {
    const result = results.get(id);
    const isInResult = result && (await git.isAncestor(commit, result));
    return (isInResult && (await isMerged(git, result))) || isMerged(git, commit);
  };

  const found: Leftover[] = [];
  for (const { name } of entriesOf(join(repository.home, "worktrees"))) {
    // Housekeeping removes the worktrees of other jobs than a worker's.
    const [, short, id] = /^oms-(([0-9a-f]{8})-.+)$/.exec(name) ?? [];
    if (!short || !id) continue;
    const worktree = new Worktree(repository, short);
    const unmerged = async (): Promise<string | null> =>
      (await worktree.holdsNestedWork()) || !(await isTaken(id, await commitOf(worktree))) ? UNMERGED : null;
    // A revision works in the worktree that is named for the campaign before it.
    const owner = campaign?.revision?.worker?.worktree === short ? campaign.id : id;
    const keptBecause = claimOn(owner) ?? (await unmerged().catch(() => "Git cannot read it"));
    found.push({
      kind: "worktree",
      name: worktree.path,
      path: worktree.path,
      keptBecause,
      remove: async () => worktree.remove(),
    });
  }
  for (const [folder, refs] of await refGroups(git)) {
    const [, , id = ""] = folder.split("/");
    const keptBecause = claimOn(id) ?? ((await isTaken(id, refs.at(-1)?.commit ?? "")) ? null : UNMERGED);
    // With its old value named, a ref that has moved since is not deleted.
    const input = refs.map(({ name, commit }) => `delete ${name} ${commit}\n`).join("");
    const name = refs[0]?.name === folder ? folder : `${folder}/ (${plural(refs.length, "ref")})`;
    found.push({
      kind: "refs",
      name,
      path: null,
      keptBecause,
      remove: () => git.text(["update-ref", "--stdin"], { input }),
    });
  }
  return [...found, ...caches(repository)];
}

/** Its files as a commit, on whatever the operator may have committed there. */
async function commitOf(worktree: Worktree): Promise<string> {
  const { git } = worktree;
  const head = await git.text(["rev-parse", "--verify", "HEAD"]);
  const tree = await worktree.snapshot(head, MAX_PUSHED_BYTES / 2 ** 20);
  return tree === (await treeOf(git, head))
    ? head
    : commitTree(git, { tree, parents: [head], message: "Files\n", atMs: Date.now() });
}

/** A ticket's refs go together, oldest first: once its last commit is merged, the earlier ones are only drafts of it. */
async function refGroups(git: Git): Promise<Map<string, { name: string; commit: string }[]>> {
  const lines = (await git.text(["for-each-ref", "--format=%(refname) %(objectname)", "refs/oms"])).split("\n");
  const refs = lines.flatMap((line) => {
    const [name = "", commit = ""] = line.split(" ");
    const [, folder = name, number = "0", step = ""] = /^(.*\/tickets\/.*)\/(\d+)-(\w+)$/.exec(name) ?? [];
    const order = Number(number) * STEPS.length + STEPS.indexOf(step);
    return /^refs\/oms\/[0-9a-f]{8}\//.test(name) ? [{ name, commit, folder, order }] : [];
  });
  const groups = new Map<string, typeof refs>(refs.map(({ folder }) => [folder, []]));
  for (const ref of refs.sort((one, other) => one.order - other.order)) groups.get(ref.folder)?.push(ref);
  return groups;
}

function caches(repository: Repository): Leftover[] {
  const folder = verifierFolder(repository);
  const isInUse = isSessionLive(repository) || !entriesOf(join(folder, "runs")).every(({ name }) => isLeftOver(name));
  return entriesOf(folder)
    .filter(({ name }) => name !== "runs")
    .map(({ name }) => join(folder, name))
    .map((path) => ({
      kind: "cache",
      name: path,
      path,
      keptBecause: isInUse ? "`oms` or `oms-verify` is running" : null,
      remove: async () => discard(repository, path),
    }));
}

export async function removeLeftovers(repository: Repository, leftovers: readonly Leftover[]): Promise<void> {
  for (const leftover of leftovers) if (leftover.keptBecause === null) await leftover.remove();
  for (const { name } of entriesOf(trashFolder(repository))) await removeFolder(join(trashFolder(repository), name));
}
