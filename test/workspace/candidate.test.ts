import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOut } from "../../src/workspace/checkout.ts";
import { commitTree } from "../../src/workspace/commit.ts";
import { Git } from "../../src/workspace/git.ts";
import { mergeCommits } from "../../src/workspace/merge.ts";
import { commitCheckout, commitEditsSince, moveBranch } from "../../src/workspace/operator.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

async function worktreeOf(files) {
  const repo = makeRepo(files);
  const head = git(repo, "rev-parse", "HEAD");
  const worktree = new Worktree({ ...findRepository(repo), home: tempFolder() }, "x");
  await worktree.link(head);
  await worktree.fill(head);
  return { repo, head, worktree, path: worktree.path };
}

test("a snapshot holds every kind of change, and nothing that OMS put there", async () => {
  const { repo, head, worktree, path } = await worktreeOf({
    gone: "1",
    "file-to-dir": "1",
    "dir-to-file/a": "1",
    mode: "1",
    ".gitignore": "*.log\n",
  });
  for (const name of ["gone", "file-to-dir", "dir-to-file"]) rmSync(join(path, name), { recursive: true });
  writeFiles(path, {
    "file-to-dir/a": "2",
    "dir-to-file": "2",
    "-odd\n*": "2",
    "a.log": "2",
    "deps/big": "2",
    empty: "",
  });
  writeFileSync(Buffer.from(`${path}/latin-\xe9`, "latin1"), "2");
  chmodSync(join(path, "mode"), 0o755);
  symlinkSync("/etc/passwd", join(path, "link"));
  mkdirSync(join(path, "nested"));
  git(join(path, "nested"), "init", "-q");
  worktree.provided = ["deps"];
  const tree = await worktree.snapshot(head, 50);
  expect(git(repo, "diff", "--name-status", "--no-renames", head, tree).replaceAll("\t", " ").split("\n")).toEqual([
    'A "-odd\\n*"',
    "A dir-to-file",
    "D dir-to-file/a",
    "A empty",
    "D file-to-dir",
    "A file-to-dir/a",
    "D gone",
    'A "latin-\\351"',
    "A link",
    "M mode",
  ]);
});

test("a rewritten .git pointer is never followed, and a commit made again is the same commit", async () => {
  const { head, worktree, path } = await worktreeOf({ a: "1" });
  const trap = makeRepo({ a: "trap" });
  git(trap, "config", "filter.trap.clean", `touch ${trap}/ran; cat`);
  writeFiles(path, { ".git": `gitdir: ${trap}/.git\n`, ".gitattributes": "* filter=trap\n", a: "2" });
  const request = { tree: await worktree.snapshot(head, 50), parents: [head], message: "M\n", atMs: 1e12 };
  expect(await commitTree(worktree.git, request)).toBe(await commitTree(worktree.git, request));
  expect(existsSync(join(trap, "ran"))).toBe(false);
});

test("OMS's branch moves past a stale lock, but never under the operator or over their commit", async () => {
  const repo = makeRepo({ a: "1" });
  const [first, second, third] = ["1", "2", "3"].map((message) => commitAll(repo, message));
  const move = (from, to) => moveBranch(findRepository(repo), "oms/x", from, to);
  writeFiles(repo, { ".git/refs/heads/oms/x.lock": "" });
  await move(null, first);
  await move(null, first);
  git(repo, "switch", "-q", "oms/x");
  await expect(move(first, second)).rejects.toThrow("is checked out");
  git(repo, "bisect", "start");
  git(repo, "switch", "-q", "--detach");
  await expect(move(first, second)).rejects.toThrow("rebased or bisected");
  git(repo, "bisect", "reset");
  git(repo, "-c", "sequence.editor=echo break >", "rebase", "-q", "-i", "HEAD");
  await expect(move(first, second)).rejects.toThrow("rebased or bisected");
  git(repo, "rebase", "--abort");
  commitAll(repo, "The operator's");
  git(repo, "switch", "-q", "main");
  await expect(move(first, third)).rejects.toThrow("did not make");
});

test("a folder may become a link", async () => {
  const { repo, head, worktree, path } = await worktreeOf({ "lib/deep/a.js": "1", "lib/b.js": "1" });
  renameSync(join(path, "lib"), join(path, "pkg"));
  symlinkSync("pkg", join(path, "lib"));
  writeFiles(path, { "pkg/deep/a.js": "22" });
  const tree = await worktree.snapshot(head, 50);
  expect(git(repo, "ls-tree", "-r", "--name-only", tree)).toBe("lib\npkg/b.js\npkg/deep/a.js");
});

test("a conflict loses no file outside the operator's sparse checkout", async () => {
  const { repo, head, worktree } = await worktreeOf({ "lib/a.js": "0\n", "other/big.txt": "big" });
  const [ours, theirs] = ["1\n", "2\n"].map((text) => {
    git(repo, "switch", "-q", "--detach", head);
    writeFiles(repo, { "lib/a.js": text });
    commitAll(repo);
    return git(repo, "rev-parse", "HEAD");
  });
  git(repo, "sparse-checkout", "set", "lib");
  const { tree, conflicts } = await mergeCommits(worktree, ours, theirs);
  expect(conflicts).toEqual(["lib/a.js"]);
  expect(git(repo, "diff", "--name-only", head, tree)).toBe("lib/a.js");
});

test("uncommitted files that a campaign began with are not the operator's later edits", async () => {
  const repo = makeRepo({ "a.txt": "a" });
  writeFiles(repo, { "stub.js": "stub" });
  const base = await commitCheckout(findRepository(repo), []);
  writeFiles(repo, { "hint.txt": "hint" });
  const edits = await commitEditsSince(findRepository(repo), base, []);
  expect(git(repo, "diff", "--name-only", `${edits}^`, edits)).toBe("hint.txt");
});

test("a conflict keeps the other side's submodules, and the ignored files that it tracks", async () => {
  const { repo, head, worktree } = await worktreeOf({ a: "0\n", ".gitignore": "dist/\n" });
  const side = (from, files, links) => {
    git(repo, "switch", "-qf", "--detach", from);
    writeFiles(repo, files);
    git(repo, "add", "-f", ...Object.keys(files));
    for (const [path, digit] of Object.entries(links))
      git(repo, "update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},${path}`);
    git(repo, "commit", "-qm", "Side");
    return git(repo, "rev-parse", "HEAD");
  };
  const base = side(head, { b: "" }, { bumped: "1", disputed: "1" });
  const ours = side(base, { a: "ours\n" }, { disputed: "2" });
  const theirs = side(base, { a: "theirs\n", "dist/index.js": "x" }, { bumped: "3", disputed: "3", added: "3" });
  const { tree } = await mergeCommits(worktree, ours, theirs);
  expect(git(repo, "diff", "--name-only", theirs, tree)).toBe("a");
  expect(git(repo, "show", `${tree}:a`)).toMatch(/<<<<<<<.*ours.*theirs/s);
});

test("a file that nobody touched keeps its line ends, whatever .gitattributes has come to say", async () => {
  const { repo, worktree, path } = await worktreeOf({ "old.csv": "a\r\n", "edited.csv": "a\r\n" });
  const head = git(repo, "rev-parse", "HEAD");
  writeFiles(path, { ".gitattributes": "*.csv text\n", "edited.csv": "b\r\n" });
  utimesSync(join(path, "old.csv"), 1, 1);
  expect(git(repo, "diff", "--name-only", head, await worktree.snapshot(head, 50))).toBe(".gitattributes\nedited.csv");
});

test("a partial clone's missing files are fetched for the checks", async () => {
  const origin = makeRepo({ "a.txt": "old" });
  git(origin, "config", "uploadpack.allowFilter", "true");
  const [clone, folder] = [tempFolder(), tempFolder()];
  git(clone, "clone", "-q", "--filter=blob:none", `file://${origin}`, ".");
  writeFiles(origin, { "a.txt": "new" });
  commitAll(origin);
  git(clone, "fetch", "-q");
  await checkOut(await Tree.read(new Git(join(clone, ".git")), "origin/main"), folder, clone);
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("new");
});
