// Finds the commit that a change is judged against.
import { OmsError } from "../platform/errors.ts";
import type { Git } from "./git.ts";

const REMOTES = ["origin", "upstream"];
const USUAL_NAMES = ["main", "master", "trunk", "develop"];
const DEEPEN = 'Fetch the history with "git fetch --unshallow" (in GitHub Actions, "fetch-depth: 0").';

export interface Base {
  commit: string;
  /** The branch or revision that it was found from. */
  from: string;
}

export async function commitOf(git: Git, ref: string): Promise<string> {
  const commit = await resolve(git, ref);
  if (commit) return commit;
  throw new OmsError(
    `"${ref}" is not a commit or branch of this repository.`,
    (await isShallow(git))
      ? `Check its spelling. This clone is shallow. ${DEEPEN}`
      : "Check its spelling, or fetch it.",
  );
}

export async function isShallow(git: Git): Promise<boolean> {
  return (await git.text(["rev-parse", "--is-shallow-repository"])) === "true";
}

/** Where `tip` left `given`, or else the default branch. For the working tree, `tip` is HEAD and may be its own base. */
export async function findBase(git: Git, tip: string, isWorkingTree: boolean, given?: string): Promise<Base> {
  if (given && (await commitOf(git, given)) === tip) return { commit: tip, from: given };
  const branches = given ? [given] : await defaultBranches(git, isWorkingTree);
  const forks: (Base & { head: string })[] = [];
  for (const branch of branches) {
    const head = await commitOf(git, branch);
    const commit = await git.optional(["merge-base", head, tip]);
    if (commit) forks.push({ commit, head, from: branch.replace(/^refs\/(heads|remotes)\//, "") });
  }
  const [first] = forks;
  if (!first)
    throw new OmsError(
      `The change shares no history with ${branches[0]}.`,
      (await isShallow(git)) ? DEEPEN : "Name a commit that it grew from with --base.",
    );
  // Copies of the default branch lag behind one another, and the latest fork leaves out most of what others wrote.
  let latest: Base | undefined;
  for (const fork of forks.filter(({ commit }) => isWorkingTree || commit !== tip))
    if (!latest || (await git.isAncestor(latest.commit, fork.commit))) latest = fork;
  const isPublished = !isWorkingTree && first.commit === tip;
  return latest && !isPublished ? latest : { commit: await forkOfMerged(git, tip, first.head), from: first.from };
}

/** For a commit that the branch already holds: its parent, or for a merged branch the commit where that began. */
async function forkOfMerged(git: Git, tip: string, head: string): Promise<string> {
  const lineOf = async (commit: string): Promise<string[]> =>
    (await git.text(["rev-list", "--first-parent", commit])).split("\n");
  const [mainline, [, ...earlier]] = await Promise.all([lineOf(head).then((line) => new Set(line)), lineOf(tip)]);
  const fork = earlier.find((commit) => mainline.has(commit)) ?? earlier[0];
  if (fork) return fork;
  if (await isShallow(git)) throw new OmsError(`This shallow clone lacks the parent of ${tip.slice(0, 12)}.`, DEEPEN);
  throw new OmsError(
    `${tip.slice(0, 12)} is the first commit, so it has no base.`,
    `To run its own checks on it, add --base ${tip.slice(0, 12)}.`,
  );
}

/** The default branch's copies, the remote ones first. */
async function defaultBranches(git: Git, isWorkingTree: boolean): Promise<string[]> {
  const folders = [...REMOTES.map((remote) => `refs/remotes/${remote}/`), "refs/heads/"];
  const [listing, current, configured] = await Promise.all([
    git.text(["for-each-ref", "--format=%(refname) %(symref)", ...folders]),
    git.optional(["symbolic-ref", "--quiet", "HEAD"]),
    git.optional(["config", "init.defaultBranch"]),
  ]);
  const refs = new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
  const declared = folders.map((folder) => refs.get(`${folder}HEAD`)?.slice(folder.length));
  const only = refs.size === 1 ? current?.slice("refs/heads/".length) : null;
  for (const name of [...declared, ...USUAL_NAMES, configured, only]) {
    const copies = folders.map((folder) => `${folder}${name}`).filter((ref) => name && refs.has(ref));
    // On the default branch itself, the commits that are not pushed yet belong to the change.
    if (copies.length > 1 && isWorkingTree) return copies.filter((ref) => ref !== current);
    if (copies.length > 0) return copies;
  }
  throw new OmsError(
    `No default branch was found: there is no origin/HEAD, ${USUAL_NAMES.join(", ")}.`,
    'Name the base with --base, or fetch the default branch (in GitHub Actions, "fetch-depth: 0").',
  );
}

/** In two steps, because a suffix would become part of the text that ":/fix" searches for. */
async function resolve(git: Git, ref: string): Promise<string | null> {
  const verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
  const id = await git.optional([...verify, ref]);
  return id && /^\w+$/.test(id) ? git.optional([...verify, `${id}^{commit}`]) : null;
}
