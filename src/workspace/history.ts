// The history of a check's checkout. It has the shape and the tags of the real one, and no file before its last commit.
// So `git describe` finds the real tag and distance, and a command that selects by difference selects everything.
import type { Git } from "./git.ts";

/** The branch that a check finds itself on. */
export const CHECK_BRANCH = "oms/check";

const USUAL_BRANCHES = ["main", "master", "develop", "trunk"];
const MAX_BRANCHES = 200;
const MAX_COMMITS = 20_000;
const COMMITS_PAST_TAG = 1000;
const COMMITS_WITHOUT_TAG = 50;
const IDENTITY = "OMS <oms@localhost>";
const ROOT = 1;

interface Commit {
  id: string;
  time: string;
  parents: string[];
}

interface Tag {
  name: string;
  commit: string;
  /** Null for a lightweight tag. */
  time: string | null;
}

export interface History {
  /** Input for `git fast-import`. */
  stream: string;
  defaultBranch: string;
}

/** The history of `commit`, ending in a commit of `treeId`. It has the tags that `base` reaches. */
export async function historyOf(source: Git, commit: string, treeId: string, base: string): Promise<History> {
  const [tags, branches, headers] = await Promise.all([
    tagsOf(source, base),
    branchesOf(source),
    source.text(["cat-file", "commit", commit]),
  ]);
  const commits = parentsFirst(await recentCommits(source, commit, tags));
  const marks = new Map(commits.map(({ id }, index) => [id, ROOT + 1 + index]));
  const parentsOf = ({ parents }: Commit): number[] => {
    const known = parents.flatMap((id) => marks.get(id) ?? []);
    return known.length > 0 ? known : [ROOT];
  };
  const record = (mark: number, time: string, message: string, parents: number[]): string =>
    `commit refs/heads/${CHECK_BRANCH}\nmark :${mark}\ncommitter ${IDENTITY} ${time} +0000\n${data(message)}` +
    parents.map((parent, index) => `${index === 0 ? "from" : "merge"} :${parent}\n`).join("");

  const lines = [record(ROOT, "0", "Earlier history", [])];
  for (const each of commits) {
    const isLast = each.id === commit;
    const message = isLast ? headers.slice(headers.indexOf("\n\n") + 2) : `Stands for ${each.id}`;
    lines.push(record(marks.get(each.id) ?? ROOT, each.time, message, parentsOf(each)));
    if (!isLast) continue;
    lines.push(`M 040000 ${treeId} ""\n`);
    for (const name of branches)
      for (const folder of ["heads", "remotes/origin"])
        lines.push(`reset refs/${folder}/${name}\nfrom :${parentsOf(each)[0]}\n`);
  }
  for (const { name, commit: target, time } of tags) {
    const from = `from :${marks.get(target) ?? ROOT}\n`;
    lines.push(
      time === null
        ? `reset refs/tags/${name}\n${from}`
        : `tag ${name}\n${from}tagger ${IDENTITY} ${time} +0000\n${data(name)}`,
    );
  }
  return { stream: lines.join(""), defaultBranch: branches[0] ?? "main" };
}

function data(text: string): string {
  return `data ${Buffer.byteLength(text) + 1}\n${text}\n`;
}

export async function tagsOf(source: Git, base: string): Promise<Tag[]> {
  const format = "--format=%(refname:strip=2) %(objectname) %(*objectname) %(taggerdate:unix)";
  return linesOf(await source.text(["for-each-ref", "--merged", base, format, "refs/tags"])).map(
    ([name = "", id = "", peeled, time]) => ({ name, commit: peeled || id, time: peeled ? time || "0" : null }),
  );
}

/** The names that a script may compare with, the default branch first. A name with a slash is taken for a topic's. */
async function branchesOf(source: Git): Promise<string[]> {
  const refs = linesOf(
    await source.text(["for-each-ref", "--format=%(refname) %(symref)", "refs/heads/*", "refs/remotes/origin/*"]),
  );
  const nameOf = (ref = ""): string => ref.replace(/^refs\/(heads|remotes\/origin)\//, "");
  const real = refs.map(([ref]) => nameOf(ref));
  const names = [
    nameOf(refs.find(([ref]) => ref === "refs/remotes/origin/HEAD")?.[1]),
    ...USUAL_BRANCHES.filter((name) => real.includes(name)),
    ...USUAL_BRANCHES,
    ...real.slice(0, MAX_BRANCHES),
  ];
  // Git cannot hold both "release" and "release/2".
  const isFolder = (name: string): boolean => [names[0], CHECK_BRANCH].some((other) => other?.startsWith(`${name}/`));
  return [...new Set(names)].filter((name) => name !== "" && name !== "HEAD" && !isFolder(name));
}

async function recentCommits(source: Git, commit: string, tags: readonly Tag[]): Promise<Commit[]> {
  const most = tags.length > 0 ? MAX_COMMITS : COMMITS_WITHOUT_TAG;
  const commits = linesOf(await source.text(["rev-list", "--timestamp", "--parents", `-${most}`, commit, "--"])).map(
    ([time = "0", id = "", ...parents]) => ({ id, time, parents }),
  );
  const tagged = new Set(tags.map((tag) => tag.commit));
  const nearest = commits.findIndex(({ id }) => tagged.has(id));
  return nearest < 0 ? commits : commits.slice(0, nearest + COMMITS_PAST_TAG);
}

/** Git's own topological order would walk the whole history. Its order by date is nearly right, so few passes do. */
function parentsFirst(newestFirst: readonly Commit[]): Commit[] {
  const waiting = new Map([...newestFirst].reverse().map((commit) => [commit.id, commit]));
  const ordered: Commit[] = [];
  while (waiting.size > 0) {
    for (const commit of waiting.values()) {
      if (commit.parents.some((id) => waiting.has(id))) continue;
      ordered.push(commit);
      waiting.delete(commit.id);
    }
  }
  return ordered;
}

function linesOf(output: string): string[][] {
  return output
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
}
