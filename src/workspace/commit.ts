import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, lstatSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OmsError } from "../base/errors.ts";
import type { Git } from "./git.ts";
import { SUBMODULE_MODE } from "./tree.ts";

export const OMS_IDENTITY = {
  GIT_AUTHOR_NAME: "OMS",
  GIT_AUTHOR_EMAIL: "oms@localhost",
  GIT_COMMITTER_NAME: "OMS",
  GIT_COMMITTER_EMAIL: "oms@localhost",
};

export interface SnapshotOptions {
  /** What counts as tracked: its files are kept even where an ignore rule names them. Null for nothing. */
  from: string | null;
  /** Paths that stay as `from` has them, whatever the folder holds. */
  leaveOut?: readonly string[];
  /** An index that describes the folder, to spare hashing the files that have not changed. Never written. */
  knownIndex?: string;
}

/** The tree of a folder's files, less the ignored ones. It goes through an index of its own, and changes no file. */
export async function snapshotTree(git: Git, workTree: string, options: SnapshotOptions): Promise<string> {
  const { from, leaveOut = [], knownIndex } = options;
  const place = { workTree, indexFile: join(tmpdir(), `oms-index-${randomUUID()}`) };
  try {
    if (knownIndex && existsSync(knownIndex)) {
      copyFileSync(knownIndex, place.indexFile);
      // Git compares an index's own age with its entries' to catch an edit made in the same instant.
      const { atime, mtime } = statSync(knownIndex);
      utimesSync(place.indexFile, atime, mtime);
    }
    await git.text(["read-tree", ...(from ? ["--reset", from] : ["--empty"])], place);
    const listed = await git.bytes(["ls-files", "-z", "--modified", "--others", "--exclude-standard"], place);
    // Names are bytes, not always UTF-8. A name that ends in "/" is a nested repository, which a tree cannot hold.
    const skipped = leaveOut.map((path) => Buffer.from(path.replace(/\/$/, "")).toString("latin1"));
    const changed = listed
      .toString("latin1")
      .split("\0")
      .filter((path) => path && !path.endsWith("/") && !skipped.some((skip) => `${path}/`.startsWith(`${skip}/`)));
    const links = await submodulePaths(git, place);
    // Tracked names come last in the list and go first here, so that a file may become a folder and the reverse.
    const names = changed.filter((path) => !links.has(path)).reverse();
    const update = async (flags: readonly string[], paths: readonly string[]): Promise<void> => {
      const input = Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
      if (paths.length > 0) await git.text(["update-index", ...flags, "-z", "--stdin"], { ...place, input });
    };
    // Git refuses to look at a file whose folder has become a link.
    const gone = new Set(names.filter((path) => liesBeyondLink(workTree, path)));
    await update(["--force-remove"], [...gone]);
    await update(
      ["--add", "--remove", "--replace"],
      names.filter((path) => !gone.has(path)),
    );
    return await git.text(["write-tree"], place);
  } finally {
    rmSync(place.indexFile, { force: true });
  }
}

function liesBeyondLink(workTree: string, latin1Path: string): boolean {
  let folder = Buffer.from(workTree);
  for (const name of latin1Path.split("/").slice(0, -1)) {
    folder = Buffer.concat([folder, Buffer.from(`/${name}`, "latin1")]);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats?.isSymbolicLink() ?? false;
  }
  return false;
}

async function submodulePaths(git: Git, place: { workTree: string; indexFile: string }): Promise<Set<string>> {
  const entries = (await git.bytes(["ls-files", "-z", "--stage"], place)).toString("latin1").split("\0");
  return new Set(
    entries.filter((entry) => entry.startsWith(SUBMODULE_MODE)).map((entry) => entry.slice(entry.indexOf("\t") + 1)),
  );
}

export interface CommitRequest {
  tree: string;
  parents: readonly string[];
  message: string;
  /** With the rest, this fixes the id of an unsigned commit, so that making it again makes nothing new. */
  atMs: number;
  sign?: boolean;
}

/** Commits as the operator, or as OMS where Git has no identity. No hook runs and no ref moves. */
export async function commitTree(git: Git, { tree, parents, message, atMs, sign }: CommitRequest): Promise<string> {
  const date = `${Math.floor(atMs / 1000)} +0000`;
  const args = ["commit-tree", tree, sign ? "-S" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent])];
  const env = { ...(await fallbackIdentity(git)), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const result = await git.attempt(args, { input: message.replaceAll("\0", ""), env });
  if (result.ok) return result.stdout.toString().trim();
  throw new OmsError(
    `Git could not ${sign ? "sign" : "write"} a commit: ${result.stderr.trim()}`,
    "Check that `git commit` works in this repository, then go on.",
  );
}

async function fallbackIdentity(git: Git): Promise<Record<string, string>> {
  if (await git.optional(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"])) return {};
  return OMS_IDENTITY;
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(["rev-parse", "--verify", `${commit}^{tree}`]);
}
