// A folder's files as a Git tree. Names are bytes, not always UTF-8, so they are carried as Latin-1.
import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, lstatSync, rmSync, type Stats, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ancestors } from "../platform/files.ts";
import type { Git, GitOptions } from "./git.ts";
import { MAX_PUSHED_BYTES, sizeBehind, standInFor } from "./oversized.ts";
import { SUBMODULE_MODE } from "./tree.ts";

const STAGE_FILES = ["--add", "--remove", "--replace", "--stdin"];

export interface SnapshotOptions {
  /** What counts as tracked: its files are kept even where an ignore rule names them. Null for nothing. */
  from: string | null;
  /** Paths that stay as `from` has them, whatever the folder holds. */
  leaveOut?: readonly string[];
  /** An index that describes the folder, to spare hashing the files that have not changed. Never written. */
  knownIndex?: string;
  /** Starts from what `knownIndex` has staged, so that a force-added file and a moved submodule count. */
  withStaged?: boolean;
  /** A new file that is larger gets a stand-in, and so does a tracked one that could not be pushed. */
  maxFileBytes?: number;
}

type Place = GitOptions & { workTree: string };
type Index = Map<string, { mode: string; id: string }>;

/** The tree of a folder's files, less the ignored ones. It goes through an index of its own, and changes no file. */
export async function snapshotTree(git: Git, workTree: string, options: SnapshotOptions): Promise<string> {
  const { from, leaveOut = [], knownIndex, withStaged, maxFileBytes } = options;
  const place = { workTree, indexFile: join(tmpdir(), `oms-index-${randomUUID()}`) };
  const skipped = leaveOut.map((path) => Buffer.from(path.replace(/\/$/, "")).toString("latin1"));
  const isSkipped = (path: string): boolean => skipped.some((skip) => `${path}/`.startsWith(`${skip}/`));
  let staged: Index = new Map();
  try {
    if (knownIndex && existsSync(knownIndex)) {
      copyFileSync(knownIndex, place.indexFile);
      // Git compares an index's own age with its entries' to catch an edit made in the same instant.
      const { atime, mtime } = statSync(knownIndex);
      utimesSync(place.indexFile, atime, mtime);
      if (withStaged && from) staged = await stagedChanges(git, place, from);
    }
    await git.text(["read-tree", ...(from ? ["--reset", from] : ["--empty"])], place);
    const entries = [...staged].flatMap(([path, { mode, id }]) => (isSkipped(path) ? [] : [`${mode} ${id}\t${path}`]));
    await updateIndex(git, place, ["--index-info"], entries);
    // A name that ends in "/" is a nested repository, which a tree cannot hold.
    const changed = (await listFiles(git, place, ["--modified", "--others", "--exclude-standard"])).filter(
      (path) => !path.endsWith("/") && !isSkipped(path),
    );
    const index = await readIndex(git, place, "--stage");
    // Tracked names come last in the list and go first here, so that a file may become a folder and the reverse.
    const names = changed.filter((path) => index.get(path)?.mode !== SUBMODULE_MODE).reverse();
    // Git refuses to look at a file whose folder has become a link.
    const isLink = (folder: string): boolean => statOf(workTree, folder)?.isSymbolicLink() ?? false;
    const gone = new Set(names.filter((path) => index.has(path) && ancestors(path).some(isLink)));
    const present = names.filter((path) => !gone.has(path));
    const same = await untouched(git, place, index, present);
    const edited = present.filter((path) => !same.has(path));
    await updateIndex(git, place, ["--force-remove", "--stdin"], [...gone]);
    const oversized = maxFileBytes ? await standIns(git, place, index, edited, maxFileBytes) : new Map();
    await updateIndex(
      git,
      place,
      STAGE_FILES,
      edited.filter((path) => !oversized.has(path)),
    );
    await updateIndex(
      git,
      place,
      ["--index-info"],
      [...oversized].map(([path, id]) => `100644 ${id}\t${path}`),
    );
    return await git.text(["write-tree"], place);
  } finally {
    rmSync(place.indexFile, { force: true });
  }
}

/** The tree of a merge that has stopped: files with their conflict markers, and submodules as the other side has them. */
export async function conflictedTree(git: Git, workTree: string): Promise<string> {
  const conflicts = [...(await readIndex(git, { workTree }, "--unmerged"))];
  const files = conflicts.flatMap(([path, { mode }]) => (mode === SUBMODULE_MODE ? [] : [path]));
  const links = conflicts.flatMap(([path, { mode, id }]) =>
    mode === SUBMODULE_MODE ? [`${mode} ${id}\t${path}`] : [],
  );
  await updateIndex(git, { workTree }, STAGE_FILES, files);
  await updateIndex(git, { workTree }, ["--index-info"], links);
  return git.text(["write-tree"]);
}

async function updateIndex(git: Git, place: Place, flags: readonly string[], lines: readonly string[]): Promise<void> {
  const input = Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
  if (lines.length > 0) await git.text(["update-index", "-z", ...flags], { ...place, input });
}

async function listFiles(git: Git, place: Place, flags: readonly string[]): Promise<string[]> {
  return (await git.bytes(["ls-files", "-z", ...flags], place)).toString("latin1").split("\0").filter(Boolean);
}

/** The entries that differ from `from`. A removal has the mode 000000, which `update-index` takes as one. */
async function stagedChanges(git: Git, place: Place, from: string): Promise<Index> {
  const diff = ["diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "--diff-filter=u", from];
  const output = (await git.bytes([...diff, "--"], place)).toString("latin1");
  return new Map(
    [...output.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, mode = "", id = "", path = ""]) => [
      path,
      { mode, id },
    ]),
  );
}

/** Of a path in conflict, the last stage. */
async function readIndex(git: Git, place: Place, which: "--stage" | "--unmerged"): Promise<Index> {
  return new Map(
    (await listFiles(git, place, [which])).map((line) => {
      const [mode = "", id = ""] = line.split(" ", 2);
      return [line.slice(line.indexOf("\t") + 1), { mode, id }];
    }),
  );
}

/** Git calls a file modified when `.gitattributes` would now store it with other line ends, though nobody touched it. */
async function untouched(git: Git, place: Place, index: Index, paths: readonly string[]): Promise<Set<string>> {
  const suspects = paths.filter((path) => {
    const stats = index.has(path) && !/^"|[\r\n]/.test(path) ? statOf(place.workTree, path) : null;
    return stats?.isFile() && index.get(path)?.mode === (stats.mode & 0o100 ? "100755" : "100644");
  });
  if (suspects.length === 0) return new Set();
  const input = Buffer.from(suspects.map((path) => `${path}\n`).join(""), "latin1");
  const ids = (await git.text(["hash-object", "--no-filters", "--stdin-paths"], { ...place, input })).split("\n");
  return new Set(suspects.filter((path, at) => index.get(path)?.id === ids[at]));
}

/** The ids of the stand-ins, by path. A file of Git LFS needs none, since Git stores only its pointer. */
async function standIns(
  git: Git,
  place: Place,
  index: Index,
  paths: readonly string[],
  maxBytes: number,
): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (const path of paths) {
    const size = statOf(place.workTree, path)?.size ?? 0;
    if (size <= maxBytes) continue;
    // A file that the project already has may be larger. The stand-in from an earlier attempt is no such file.
    const tracked = index.get(path)?.id;
    if (tracked && size <= MAX_PUSHED_BYTES && !(await isStandIn(git, tracked))) continue;
    const input = Buffer.from(`${path}\0`, "latin1");
    if ((await git.list(["check-attr", "-z", "--stdin", "filter"], { ...place, input }))[2] === "lfs") continue;
    ids.set(path, await git.text(["hash-object", "-w", "--stdin"], { input: standInFor(size) }));
  }
  return ids;
}

async function isStandIn(git: Git, blob: string): Promise<boolean> {
  const size = Number(await git.text(["cat-file", "-s", blob]));
  if (size > standInFor(Number.MAX_SAFE_INTEGER).length) return false;
  return sizeBehind(`${await git.text(["cat-file", "blob", blob])}\n`) !== null;
}

function statOf(workTree: string, path: string): Stats | null {
  try {
    return lstatSync(Buffer.concat([Buffer.from(`${workTree}/`), Buffer.from(path, "latin1")]));
  } catch {
    return null;
  }
}
