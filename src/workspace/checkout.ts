import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OMS_IDENTITY } from "./commit.ts";
import { Git } from "./git.ts";
import { commonDirOf, gitDirOf } from "./repository.ts";
import { SUBMODULE_MODE, Tree } from "./tree.ts";

const DATE = "2000-01-01T00:00:00Z";

/**
 * Writes a tree into `folder`, as a repository that holds this one commit: a check can ask about HEAD, and finds no
 * other commit, remote or setting. Submodules come from those of `origin`. Returns the ones that `origin` lacks.
 */
export async function checkOut(tree: Tree, folder: string, origin: string): Promise<string[]> {
  const git = new Git(join(folder, ".git"));
  const env = {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(
      tree.git.objectFolder ?? join(commonDirOf(tree.git.gitDir), "objects"),
    ),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
  };
  await fetchMissingFiles(tree);
  createGitDir(git.gitDir, tree.commit);
  const head = tree.edited ? await commitEdited(tree, git, env) : tree.commit;
  writeFileSync(join(git.gitDir, "refs/heads/main"), `${head}\n`);
  await git.bytes(["read-tree", "--reset", "-u", head], { workTree: folder, env });
  const pack = ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=1", "objects/pack/pack"];
  await git.bytes(pack, { input: `${head}\n`, env });
  return checkOutSubmodules(tree, folder, origin);
}

/** A partial clone fetches files when they are needed, which a repository that borrows its objects cannot do. */
async function fetchMissingFiles({ git, commit }: Tree): Promise<void> {
  const packs = join(commonDirOf(git.gitDir), "objects", "pack");
  if (!existsSync(packs) || !readdirSync(packs).some((name) => name.endsWith(".promisor"))) return;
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
    const inner = await checkOut(await Tree.read(new Git(gitDir), commit), join(folder, path), join(origin, path));
    missing.push(...inner.map((name) => `${path}/${name}`));
  }
  return missing;
}

function createGitDir(gitDir: string, commit: string): void {
  for (const part of ["objects/pack", "refs/heads", "hooks", "info"])
    mkdirSync(join(gitDir, part), { recursive: true });
  const format = commit.length === 64 ? "1\n[extensions]\nobjectFormat = sha256" : "0";
  writeFileSync(join(gitDir, "config"), `[core]\nbare = false\nrepositoryFormatVersion = ${format}\n`);
  writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
  writeFileSync(join(gitDir, "shallow"), `${commit}\n`);
}

/** Commits the edits, so that a check which wants a clean `git status` finds one. */
async function commitEdited(tree: Tree, git: Git, env: Record<string, string>): Promise<string> {
  const lines: Buffer[] = [];
  for (const { mode, id, rawPath, content } of tree.files.values()) {
    const blob = content === undefined ? id : await git.text(["hash-object", "-w", "--stdin"], { input: content, env });
    lines.push(Buffer.from(`${mode} ${blob}\t`), rawPath, Buffer.from([0]));
  }
  await git.bytes(["update-index", "-z", "--index-info"], { input: Buffer.concat(lines), env });
  const id = await git.text(["write-tree"], { env });
  return git.text(["commit-tree", "-m", "Sealed", id], {
    env: { ...env, ...OMS_IDENTITY, GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE },
  });
}
