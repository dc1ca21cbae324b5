// The repository's own Git directory holds every ref and maybe a token, so a model's tools get one of their own.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readIfPresent } from "../base/files.ts";
import { packagePath } from "../base/package.ts";
import { findProgram } from "../base/programs.ts";
import { shellWord } from "../base/text.ts";
import type { Repository } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

export interface GitView {
  /** Goes first on PATH: it holds a `git` that uses the view. */
  bin: string;
  readPaths: string[];
}

/** Builds in `folder` a Git directory with the worktree's HEAD and index, no ref, no remote, and borrowed objects. */
export function makeGitView(
  repository: Repository,
  worktree: Worktree,
  folder: string,
  ignore: readonly string[],
): GitView {
  const gitDir = join(folder, "git");
  const bin = join(folder, "bin");
  rmSync(folder, { recursive: true, force: true });
  for (const path of [join(gitDir, "objects", "info"), join(gitDir, "refs"), join(gitDir, "info"), bin]) {
    mkdirSync(path, { recursive: true });
  }
  const head = readFileSync(join(worktree.git.gitDir, "HEAD"), "utf8");
  const format = head.trim().length === 64 ? "1\n[extensions]\n\tobjectformat = sha256" : "0";
  const objects = objectFolders(join(repository.commonDir, "objects"));
  writeFileSync(join(gitDir, "HEAD"), head);
  writeFileSync(join(gitDir, "config"), `[core]\n\tpager = cat\n\trepositoryformatversion = ${format}\n`);
  writeFileSync(join(gitDir, "objects", "info", "alternates"), `${objects[0]}\n`);
  writeFileSync(join(gitDir, "info", "exclude"), ignore.map((path) => `/${path}\n`).join(""));
  copyFileSync(join(worktree.git.gitDir, "index"), join(gitDir, "index"));
  const shallow = join(repository.commonDir, "shallow");
  if (existsSync(shallow)) copyFileSync(shallow, join(gitDir, "shallow"));

  const values = { real_git: findProgram("git") ?? "/usr/bin/git", worktree: worktree.path, view: gitDir };
  const header = Object.entries(values).map(([name, value]) => `${name}=${shellWord(value)}\n`);
  const script = readFileSync(packagePath("config", "git-view.sh"), "utf8");
  writeFileSync(join(bin, "git"), `#!/bin/sh\n${header.join("")}${script}`, { mode: 0o755 });
  return { bin, readPaths: [folder, ...objects] };
}

/** Git follows alternates five deep. */
function objectFolders(folder: string, depth = 0): string[] {
  const lines = depth < 5 ? (readIfPresent(join(folder, "info", "alternates")) ?? "").split("\n") : [];
  const borrowed = lines.filter((line) => line && !line.startsWith("#"));
  return [folder, ...borrowed.flatMap((line) => objectFolders(resolve(folder, line), depth + 1))];
}
