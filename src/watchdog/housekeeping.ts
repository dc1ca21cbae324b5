// Removes the folders that ended jobs have left. A worker's files are never touched here.
import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { keptWorkerFolders } from "../campaign/goal/history.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { isLeftOver } from "../platform/folders.ts";
import { controlFolder, gitViewFolder, scratchFolder, THROWAWAY_PREFIX, verifierFolder } from "../runtime/paths.ts";
import type { Services } from "../runtime/services.ts";
import { diskUseFile, type Repository } from "../workspace/repository.ts";
import { trashFolder, Worktree } from "../workspace/worktree.ts";

const MEASURE_EVERY_MS = 30_000;
let measuredAt = Number.NEGATIVE_INFINITY;

/** The names in the parent of `prefix` that start with its last part, less that part. */
function namesAfter(prefix: string): string[] {
  const [folder, start] = prefix.endsWith("/") ? [prefix, ""] : [dirname(prefix), basename(prefix)];
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(start)).map((name) => name.slice(start.length));
}

export async function keepHouse({ repository, facts }: Pick<Services, "repository" | "facts">): Promise<void> {
  const { home, runtime } = repository;
  const prefixes = [
    `${controlFolder(repository, "")}/`,
    `${gitViewFolder(repository, "")}/`,
    scratchFolder(repository, ""),
  ];
  // Folders are listed before the state is read, so that a job which has just been made is never mistaken for an ended one.
  const folders = prefixes.flatMap((prefix) => namesAfter(prefix).map((job) => ({ job, path: prefix + job })));
  const worktrees = namesAfter(join(home, "worktrees", `oms-${THROWAWAY_PREFIX}`));
  const state = facts.state();
  const jobs = state.campaign?.jobs ?? [];
  const open = new Set(jobs.map(({ id }) => id));
  const conversations = [...keptWorkerFolders(state), ...jobs.flatMap(({ folder }) => folder ?? [])];
  const kept = new Set(conversations.map((name) => controlFolder(repository, name)));
  for (const job of worktrees) if (!open.has(job)) new Worktree(repository, THROWAWAY_PREFIX + job).remove();
  const over = folders.filter(({ job, path }) => !open.has(job) && !kept.has(path));
  restoreGitPointers(repository, new Set(over.map(({ job }) => job)));
  const runs = join(verifierFolder(repository), "runs");
  const doomed = [
    ...over.map(({ path }) => path),
    ...namesAfter(`${trashFolder(repository)}/`).map((name) => join(trashFolder(repository), name)),
    // Checks that were cut short leave their copies of the repository.
    ...namesAfter(`${runs}/`).flatMap((name) => (isLeftOver(name) ? [join(runs, name)] : [])),
  ];
  if (doomed.length > 0) await removeAll(doomed);

  if (performance.now() - measuredAt < MEASURE_EVERY_MS) return;
  measuredAt = performance.now();
  const { stdout } = await execa("nice", ["du", "-sck", "--", home, runtime], { reject: false });
  const kilobytes = Number.parseInt(stdout.split("\n").at(-1) ?? "", 10);
  if (kilobytes >= 0) writeAtomic(diskUseFile(repository), String(kilobytes * 1024));
}

/** A worktree that outlasts its job must point at the repository again, since the job's Git directory is removed. */
function restoreGitPointers(repository: Repository, jobs: ReadonlySet<string>): void {
  const pointers = new Set([...jobs].map((job) => `gitdir: ${gitViewFolder(repository, job)}\n`));
  for (const name of jobs.size > 0 ? namesAfter(join(repository.home, "worktrees", "oms-")) : []) {
    const worktree = new Worktree(repository, name);
    const pointer = join(worktree.path, ".git");
    if (lstatSync(pointer, { throwIfNoEntry: false })?.isFile() && pointers.has(readIfPresent(pointer) ?? ""))
      worktree.pointAt();
  }
}

/** In another process, since a tree of dependencies takes seconds. Go's module cache is read-only, hence the chmod. */
async function removeAll(paths: string[]): Promise<void> {
  if (!(await execa("rm", ["-rf", "--", ...paths], { reject: false })).failed) return;
  await execa("chmod", ["-R", "u+rwX", "--", ...paths], { reject: false });
  for (const path of paths) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
