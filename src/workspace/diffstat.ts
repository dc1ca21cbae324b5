import type { Git } from "./git.ts";

const LISTED_FILES = 30;

/** How much changed between two commits. It lists the largest files, in Git's order. A binary file has no counts. */
export async function diffstat(git: Git, base: string, commit: string) {
  const numbers = await git.text([
    "diff",
    "--numstat",
    "-z",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    base,
    commit,
  ]);
  const all = [...numbers.matchAll(/(\S+)\t(\S+)\t(?:\0([^\0]*)\0)?([^\0]*)\0/g)].map(
    ([, added, removed, from, path]) => ({
      path: from ? `${from} => ${path}` : (path ?? ""),
      added: added === "-" ? null : Number(added),
      removed: removed === "-" ? null : Number(removed),
    }),
  );
  const size = ({ added, removed }: (typeof all)[number]): number => (added ?? 0) + (removed ?? 0);
  const listed = new Set(all.toSorted((one, other) => size(other) - size(one)).slice(0, LISTED_FILES));
  const sum = (field: "added" | "removed"): number => all.reduce((total, file) => total + (file[field] ?? 0), 0);
  return {
    count: all.length,
    added: sum("added"),
    removed: sum("removed"),
    files: all.filter((file) => listed.has(file)),
  };
}
