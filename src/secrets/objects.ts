import { readFileSync, statSync } from "node:fs";
import { isTest } from "../ecosystems/paths.ts";
import { must, OmsError } from "../platform/errors.ts";
import type { Git } from "../workspace/git.ts";
import { lfsObjects } from "../workspace/lfs.ts";
import { SUBMODULE_MODE } from "../workspace/tree.ts";
import type { Document } from "./scanner.ts";

const ABSENT = /^0+$/;
const MAX_TEST_BYTES = 256 * 1024;

export interface ChangedFile {
  path: string;
  /** Null for a submodule, or a file that only moved. */
  blob: string | null;
  /** The same file in the commit's parents. */
  earlier: string[];
  isNewPath: boolean;
}

/** What a commit holds that none of its parents does. Raw output, which no `.gitattributes` can alter. */
export async function changedFiles(git: Git, commit: string): Promise<ChangedFile[]> {
  const flags = ["-r", "-z", "-c", "-M", "--raw", "--root", "--no-abbrev", "--no-commit-id"];
  const fields = await git.list(["diff-tree", ...flags, commit]);
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    // A mode for each parent and for the commit, then as many object ids, then the status.
    const words = must(fields[index], "diff entry").replace(/^:+/, "").split(" ");
    const status = must(words.pop(), "diff status");
    const count = words.length / 2;
    if (count === 2 && status.startsWith("R")) index += 1;
    const versions = words.slice(count).map((id, at) => (ABSENT.test(id) || words[at] === SUBMODULE_MODE ? null : id));
    const blob = versions.pop() ?? null;
    if (status.startsWith("D")) continue;
    files.push({
      path: must(fields[index + 1], "diff path"),
      blob: versions.includes(blob) ? null : blob,
      earlier: versions.filter((id) => id !== null),
      isNewPath: /[AR]/.test(status),
    });
  }
  return files;
}

export async function objectSizes(git: Git, ids: readonly string[]): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  if (ids.length === 0) return sizes;
  for (const line of (await git.text(["cat-file", "--batch-check"], { input: ids.join("\n") })).split("\n")) {
    const [id = "", , size] = line.split(" ");
    if (size === undefined) throw missing(id);
    sizes.set(id, Number(size));
  }
  return sizes;
}

export interface StoredFile {
  file: string;
  size: number;
}

/** The files that Git LFS would upload for the pointers among `ids`, by the pointer's id. */
export async function storedFiles(
  git: Git,
  ids: readonly string[],
  maxBytes: number,
): Promise<Map<string, StoredFile>> {
  return new Map(
    [...(await lfsObjects(git, ids))].flatMap(([id, { file }]) => {
      const size = statSync(file, { throwIfNoEntry: false })?.size;
      return size !== undefined && size <= maxBytes ? [[id, { file, size }] as const] : [];
    }),
  );
}

/** A pointer in `stored` is read as its file. */
export async function readObjects(
  git: Git,
  ids: readonly string[],
  stored: ReadonlyMap<string, StoredFile>,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const objects = await git.objects(ids);
  for (const id of ids) {
    const file = stored.get(id)?.file;
    const bytes = file ? readFileSync(file) : objects.get(id);
    if (!bytes) throw missing(id);
    texts.set(id, asText(bytes));
  }
  return texts;
}

/** A NUL separates the strings of a binary file but pads the letters of UTF-16, so such a file is read both ways. */
function asText(bytes: Buffer): string {
  if (!bytes.includes(0)) return bytes.toString();
  const text = bytes.toString("latin1");
  return `${text.replace(/\0+/g, " ")}\n${text.replaceAll("\0", "")}`;
}

function missing(id: string): OmsError {
  return new OmsError(`Git object ${id} is missing, so it cannot be scanned.`, "Run git fsck, and fetch again.");
}

/** The test files of the commit's first parent, but for large ones. */
export async function testsBefore(git: Git, commit: string): Promise<Document[]> {
  const listing = (await git.optional(["ls-tree", "-r", "-z", "-l", `${commit}^`])) ?? "";
  const files = listing.split("\0").flatMap((entry) => {
    const [, id = "", size, name = ""] = /^\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    return id && isTest(name) && Number(size) <= MAX_TEST_BYTES ? { id, name } : [];
  });
  const texts = await readObjects(
    git,
    files.map(({ id }) => id),
    new Map(),
  );
  return files.map(({ id, name }) => ({ name, text: must(texts.get(id), "object") }));
}
