// The objects that one commit reaches, and no others, as packs that many Git directories share by hard links.
// A commit's packs are those of its nearest ancestor that has some, and one more for what is new.
import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../platform/digest.ts";
import { codeOf } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { entriesOf, isLeftOver, statsOf } from "../platform/folders.ts";
import { isPartialClone } from "./checkout.ts";
import { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

const MAX_ENTRIES = 8;
/** Git looks for an object in each pack in turn, so a longer chain is packed anew. A pack is two or three files. */
const MAX_FILES = 100;

/** Adds to the object folder `objects` what `revisions` reach, where `^id` leaves out what that one reaches. */
export async function packInto(
  { commonDir }: Repository,
  objects: string,
  revisions: readonly string[],
): Promise<void> {
  // Git drafts a pack in its own object folder, which may be on another file system. So that folder is the target.
  const git = new Git(commonDir, objects);
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(commonDir, "objects")) };
  const input = revisions.map((revision) => `${revision}\n`).join("");
  const pack = ["pack-objects", "--quiet", "--delta-base-offset", "--compression=1", join(objects, "pack", "pack")];
  if (!isPartialClone(git)) return void (await git.bytes([...pack, "--revs"], { input, env }));
  // Left to itself, `pack-objects` would download the whole history.
  const present = await git.bytes(["rev-list", "--objects", "--missing=allow-any", "--stdin"], { input, env });
  await git.bytes(pack, { input: present, env });
}

/** Fills the empty object folder `objects` with the history of `commit`. */
export async function linkHistory(repository: Repository, commit: string, objects: string): Promise<void> {
  const shelf = join(repository.home, "history");
  // A shallow clone's history grows when it is deepened.
  const depth = sha256(readIfPresent(join(repository.commonDir, "shallow")) ?? "").slice(0, 12);
  const entry = join(shelf, `history-${depth}-${commit}`);
  if (linkPacks(entry, objects)) return;

  const ancestor = await nearestAncestor(new Git(repository.commonDir), shelf, `history-${depth}-`, commit);
  const known = ancestor && linkPacks(join(shelf, `history-${depth}-${ancestor}`), objects) ? [`^${ancestor}`] : [];
  await packInto(repository, objects, [commit, ...known]);

  const draft = draftIn(shelf);
  linkPacks(objects, draft);
  // When another job was first, its entry stands.
  if (!tryRename(draft, entry)) rmSync(draft, { recursive: true });
  const abandoned = entriesOf(shelf).filter(({ name }) => /^\d/.test(name) && isLeftOver(name));
  for (const old of [...newestFirst(shelf).slice(MAX_ENTRIES), ...abandoned.map(({ name }) => join(shelf, name))]) {
    // It goes by one rename, so that nobody finds half of its packs.
    const doomed = draftIn(shelf);
    if (tryRename(old, doomed)) rmSync(doomed, { recursive: true });
  }
}

async function nearestAncestor(git: Git, shelf: string, prefix: string, commit: string): Promise<string | null> {
  // An ancestor's packs may lack a file that a partial clone has fetched since.
  if (isPartialClone(git)) return null;
  let nearest: string | null = null;
  for (const entry of newestFirst(shelf)) {
    const other = basename(entry).slice(prefix.length);
    if (!basename(entry).startsWith(prefix) || entriesOf(join(entry, "pack")).length > MAX_FILES) continue;
    if ((await git.isAncestor(other, commit)) && (nearest === null || (await git.isAncestor(nearest, other))))
      nearest = other;
  }
  return nearest;
}

/** False, with nothing linked, when `source` is not there or is removed meanwhile. */
function linkPacks(source: string, target: string): boolean {
  const [from, to] = [join(source, "pack"), join(target, "pack")];
  mkdirSync(to, { recursive: true });
  try {
    for (const name of readdirSync(from)) linkSync(join(from, name), join(to, name));
    utimesSync(source, new Date(), new Date());
    return true;
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    for (const name of readdirSync(to)) rmSync(join(to, name));
    return false;
  }
}

function newestFirst(shelf: string): string[] {
  const usedAt = (path: string): number => statsOf(path)?.mtimeMs ?? 0;
  const entries = entriesOf(shelf).flatMap(({ name }) => (name.startsWith("history-") ? [join(shelf, name)] : []));
  return entries.sort((left, right) => usedAt(right) - usedAt(left));
}

const draftIn = (shelf: string): string => join(shelf, `${process.pid}-${randomUUID()}`);

/** False when another process has taken `from`, or has made `to`. */
function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (existsSync(from) && !existsSync(to)) throw error;
    return false;
  }
}
