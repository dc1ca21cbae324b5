// Writing a large tree takes long, so the files of a finished checkout are kept, and Git turns them into the next one's.
// An overlay mount would not do: it cannot rename a folder of its lower layer, and a model's CLI would not see it.
// Their last user may have done anything to the files. So all that is untracked is removed, and Git rewrites each file
// whose inode or change time, which no command can set, differs from an index that was copied before anyone had them.
import { randomUUID } from "node:crypto";
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../platform/digest.ts";
import { ancestors, readIfPresent } from "../platform/files.ts";
import { entriesOf, isLeftOver, removeFolder, statsOf } from "../platform/folders.ts";
import { ownAttributes } from "./filters.ts";
import type { Git } from "./git.ts";
import type { Tree } from "./tree.ts";

/** A smaller tree is written anew in less time than it takes to tidy an old one. */
const MIN_FILES = 1000;
const MAX_SPARES = 4;

const READ_TREE = [
  ...["core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false"].flatMap((setting) => ["-c", setting]),
  ...["-c", "checkout.workers=0", "-c", `checkout.thresholdForParallelism=${MIN_FILES}`],
  ...["read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules"],
];

export const isLarge = (tree: Tree): boolean => tree.files.size >= MIN_FILES;

export interface Target {
  /** Its index comes to describe the files. */
  git: Git;
  /** Empty, but for `.git`. */
  workTree: string;
  env?: Record<string, string>;
}

export function writeFiles({ git, workTree, env }: Target, treeId: string): Promise<unknown> {
  return git.bytes([...READ_TREE, treeId], { workTree, env });
}

/** The spare checkouts of one repository. Several processes may share them: each changes hands by one rename. */
export class Spares {
  constructor(private readonly folder: string) {}

  /** As `writeFiles`. It leaves in `receipt`, a folder that no command can reach, what `giveBack` needs. */
  async fill(target: Target, tree: Tree, treeId: string, receipt: string, mustBeNew = false): Promise<void> {
    if (!isLarge(tree)) return void (await writeFiles(target, treeId));
    const { git, workTree, env } = target;
    const kind = await kindOf(target, tree);
    if (!mustBeNew) await this.take(kind, target);
    await writeFiles(target, treeId);
    mkdirSync(receipt, { recursive: true });
    // By the index's own time, Git knows which files may have changed within the second in which they were written.
    cpSync(join(git.gitDir, "index"), join(receipt, "index"), { preserveTimestamps: true });
    // A filter may give something else next time, as Git LFS does after a pull.
    writeFileSync(join(receipt, "paths"), await git.bytes(["ls-files", "-z", ":(attr:!filter)"], { workTree, env }));
    writeFileSync(join(receipt, "kind"), kind);
  }

  /** Takes the tracked files out of a checkout in which nothing runs any more. The caller removes the rest. */
  async giveBack(workTree: string, receipt: string): Promise<void> {
    const kind = readIfPresent(join(receipt, "kind"));
    if (!kind) return;
    const draft = this.newName();
    try {
      mkdirSync(join(draft, "files"), { recursive: true });
      cpSync(join(receipt, "index"), join(draft, "index"), { preserveTimestamps: true });
      const paths = readFileSync(join(receipt, "paths"), "latin1").split("\0");
      const filledMs = lstatSync(join(receipt, "kind")).mtimeMs;
      for (const name of setStraysAside(workTree, paths, lstatSync(draft).mode, filledMs))
        renameSync(bytesOf(workTree, name), bytesOf(join(draft, "files"), name));
      renameSync(draft, join(this.folder, `spare-${kind}-${randomUUID()}`));
    } catch {
      // What a command left may be beyond tidying. The next checkout is then a new one.
      await removeFolder(draft);
    }
    await this.prune();
  }

  private async take(kind: string, { git, workTree }: Target): Promise<void> {
    if (entriesOf(workTree).some(({ name }) => name !== ".git")) return;
    for (const spare of this.newestFirst().filter((path) => basename(path).startsWith(`spare-${kind}-`))) {
      const own = this.claim(spare);
      if (!own) continue;
      // Folders on different file systems cannot trade files.
      if (existsSync(join(own, "index")) && statsOf(join(own, "files"))?.dev === lstatSync(workTree).dev) {
        cpSync(join(own, "index"), join(git.gitDir, "index"), { preserveTimestamps: true });
        for (const name of readdirSync(join(own, "files"), "latin1"))
          renameSync(bytesOf(join(own, "files"), name), bytesOf(workTree, name));
      }
      return removeFolder(own);
    }
  }

  private async prune(): Promise<void> {
    const surplus = this.newestFirst().slice(MAX_SPARES);
    const abandoned = entriesOf(this.folder).filter(({ name }) => /^\d/.test(name) && isLeftOver(name));
    for (const path of [...surplus, ...abandoned.map(({ name }) => join(this.folder, name))]) {
      const own = this.claim(path);
      if (own) await removeFolder(own);
    }
  }

  private newestFirst(): string[] {
    const spares = entriesOf(this.folder).filter(({ name }) => name.startsWith("spare-"));
    const age = (path: string): number => statsOf(path)?.mtimeMs ?? 0;
    return spares.map(({ name }) => join(this.folder, name)).sort((left, right) => age(right) - age(left));
  }

  /** Null when another process was first. */
  private claim(path: string): string | null {
    const own = this.newName();
    try {
      renameSync(path, own);
      return own;
    } catch {
      return null;
    }
  }

  private newName(): string {
    return join(this.folder, `${process.pid}-${randomUUID()}`);
  }
}

/** A digest of all that decides which bytes Git writes for a blob. */
async function kindOf({ git, env }: Target, tree: Tree): Promise<string> {
  const pattern = "^core\\.(autocrlf|eol|symlinks|attributesfile)$";
  const settings = ((await git.optional(["config", "--get-regexp", pattern], { env })) ?? "").split("\n");
  const unusual = settings.filter((line) => !/^(core\.autocrlf (false|input)|core\.symlinks true|)$/.test(line));
  const attributes = [...tree.files].filter(([path]) => path.endsWith(".gitattributes"));
  const rules = attributes.map(([path, { id }]) => `${path} ${id}`).sort();
  return sha256(JSON.stringify([unusual, rules, readIfPresent(ownAttributes(tree))])).slice(0, 16);
}

/** Names are bytes, not always UTF-8, so they are carried as Latin-1. */
function bytesOf(root: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
}

/**
 * Moves all that is not among `paths`, or has changed since `filledMs`, to the top of the checkout, and returns the other
 * names there. Git compares change times in whole seconds, so it would miss a new mode given in the first of them.
 */
function setStraysAside(workTree: string, paths: readonly string[], folderMode: number, filledMs: number): string[] {
  const files = new Set(paths);
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
  const folders = new Set([...parents].flatMap((parent) => ancestors(`${parent}file`)));
  const keptIn = (folder: string): string[] =>
    readdirSync(bytesOf(workTree, folder), { withFileTypes: true, encoding: "latin1" }).flatMap((entry) => {
      const path = folder + entry.name;
      if (!entry.isDirectory() && files.has(path) && lstatSync(bytesOf(workTree, path)).ctimeMs < filledMs)
        return [path];
      if (entry.isDirectory() && folders.has(path) && lstatSync(bytesOf(workTree, path)).mode === folderMode) {
        keptIn(`${path}/`);
        return [path];
      }
      if (folder) renameSync(bytesOf(workTree, path), join(workTree, randomUUID()));
      return [];
    });
  return keptIn("");
}
