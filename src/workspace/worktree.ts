import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { execa } from "execa";
import { isInside, readIfPresent, writeAtomic } from "../platform/files.ts";
import { submodulesOf } from "./checkout.ts";
import { FilteredGit } from "./filters.ts";
import { Git } from "./git.ts";
import type { Repository } from "./repository.ts";
import { snapshotTree } from "./snapshot.ts";
import { Spares } from "./spares.ts";
import { Tree } from "./tree.ts";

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
    this.spares = new Spares(join(repository.home, "verify", "spares"));
  }

  get filled(): boolean {
    return existsSync(this.filledFile) && existsSync(this.path);
  }

  /** Makes it, empty, which is quick at any size. One that is filled stays as it is; a half-made one is made again. */
  async link(head: string): Promise<void> {
    if (this.filled) return;
    this.remove();
    await new Git(this.repository.commonDir).text([
      "worktree",
      "add",
      "--quiet",
      "--detach",
      "--no-checkout",
      this.path,
      head,
    ]);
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

  /** The tree of its files. */
  snapshot(start: string): Promise<string> {
    return snapshotTree(this.git, this.path, {
      from: start,
      leaveOut: this.provided ?? [],
      knownIndex: join(this.git.gitDir, "index"),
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
