import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_USER_CONFIG } from "../platform/git-env.ts";
import { treeOf } from "./commit.ts";
import { withFilters } from "./filters.ts";
import { Git } from "./git.ts";
import { CHECK_BRANCH, historyOf } from "./history.ts";
import { addRemote } from "./local-remote.ts";
import { commonDirOf, gitDirOf } from "./repository.ts";
import { writeFiles } from "./spares.ts";
import { SUBMODULE_MODE, Tree } from "./tree.ts";

function pack({ gitDir }: Git): string[] {
  return ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=1", join(gitDir, "objects/pack/pack")];
}

export interface Savings {
  /** An object folder from `packTree`, which the checkout borrows in place of copying those objects. */
  shared?: { folder: string; treeId: string };
  write?: typeof writeFiles;
}

/**
 * Writes a tree into `folder`, as a repository of its own with a clean status. A check finds there the tags that `base`
 * reaches, and no file of another commit. Submodules come from those of `origin`. Returns the ones that `origin` lacks.
 */
export async function checkOut(
  tree: Tree,
  folder: string,
  origin: string,
  base = tree.commit,
  { shared, write = writeFiles }: Savings = {},
): Promise<string[]> {
  const git = createGitDir(folder, tree.commit);
  const env = borrowingEnv(tree);
  await fetchMissingFiles(tree);
  const treeId = tree.edited ? await writeEdited(tree, git, env) : tree.id;
  const [{ stream, defaultBranch }, address] = await Promise.all([
    historyOf(tree.git, tree.commit, treeId, base),
    tree.git.optional(["config", "remote.origin.url"]),
  ]);
  await git.bytes(["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"], { input: stream, env });
  await write({ git: withFilters(tree, origin, git), workTree: folder, env }, treeId);
  await git.bytes(pack(git), { input: shared ? `${treeId}\n^${shared.treeId}\n` : `${treeId}\n`, env });
  // This changes the configuration, which any later call would have to read again.
  addRemote(git.gitDir, defaultBranch, address);
  if (shared) writeFileSync(join(git.gitDir, "objects/info/alternates"), `${shared.folder}\n`);
  return checkOutSubmodules(tree, folder, origin);
}

/** Copies the files of `commit`, which is in the repository of `tree`, to an object folder in `folder`. */
export async function packTree(tree: Tree, commit: string, folder: string): Promise<string> {
  const git = createGitDir(folder, commit);
  await fetchMissingFiles({ git: tree.git, commit });
  await git.bytes(pack(git), { input: `${await treeOf(tree.git, commit)}\n`, env: borrowingEnv(tree) });
  return join(git.gitDir, "objects");
}

/** What a command must read to find the commit of a checkout. */
export const headFile = (folder: string): string => join(folder, ".git/refs/heads", CHECK_BRANCH);

/** Not a branch or a tag, so that a script which lists those finds what a check finds. */
export const BASE_REF = "oms/base";

/** Adds the files of `base` to a new checkout, as `BASE_REF`. Call it before any command has run there. */
export async function addBase(tree: Tree, base: Tree, folder: string): Promise<void> {
  const git = new Git(join(folder, ".git"));
  const env = borrowingEnv(tree);
  await fetchMissingFiles(base);
  const commit = `commit refs/${BASE_REF}\ncommitter OMS <oms@localhost> 0 +0000\ndata 0\nM 040000 ${base.id} ""\n`;
  await git.bytes(["fast-import", "--quiet"], { input: commit, env });
  await git.bytes(pack(git), { input: `${base.id}\n^${tree.id}\n`, env });
}

/** Lets another repository read the objects of `tree`, with none of the operator's settings. */
export function borrowingEnv(tree: Tree): Record<string, string> {
  return {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(
      tree.git.objectFolder ?? join(commonDirOf(tree.git.gitDir), "objects"),
    ),
    ...NO_USER_CONFIG,
  };
}

/** A submodule must be at the very commit that its parent records, so it gets that one and no history. */
async function checkOutSubmodule(tree: Tree, folder: string, origin: string): Promise<string[]> {
  const git = createGitDir(folder, tree.commit);
  await fetchMissingFiles(tree);
  for (const file of ["HEAD", "shallow"]) writeFileSync(join(git.gitDir, file), `${tree.commit}\n`);
  const env = borrowingEnv(tree);
  await writeFiles({ git: withFilters(tree, origin, git), workTree: folder, env }, tree.commit);
  await git.bytes(pack(git), { input: `${tree.commit}\n`, env });
  return checkOutSubmodules(tree, folder, origin);
}

export function isPartialClone({ gitDir }: Git): boolean {
  const packs = join(commonDirOf(gitDir), "objects", "pack");
  return existsSync(packs) && readdirSync(packs).some((name) => name.endsWith(".promisor"));
}

/** A partial clone fetches files when they are needed, which a repository that borrows its objects cannot do. */
async function fetchMissingFiles({ git, commit }: Pick<Tree, "git" | "commit">): Promise<void> {
  if (!isPartialClone(git)) return;
  // A diff asks for them all at once.
  await git.text(["diff-tree", "-r", "--shortstat", await git.text(["hash-object", "-t", "tree", "--stdin"]), commit]);
}

export function submodulesOf(tree: Tree): string[] {
  return tree.paths.filter((path) => tree.files.get(path)?.mode === SUBMODULE_MODE);
}

async function checkOutSubmodules(tree: Tree, folder: string, origin: string): Promise<string[]> {
  const missing: string[] = [];
  for (const path of submodulesOf(tree)) {
    const gitDir = gitDirOf(join(origin, path));
    const commit = tree.files.get(path)?.id ?? "";
    if (gitDir === null || (await new Git(gitDir).optional(["cat-file", "-e", commit])) === null) {
      missing.push(path);
      continue;
    }
    const inner = await checkOutSubmodule(
      await Tree.read(new Git(gitDir), commit),
      join(folder, path),
      join(origin, path),
    );
    missing.push(...inner.map((name) => `${path}/${name}`));
  }
  return missing;
}

function createGitDir(folder: string, commit: string): Git {
  const gitDir = join(folder, ".git");
  for (const part of ["objects/pack", "objects/info", "refs/heads", "hooks", "info"])
    mkdirSync(join(gitDir, part), { recursive: true });
  const format = commit.length === 64 ? "1\n[extensions]\nobjectFormat = sha256" : "0";
  writeFileSync(join(gitDir, "config"), `[core]\nbare = false\nrepositoryFormatVersion = ${format}\n`);
  writeFileSync(join(gitDir, "HEAD"), `ref: refs/heads/${CHECK_BRANCH}\n`);
  return new Git(gitDir);
}

async function writeEdited(tree: Tree, git: Git, env: Record<string, string>): Promise<string> {
  const lines: Buffer[] = [];
  for (const { mode, id, rawPath, content } of tree.files.values()) {
    const blob = content === undefined ? id : await git.text(["hash-object", "-w", "--stdin"], { input: content, env });
    lines.push(Buffer.from(`${mode} ${blob}\t`), rawPath, Buffer.from([0]));
  }
  await git.bytes(["update-index", "-z", "--index-info"], { input: Buffer.concat(lines), env });
  return git.text(["write-tree"], { env });
}
