// Git LFS keeps a pointer in Git, and the file itself in a store beside it.
import { join, resolve } from "node:path";
import type { Git } from "./git.ts";
import { commonDirOf } from "./repository.ts";

const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:ext-.*\r?\n)*oid sha256:([0-9a-f]{64})\r?\n/;

export interface LfsObject {
  oid: string;
  /** Where the store keeps it, if it has been fetched or was made here. */
  file: string;
}

/** For each of the Git objects `ids` that is a pointer, what it points at. */
export async function lfsObjects(git: Git, ids: readonly string[]): Promise<Map<string, LfsObject>> {
  if (ids.length === 0) return new Map();
  const small = (await git.text(["cat-file", "--batch-check"], { input: ids.join("\n") }))
    .split("\n")
    .map((line) => line.split(" "))
    .flatMap(([id = "", type, size]) => (type === "blob" && Number(size) < MAX_POINTER_BYTES ? [id] : []));
  const pointers = [...(await git.objects(small))].flatMap(([id, bytes]) => {
    const oid = POINTER.exec(bytes.toString())?.[1];
    return oid ? [{ id, oid }] : [];
  });
  if (pointers.length === 0) return new Map();
  const storage = await git.optional(["config", "--type=path", "lfs.storage"]);
  const store = resolve(commonDirOf(git.gitDir), storage || "lfs", "objects");
  return new Map(
    pointers.map(({ id, oid }) => [id, { oid, file: join(store, oid.slice(0, 2), oid.slice(2, 4), oid) }]),
  );
}

/** The objects that `to` points at and no `from` does. */
export async function newLfsObjects(git: Git, from: readonly string[], to: string): Promise<LfsObject[]> {
  const input = [to, ...from.map((commit) => `^${commit}`), ""].join("\n");
  const ids = await git.text(["rev-list", "--objects", "--no-object-names", "--stdin"], { input });
  return [...(await lfsObjects(git, ids.split("\n").filter(Boolean))).values()];
}
