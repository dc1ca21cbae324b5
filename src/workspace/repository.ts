// Where everything of one repository lives. `oms status` loads this, so it starts no process and imports little.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { OmsError } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { homeOf, ID_FILE, identify } from "./identity.ts";

export interface Repository {
  /** The operator's checkout, which may itself be a linked worktree. */
  root: string;
  gitDir: string;
  commonDir: string;
  /** Journal, evidence and logs. */
  runtime: string;
  /** Worktrees, control files and the journal's copy: outside the checkout, and its test runner's reach. */
  home: string;
  /** Stays the same in a move. It differs for a copy of the repository, and for a new clone at the same path. */
  id: string;
}

/** The checkouts that this process has looked up. No Git that it starts, in any repository, may run a file of theirs. */
export const knownCheckouts = new Set<string>();

export function findRepository(cwd: string): Repository {
  for (let root = realpathSync(cwd); ; root = dirname(root)) {
    const gitDir = gitDirOf(root);
    if (isBare(gitDir ?? root)) {
      throw new OmsError(
        `${root} is a bare repository, which has no files to work on.`,
        "Run OMS in one of its worktrees. `git worktree list` names them, and `git worktree add FOLDER BRANCH` makes one.",
      );
    }
    if (gitDir) return describe(root, gitDir);
    if (root === dirname(root)) {
      throw new OmsError(
        `${cwd} is not in a Git repository.`,
        "Go to the repository that OMS should work on, and run it there.",
      );
    }
  }
}

/** A linked worktree's Git directory has no objects of its own. */
function isBare(gitDir: string): boolean {
  if (!["HEAD", "objects", "refs"].every((name) => existsSync(join(gitDir, name)))) return false;
  const settings = ["config", "config.worktree"].map((name) => readIfPresent(join(gitDir, name)) ?? "");
  return /^\s*bare\s*=\s*(true|yes|on|1)\b/im.test(settings.join("\n"));
}

export function gitDirOf(folder: string): string | null {
  const dotGit = join(folder, ".git");
  const isFile = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
  const gitDir = isFile ? resolve(folder, (readIfPresent(dotGit) ?? "").replace(/^gitdir: |\r?\n$/g, "")) : dotGit;
  return readIfPresent(join(gitDir, "HEAD")) === null ? null : realpathSync(gitDir);
}

export function commonDirOf(gitDir: string): string {
  return resolve(gitDir, readIfPresent(join(gitDir, "commondir"))?.trim() ?? ".");
}

export function tokenAt(root: string): string | null {
  const gitDir = gitDirOf(root);
  return gitDir && readIfPresent(join(gitDir, ID_FILE));
}

/** A session's processes keep the paths that they began with, and must write nothing at those once they are wrong. */
export function requireInPlace({ root, gitDir }: Repository): void {
  // A linked worktree moves without its Git directory.
  if (existsSync(gitDir) && existsSync(join(root, ".git")) && realpathSync(root) === root) return;
  throw new OmsError(`The repository is no longer at ${root}.`, "Nothing is lost. Go to where it is now.");
}

function describe(root: string, gitDir: string): Repository {
  knownCheckouts.add(root);
  const commonDir = commonDirOf(gitDir);
  const { id } = identify(root, tokenAt);
  // The providers' sandboxes show a folder under its real name alone.
  const home = realPathOf(homeOf(id));
  return { root, gitDir, commonDir, id, runtime: join(root, ".oms", "runtime-v2"), home };
}

/** The end of `path` need not exist yet. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}

/** The verifier's caches and runs. All worktrees of a repository use those of its main checkout. */
export function verifierFolder({ home, gitDir, commonDir }: Repository): string {
  if (gitDir === commonDir) return join(home, "verify");
  const main = basename(commonDir) === ".git" ? dirname(commonDir) : commonDir;
  return join(realPathOf(homeOf(identify(main, tokenAt).id)), "verify");
}

export function journalPaths({ runtime, home }: Repository): { path: string; copyPath: string } {
  return { path: join(runtime, "journal.sqlite"), copyPath: join(home, "journal.sqlite") };
}

export function evidenceFolders({ runtime, home }: Repository): [string, string] {
  return [join(runtime, "evidence"), join(home, "evidence")];
}

/** The watchdog measures the disk in use and leaves the figure here, since that takes too long for `oms status`. */
export function diskUseFile({ home }: Repository): string {
  return join(home, "disk-bytes");
}

/** False when the branch is surely gone. Refs in a reftable cannot be read without Git. */
export function mayHaveBranch({ commonDir }: Repository, branch: string): boolean {
  const ref = `refs/heads/${branch}`;
  if ([ref, "reftable"].some((path) => existsSync(join(commonDir, path)))) return true;
  return readIfPresent(join(commonDir, "packed-refs"))?.includes(` ${ref}\n`) ?? false;
}
