// The repository's Git directory holds every ref and maybe a token, and Claude's sandbox opens it to any worktree that
// points at it, whatever the settings deny. So while a model works, its worktree points at a Git directory of its own.
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import type { Repository } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

/** Builds one with the worktree's HEAD, index and tags, and no branch or remote. Returns it and the objects that it borrows. */
export async function makeGitView(
  repository: Repository,
  worktree: Worktree,
  gitDir: string,
  ignore: readonly string[],
): Promise<string[]> {
  rmSync(gitDir, { recursive: true, force: true });
  for (const path of ["objects/info", "refs", "info"]) mkdirSync(join(gitDir, path), { recursive: true });
  const head = await worktree.git.text(["rev-parse", "HEAD"]);
  const format = head.length === 64 ? "1\n[extensions]\n\tobjectformat = sha256" : "0";
  const objects = objectFolders(realpathSync(join(repository.commonDir, "objects")));
  writeFileSync(join(gitDir, "HEAD"), `${head}\n`);
  writeFileSync(join(gitDir, "config"), `[core]\n\tpager = cat\n\trepositoryformatversion = ${format}\n`);
  writeFileSync(join(gitDir, "objects", "info", "alternates"), `${objects[0]}\n`);
  writeFileSync(join(gitDir, "info", "exclude"), ignore.map((path) => `/${path}\n`).join(""));
  copyFileSync(join(worktree.git.gitDir, "index"), join(gitDir, "index"));
  // Git compares the content of a file that is as new as the index, and with no filter here it would differ.
  const later = new Date(Date.now() + 1000);
  utimesSync(join(gitDir, "index"), later, later);
  const tags = ["for-each-ref", "--merged", head, "--format=%(objectname) %(refname)", "refs/tags"];
  writeFileSync(join(gitDir, "packed-refs"), await worktree.git.bytes(tags));
  const shallow = join(repository.commonDir, "shallow");
  if (existsSync(shallow)) copyFileSync(shallow, join(gitDir, "shallow"));
  worktree.pointAt(gitDir);
  return [gitDir, ...objects];
}

/**
 * `git restore` needs to lock the index, which Git does beside a link's target. So the index moves to a folder that the
 * model may write, and the settings, which a CLI's own Git reads outside the sandbox, stay read-only.
 */
export function lendIndex(gitDir: string, writable: string): void {
  const [own, lent] = [join(gitDir, "index"), join(writable, ".git-index", "index")];
  rmSync(dirname(lent), { recursive: true, force: true });
  cpSync(own, lent, { preserveTimestamps: true });
  rmSync(own);
  symlinkSync(lent, own);
}

/** Git follows alternates five deep. */
function objectFolders(folder: string, depth = 0): string[] {
  const lines = depth < 5 ? (readIfPresent(join(folder, "info", "alternates")) ?? "").split("\n") : [];
  const borrowed = lines.filter((line) => line && !line.startsWith("#"));
  return [folder, ...borrowed.flatMap((line) => objectFolders(resolve(folder, line), depth + 1))];
}
