import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { checkOut } from "../../src/workspace/checkout.ts";
import { Git } from "../../src/workspace/git.ts";
import { composedEntry, Tree } from "../../src/workspace/tree.ts";
import { commitAll, git, makeRepo, tempFolder } from "../support/repo.ts";

async function checkedOut(repo, commit, { base = commit, edits = [] } = {}) {
  const folder = tempFolder();
  const tree = await Tree.read(new Git(join(repo, ".git")), commit);
  await checkOut(tree.with(new Map(edits)), folder, repo, base);
  return folder;
}
const commit = (repo) =>
  git(repo, "commit", "-q", "--allow-empty", "-m", `On ${git(repo, "branch", "--show-current")}`);
const described = (folder, ...flags) => git(folder, "describe", "--long", ...flags).replace(/-g\w+$/, "");

test("everything differs from each branch that a script may name, and the status is clean", async () => {
  const repo = makeRepo({ "a.txt": "a\n", "b.txt": "b\n" });
  git(repo, "branch", "next");
  git(repo, "branch", "release");
  git(repo, "update-ref", "refs/remotes/origin/release/2", "HEAD");
  git(repo, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/2");
  const folder = await checkedOut(repo, commitAll(repo), { edits: [["b.txt", composedEntry("b.txt", "sealed\n")]] });
  git(folder, "fetch", "-q", "origin", "main");
  for (const since of ["main", "origin/master...HEAD", "next", "origin/release/2", "origin/HEAD", "@{u}", "HEAD^"])
    expect(git(folder, "diff", "--name-only", since), since).toBe("a.txt\nb.txt");
  expect(git(folder, "status", "--porcelain")).toBe("");
  expect(git(folder, "show", "HEAD:b.txt")).toBe("sealed");
  git(folder, "fsck", "--strict");
  git(folder, "clone", "-q", `file://${folder}`, tempFolder());
});

test.each([
  ["https://me:hunter2@example.com/acme/shop.git?token=hunter2", "https://example.com/acme/shop.git"],
  ["ssh://git@example.com:2222/acme/shop", "ssh://git@example.com:2222/acme/shop"],
  ["git@example.com:acme/shop.git", "git@example.com:acme/shop.git"],
  ["/home/me/shop", "file:///oms/origin"],
])("the origin %s is shown as %s, and answers with no network", async (address, shown) => {
  const repo = makeRepo({ "src/a.txt": "a\n" });
  git(repo, "remote", "add", "origin", address);
  const folder = join(await checkedOut(repo, commitAll(repo)), "src");
  expect(git(folder, "remote", "get-url", "origin")).toBe(shown);
  expect(git(folder, "remote", "show", "origin")).toContain("HEAD branch: main");
  git(folder, "fetch", "-q", "origin", "main");
  expect(git(folder, "rev-parse", "FETCH_HEAD")).toBe(git(folder, "rev-parse", "main"));
});

test("git describe finds the real tag and distance, and nothing later than the base is there", async () => {
  const repo = makeRepo({ "a.txt": "old\n" });
  git(repo, "tag", "-am", "First", "v1.0.0");
  git(repo, "switch", "-qc", "side");
  commit(repo);
  commit(repo);
  git(repo, "switch", "-q", "main");
  commit(repo);
  git(repo, "tag", "nightly");
  git(repo, "merge", "-q", "--no-ff", "-m", "Merge", "side");
  const base = git(repo, "rev-parse", "HEAD");
  git(repo, "rm", "-q", "a.txt");
  commit(repo);
  const expected = [described(repo), described(repo, "--tags")];
  git(repo, "tag", "-am", "The worker's", "v2.0.0");

  const folder = await checkedOut(repo, git(repo, "rev-parse", "HEAD"), { base });
  expect([described(folder), described(folder, "--tags")]).toEqual(expected);
  expect(expected).toEqual(["v1.0.0-5", "nightly-4"]);
  expect(git(folder, "tag")).toBe("nightly\nv1.0.0");
  expect(git(folder, "cat-file", "--batch-all-objects", "--batch-check")).not.toContain("blob");
});

test("a long history is cut past the nearest tag, and older tags keep their names", async () => {
  const repo = makeRepo({ "a.txt": "a\n" });
  git(repo, "tag", "v0.1.0");
  const record = (index) =>
    `commit refs/heads/long\ncommitter T <t@example.com> ${2e9 + index} +0000\ndata 0\n${index ? "" : "from refs/heads/main\n"}`;
  execaSync("git", ["fast-import", "--quiet"], {
    cwd: repo,
    input: Array.from({ length: 3000 }, (_, index) => record(index)).join(""),
  });
  git(repo, "tag", "v2.0.0", "long~120");
  const folder = await checkedOut(repo, git(repo, "rev-parse", "long"));
  expect(described(folder, "--tags")).toBe("v2.0.0-120");
  expect(git(folder, "tag")).toBe("v0.1.0\nv2.0.0");
  expect(git(folder, "rev-list", "--count", "HEAD")).toBe("1121");
});
