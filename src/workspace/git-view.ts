// The repository's Git directory holds every ref and maybe a token, and Claude's sandbox opens it to any worktree that
// points at it, whatever the settings deny. So while a model works, its worktree points at a Git directory of its own.
import { copyFileSync, cpSync, existsSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { linkHistory, packInto } from "./history-packs.ts";
import type { Repository } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Builds one with the worktree's HEAD and index, and the history and tags that HEAD reaches. It has no branch, no remote
 * and no other object. Returns the folders that Git must be able to read.
 */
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
  await linkHistory(repository, head, join(gitDir, "objects"));
  writeFileSync(join(gitDir, "HEAD"), `${head}\n`);
  writeFileSync(join(gitDir, "config"), `[core]\n\tpager = cat\n\trepositoryformatversion = ${format}\n`);
  const standIns = Object.keys(worktree.replacedLinks);
  writeFileSync(join(gitDir, "info", "exclude"), [...ignore, ...standIns].map((path) => `/${path}\n`).join(""));
  copyFileSync(join(worktree.git.gitDir, "index"), join(gitDir, "index"));
  // Otherwise the link would show as deleted. One that HEAD lacks is refused, and needs nothing.
  const place = { workTree: worktree.path, indexFile: join(gitDir, "index") };
  for (const name of standIns) await worktree.git.attempt(["update-index", "--skip-worktree", "--", name], place);
  // Git compares the content of a file that is as new as the index, and with no filter here it would differ.
  const later = new Date(Date.now() + 1000);
  utimesSync(join(gitDir, "index"), later, later);
  const listing = ["for-each-ref", "--merged", head, "--format=%(objectname) %(refname)", "refs/tags"];
  const tags = await worktree.git.bytes(listing);
  writeFileSync(join(gitDir, "packed-refs"), tags);
  // An annotated tag is an object too.
  const tagIds = tags.toString().match(/^\w+/gm);
  if (tagIds) await packInto(repository, join(gitDir, "objects"), [...tagIds, `^${head}`]);
  const shallow = join(repository.commonDir, "shallow");
  if (existsSync(shallow)) copyFileSync(shallow, join(gitDir, "shallow"));
  worktree.pointAt(gitDir);
  return [gitDir];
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
