// The project's files as Git trees, in a Git directory of the plugin's own: the user's is only ever read.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { isInside, readIfPresent, writeAtomic } from "../../platform/files.ts";
import { commitTree } from "../../workspace/commit.ts";
import { askGit, Git } from "../../workspace/git.ts";
import { editedSubmodules } from "../../workspace/operator.ts";
import { snapshotTree } from "../../workspace/snapshot.ts";
import { SUBMODULE_MODE } from "../../workspace/tree.ts";
import { projectFolder } from "./folder.ts";

/** One date for all, so that the same files give the same commit. */
const SNAPSHOT_DATE_MS = Date.UTC(2000, 0);

export interface Layout {
  git: Git;
  /** The folder that a tree describes: the repository's top, or the project where there is none. */
  top: string;
  /** From `top` to the project, with forward slashes. */
  inner: string;
  repository: { git: Git; common: string; format: string } | null;
}

export class Files {
  private found: Promise<Layout> | undefined;

  constructor(private readonly root: string) {}

  layout(): Promise<Layout> {
    this.found ??= findLayout(realpathSync(this.root));
    return this.found;
  }

  async head(): Promise<string | null> {
    return (
      (await (await this.layout()).repository?.git.optional(["rev-parse", "--verify", "-q", "HEAD^{commit}"])) ?? null
    );
  }

  async tree(): Promise<string> {
    const { git, top, repository } = await this.layout();
    const options = { from: await this.committedTree(), leaveOut: await this.leftOut() };
    // The user's index spares hashing every file, unless it was told to overlook some or is split in two.
    const marks = await repository?.git.optional(["ls-files", "-v"], { workTree: top });
    if (!repository || /^[^H\n]/m.test(marks ?? "?")) return snapshotTree(git, top, options);
    const knownIndex = join(repository.git.gitDir, "index");
    return snapshotTree(git, top, { ...options, knownIndex }).catch(() => snapshotTree(git, top, options));
  }

  /** The last commit's tree without the hosts' folders, so that committing a note changes no approval. */
  async committedTree(): Promise<string | null> {
    const { git, top, repository } = await this.layout();
    const tree = await repository?.git.optional(["rev-parse", "--verify", "-q", "HEAD^{tree}"]);
    if (!tree) return null;
    const input = await git.bytes([
      "--literal-pathspecs",
      "ls-tree",
      "-r",
      "-z",
      "--name-only",
      tree,
      "--",
      ...(await this.leftOut()),
    ]);
    if (input.length === 0) return tree;
    const place = { workTree: top, indexFile: join(git.gitDir, `index-${randomUUID()}`) };
    try {
      await git.text(["read-tree", tree], place);
      await git.text(["update-index", "--force-remove", "-z", "--stdin"], { ...place, input });
      return await git.text(["write-tree"], place);
    } finally {
      rmSync(place.indexFile, { force: true });
    }
  }

  /** `tree`, with each of `paths` as `from` has it, or without it where `from` has none. */
  async withFilesOf(tree: string, from: string, paths: readonly string[]): Promise<string> {
    const { git, top } = await this.layout();
    const wanted = new Set(paths);
    const fields = await git.list(["diff-tree", "-r", "-z", "--raw", tree, from]);
    const entries = fields.flatMap((path, at) => {
      const [, mode, , id] = fields[at - 1]?.split(" ") ?? [];
      return at % 2 === 1 && wanted.has(path) ? [`${mode} ${id}\t${path}\0`] : [];
    });
    if (entries.length === 0) return tree;
    const place = { workTree: top, indexFile: join(git.gitDir, `index-${randomUUID()}`) };
    try {
      await git.text(["read-tree", tree], place);
      await git.text(["update-index", "-z", "--index-info"], { ...place, input: entries.join("") });
      return await git.text(["write-tree", "--missing-ok"], place);
    } finally {
      rmSync(place.indexFile, { force: true });
    }
  }

  /** A tree holds a submodule as it was last committed, whatever its folder holds. */
  async changedSubmodules(): Promise<string[]> {
    const { top, repository } = await this.layout();
    if (!repository || !existsSync(join(top, ".gitmodules")) || !(await this.head())) return [];
    const args = ["diff-index", "--raw", "-z", "HEAD"];
    const fields = await repository.git.list(args, { workTree: top });
    const moved = fields.filter((_, at) => at % 2 === 1 && fields[at - 1]?.split(" ")[1] === SUBMODULE_MODE);
    return [...new Set([...moved, ...(await editedSubmodules(repository.git, top, ["--untracked-files=no"]))])];
  }

  async nestedRepositories(): Promise<string[]> {
    const { git, top, repository } = await this.layout();
    const nested = await (repository?.git ?? git).nestedRepositories(top);
    const leftOut = await this.leftOut();
    return nested.filter((path) => !leftOut.some((folder) => path.startsWith(folder)));
  }

  private async leftOut(): Promise<string[]> {
    const { inner } = await this.layout();
    return defaults.notPartOfTheTree.flatMap((path) => (inner ? [path, `${inner}/${path}`] : [path]));
  }

  async commit(tree: string, parent: string | null): Promise<string> {
    return commitTree((await this.layout()).git, {
      tree,
      parents: parent ? [parent] : [],
      message: "Snapshot",
      atMs: SNAPSHOT_DATE_MS,
    });
  }

  async has(object: string): Promise<boolean> {
    return (await (await this.layout()).git.attempt(["cat-file", "-e", object])).ok;
  }

  async changed(from: string, to: string, only?: "added"): Promise<string[]> {
    const filter = only ? ["--diff-filter=A"] : [];
    return (await this.layout()).git.list(["diff-tree", "-r", "-z", "--name-only", ...filter, from, to]);
  }

  async diff(from: string, to: string, form: "--patch" | "--stat", paths: readonly string[] = []): Promise<string> {
    const options = ["--literal-pathspecs", "-c", "core.quotePath=false"];
    return (await this.layout()).git.text([...options, "diff-tree", "-r", "-M", form, from, to, "--", ...paths]);
  }
}

async function findLayout(root: string): Promise<Layout> {
  const answer = await askGit(root, [
    "rev-parse",
    "--show-toplevel",
    "--absolute-git-dir",
    "--git-common-dir",
    "--show-object-format",
  ]);
  if (answer.exitCode === undefined)
    throw new OmsError("Git could not be started.", "Install Git, which OMS needs in any folder.");
  const [topLevel = "", gitDir = "", common = "", format = ""] = answer.stdout.split("\n");
  // A folder that merely lies under a repository, such as one of dotfiles, is a project of its own.
  const tracked = ["--literal-pathspecs", "ls-files", "--", root];
  const belongs =
    answer.exitCode === 0 &&
    (resolve(topLevel) === root || Boolean(await new Git(gitDir).optional(tracked, { workTree: topLevel })));
  const repository = belongs ? { git: new Git(gitDir), common: resolve(root, common), format } : null;
  const top = belongs ? resolve(topLevel) : root;
  if (existsSync(homedir()) && isInside(realpathSync(homedir()), top)) {
    throw new OmsError(
      `${top} holds your whole home folder, which is too much to snapshot.`,
      "Start the host in a project's folder.",
    );
  }
  const git = await ownGit(projectFolder(root), repository?.format ?? "sha1");
  const excluded = repository
    ? (readIfPresent(join(repository.common, "info", "exclude")) ?? "")
    : defaults.ignoredWithoutGit.join("\n");
  keep(join(git.gitDir, "info", "exclude"), `${[...defaults.toolCaches, excluded].join("\n")}\n`);
  if (repository) keep(join(git.gitDir, "objects", "info", "alternates"), `${join(repository.common, "objects")}\n`);
  return { git, top, inner: relative(top, root).replaceAll(sep, "/"), repository };
}

/** Made aside and then renamed, so that no process finds half of one. */
async function ownGit(folder: string, format: string): Promise<Git> {
  const gitDir = join(folder, `snapshots-${format}.git`);
  if (existsSync(gitDir)) return new Git(gitDir);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(folder, "draft-"));
  try {
    await new Git(draft).text(["init", "--bare", "--template=", `--object-format=${format}`]);
    renameSync(draft, gitDir);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(gitDir)) throw error;
  }
  return new Git(gitDir);
}

function keep(path: string, content: string): void {
  if (readIfPresent(path) !== content) writeAtomic(path, content);
}
