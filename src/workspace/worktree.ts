import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { execa } from "execa";
import { isInside, readIfPresent, writeAtomic } from "../platform/files.ts";
import { submodulesOf } from "./checkout.ts";
import { FilteredGit } from "./filters.ts";
import { Git } from "./git.ts";
import { type Repository, verifierFolder } from "./repository.ts";
import { snapshotTree } from "./snapshot.ts";
import { Spares } from "./spares.ts";
import { Tree } from "./tree.ts";

/** A command line has a limit. Leaving a folder out of a search only saves time. */
const MAX_SKIPPED = 100;

/** A linked worktree that OMS made. Git is always told both paths, since a worker can rewrite the `.git` pointer. */
export class Worktree {
  readonly path: string;
  readonly git: Git;
  private readonly leaveOutFile: string;
  private readonly filledFile: string;
  private readonly receipt: string;
  private readonly spares: Spares;

  constructor(
    private readonly repository: Repository,
    name: string,
  ) {
    this.path = join(repository.home, "worktrees", `oms-${name}`);
    this.git = new FilteredGit(repository.root, join(repository.commonDir, "worktrees", `oms-${name}`));
    this.leaveOutFile = join(this.git.gitDir, "oms-leave-out");
    this.filledFile = join(this.git.gitDir, "oms-filled");
    this.receipt = join(this.git.gitDir, "oms-receipt");
    // These are the verifier's too.
    this.spares = new Spares(join(verifierFolder(repository), "spares"));
  }

  get filled(): boolean {
    return existsSync(this.filledFile) && existsSync(this.path);
  }

  /** Makes it, empty, which is quick at any size. One that is filled stays as it is; a half-made one is made again. */
  async link(head: string): Promise<void> {
    if (this.filled) return;
    this.remove();
    // Git sees the repository through a shadow, which links only to folders that exist, and is gone after the call.
    mkdirSync(dirname(this.git.gitDir), { recursive: true });
    await new Git(this.repository.commonDir).text([
      "worktree",
      "add",
      "--quiet",
      "--detach",
      "--no-checkout",
      this.path,
      head,
    ]);
    this.pointAt();
  }

  /** The files become those of `start`, and whatever differs from HEAD shows as uncommitted. */
  async fill(start: string): Promise<void> {
    if (this.filled) return;
    const place = { workTree: this.path };
    await this.spares.fill({ git: this.git, ...place }, await Tree.read(this.git, start), start, this.receipt);
    await this.git.text(["read-tree", "--reset", "--no-sparse-checkout", "HEAD"], place);
    writeAtomic(this.filledFile, start);
  }

  /** A path as Git names it. Models often give one from the root of the file system. */
  nameOf(path: string): string {
    return relative(this.path, resolve(this.path, path)) || path;
  }

  /** What OMS put there for the worker's use. Null until it has. */
  get provided(): string[] | null {
    return JSON.parse(readIfPresent(this.leaveOutFile) ?? "null");
  }

  set provided(paths: string[]) {
    writeAtomic(this.leaveOutFile, JSON.stringify([...new Set([...(this.provided ?? []), ...paths])]));
  }

  /** The target of each link for which a folder stands in just now, by the link's name. */
  get replacedLinks(): Record<string, string> {
    return JSON.parse(readIfPresent(join(this.git.gitDir, "oms-links")) ?? "{}");
  }

  set replacedLinks(links: Record<string, string>) {
    writeAtomic(join(this.git.gitDir, "oms-links"), JSON.stringify(links));
  }

  /** The tree of its files. A new one of more than `maxFileMb` has a stand-in. */
  async snapshot(start: string, maxFileMb: number): Promise<string> {
    await this.makeReadable();
    return snapshotTree(this.git, this.path, {
      maxFileBytes: maxFileMb * 1024 * 1024,
      from: start,
      leaveOut: [...(this.provided ?? []), ...Object.keys(this.replacedLinks)],
      knownIndex: join(this.git.gitDir, "index"),
    });
  }

  /** Git fails on a file that it may not read, and passes over such a folder. It records neither's permissions. */
  private async makeReadable(): Promise<void> {
    const skipped = (this.provided ?? []).flatMap((path) => [
      "-path",
      `./${path.replace(/[\\*?[]/g, "\\$&")}`,
      "-prune",
      "-o",
    ]);
    const folders = ["-type", "d", "!", "-perm", "-500", "-exec", "chmod", "u+rx", "{}", ";"];
    const files = ["-type", "f", "!", "-perm", "-400", "-exec", "chmod", "u+r", "{}", "+"];
    await execa("chmod", ["u+rwx", this.path], { reject: false });
    await execa("find", [".", ...skipped.slice(0, 4 * MAX_SKIPPED), ...folders, "-o", ...files], {
      cwd: this.path,
      reject: false,
    });
  }

  /** Whether it may hold work that no snapshot can: a repository of the worker's own, or an edit in a submodule. */
  async holdsNestedWork(): Promise<boolean> {
    const isProvided = (path: string): boolean => (this.provided ?? []).some((folder) => isInside(path, folder));
    if (!(await this.git.nestedRepositories(this.path)).every(isProvided)) return true;
    const submodules = submodulesOf(await Tree.read(this.git, "HEAD")).map((path) => join(this.path, path));
    if (submodules.length === 0) return false;
    const edited = ["-name", ".git", "-prune", "-o", "-type", "f", "-newer", this.leaveOutFile, "-print", "-quit"];
    return (await execa("find", [...submodules, ...edited], { reject: false })).stdout !== "";
  }

  /** Rewrites the `.git` pointer: by default back to the repository, so that the operator can use what is left here. */
  pointAt(gitDir = this.git.gitDir): void {
    const pointer = join(this.path, ".git");
    rmSync(pointer, { recursive: true, force: true });
    writeFileSync(pointer, `gitdir: ${gitDir}\n`, { flag: "wx" });
  }

  /** Removes it, and lets a later checkout have its files. Call it only when nothing can write there any more. */
  async recycle(): Promise<void> {
    rmSync(this.filledFile, { force: true });
    await this.spares.giveBack(this.path, this.receipt);
    this.remove();
  }

  remove(): void {
    discard(this.repository, this.path);
    rmSync(this.git.gitDir, { recursive: true, force: true });
  }
}

export function trashFolder({ home }: Repository): string {
  return join(home, "trash");
}

/** Takes a folder of any size away at once. The watchdog empties the trash. */
export function discard(repository: Repository, folder: string): void {
  if (!existsSync(folder)) return;
  mkdirSync(trashFolder(repository), { recursive: true });
  renameSync(folder, join(trashFolder(repository), randomUUID()));
}
