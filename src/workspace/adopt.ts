// What OMS writes in a Git directory when it starts there: an identity, and a line that hides `.oms/`.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../platform/errors.ts";
import { isInside, readIfPresent, writeAtomic } from "../platform/files.ts";
import { entriesOf } from "../platform/folders.ts";
import { ID_FILE, identify, placeFile } from "./identity.ts";
import { commonDirOf, findRepository, gitDirOf, type Repository, tokenAt } from "./repository.ts";
import { Worktree } from "./worktree.ts";

export function hasMoved({ root }: Repository): boolean {
  return identify(root, tokenAt).cameFrom?.by === "move";
}

/** Safe to repeat, and to cut short. */
export function adopt({ root, gitDir, commonDir }: Repository): Repository {
  try {
    writeFileSync(join(gitDir, ID_FILE), randomUUID(), { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  const exclude = join(commonDir, "info", "exclude");
  const lines = (readIfPresent(exclude) ?? "").split(/\r?\n/);
  if (!lines.includes("/.oms/")) {
    mkdirSync(join(commonDir, "info"), { recursive: true });
    appendFileSync(exclude, `${lines.at(-1) === "" ? "" : "\n"}/.oms/\n`);
  }
  const repository = findRepository(root);
  mkdirSync(repository.home, { recursive: true, mode: 0o700 });
  recordPlace(repository);
  return repository;
}

function recordPlace(repository: Repository): void {
  const { root, gitDir, commonDir, home, id } = repository;
  const { cameFrom } = identify(root, tokenAt);
  const record = (token: string): void => writeAtomic(placeFile(token), `${id}\n${root}`);
  const worktrees = entriesOf(join(commonDir, "worktrees")).flatMap(({ name }) => /^oms-(.+)/.exec(name)?.[1] ?? []);
  if (cameFrom?.by !== "copy") {
    const stale = cameFrom ? worktrees.map((name) => new Worktree(repository, name)) : [];
    for (const worktree of stale) if (existsSync(worktree.path)) worktree.pointAt();
    record(tokenAt(root) ?? "");
    return;
  }
  // A copy of a linked worktree still has the original's Git directory, in which nothing is the copy's to change.
  const original = gitDirOf(cameFrom.root);
  if (original && commonDirOf(original) === commonDir) return;
  // These entries name the original's worktrees, which `git worktree repair` here would take from it.
  for (const entry of worktrees.map((name) => join(commonDir, "worktrees", `oms-${name}`))) {
    const path = readIfPresent(join(entry, "gitdir")) ?? "";
    if (path.includes("/repos/") && !isInside(path, home)) rmSync(entry, { recursive: true });
  }
  const token = randomUUID();
  record(token);
  writeAtomic(join(gitDir, ID_FILE), token, 0o644);
}
