import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { initialState } from "../../src/campaign/state.ts";
import { removeFolder } from "../../src/platform/folders.ts";
import { findLeftovers, removeLeftovers } from "../../src/runtime/leftovers.ts";
import { diffstat } from "../../src/workspace/diffstat.ts";
import { Git } from "../../src/workspace/git.ts";
import { isMerged } from "../../src/workspace/merged.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { Scenario } from "../campaign/scenario.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const lines = (first, last) => `${first}\n${"same\n".repeat(9)}${last}\n`;

/** One commit for each set of files, on `from`, with the checkout left on main. */
function commitOn(repo, from, ...steps) {
  git(repo, "switch", "-q", "--detach", from);
  const commits = steps.map((files) => {
    writeFiles(repo, files);
    return commitAll(repo);
  });
  git(repo, "switch", "-q", "main");
  return commits.at(-1);
}

test.each([
  ["merged", true, (repo) => git(repo, "merge", "oms/x")],
  ["squashed", true, (repo) => git(repo, "merge", "--squash", "oms/x")],
  ["rebased", true, (repo) => git(repo, "cherry-pick", "oms/x^", "oms/x")],
  ["half taken", false, (repo) => git(repo, "cherry-pick", "oms/x^")],
  ["only pushed", false, (repo) => git(repo, "update-ref", "refs/remotes/origin/oms/x", "oms/x")],
  ["taken with other spacing", false, (repo) => writeFiles(repo, { a: lines(" ours", "theirs"), b: "b" })],
])("work that is %s: merged is %s", async (_, expected, take) => {
  const repo = makeRepo({ a: lines("old", "old") });
  git(repo, "branch", "oms/x", commitOn(repo, "main", { a: lines("ours", "old") }, { b: "b" }));
  writeFiles(repo, { a: lines("old", "theirs") });
  commitAll(repo);
  take(repo);
  commitAll(repo);
  writeFiles(repo, { a: lines("later", "theirs") });
  commitAll(repo);
  expect(await isMerged(new Git(join(repo, ".git")), "oms/x")).toBe(expected);
});

test("cleaning takes what is merged, and never unmerged work, a campaign that can go on or another checkout's", async () => {
  const repo = makeRepo({ a: "a" });
  const repository = { ...findRepository(repo), home: tempFolder() };
  const base = git(repo, "rev-parse", "HEAD");
  const [draft, result, lost] = ["draft", "result", "lost"].map((a) => commitOn(repo, base, { a }));
  const refs = {
    "aaaaaaaa/base": base,
    "aaaaaaaa/tickets/main/9-candidate": draft,
    "aaaaaaaa/tickets/main/10-files": draft,
    "aaaaaaaa/tickets/main/10-candidate": result,
    "aaaaaaaa/tickets/dropped/1-candidate": lost,
    "bbbbbbbb/base": base,
    "cccccccc/base": base,
  };
  for (const [name, commit] of Object.entries(refs)) git(repo, "update-ref", `refs/oms/${name}`, commit);
  const worktrees = {};
  for (const [name, files] of Object.entries({
    same: { a: "result" },
    edited: { a: "result", b: "mine" },
    committed: { c: "mine" },
    nested: {},
  })) {
    worktrees[name] = new Worktree(repository, `aaaaaaaa-${name}-1`);
    await worktrees[name].link(base);
    await worktrees[name].fill(base);
    writeFiles(worktrees[name].path, files);
  }
  commitAll(worktrees.committed.path);
  git(worktrees.nested.path, "init", "-q", "inner");
  writeFiles(repository.home, { "verify/dependencies/x/y": "cached", [`verify/runs/${process.pid}-x/y`]: "" });
  const scenario = new Scenario();
  await scenario.accept();
  const campaign = { ...scenario.campaign, id: "bbbbbbbb" };
  const state = { ...initialState, campaign, history: [{ id: "aaaaaaaa", commit: result }] };
  const clean = async () => {
    const found = await findLeftovers(repository, state);
    expect(found.map(({ keptBecause }) => keptBecause)).not.toContain("Git cannot read it");
    await removeLeftovers(repository, found);
    return {
      refs: git(repo, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/oms").split("\n"),
      worktrees: Object.keys(worktrees).filter((name) => existsSync(worktrees[name].path)),
      cache: existsSync(join(repository.home, "verify/dependencies")),
    };
  };

  expect(await clean()).toEqual({
    refs: Object.keys(refs).slice(1).sort(),
    worktrees: Object.keys(worktrees),
    cache: true,
  });
  git(repo, "merge", "--squash", result);
  commitAll(repo, "Squashed");
  await removeFolder(join(repository.home, "verify/runs"));
  expect(await clean()).toEqual({
    refs: Object.keys(refs).slice(4),
    worktrees: ["edited", "committed", "nested"],
    cache: false,
  });
  expect(git(repo, "worktree", "list")).not.toContain("same");
});

test("a diffstat counts every file, and lists the largest", async () => {
  const repo = makeRepo({ old: lines("a", "b") });
  git(repo, "mv", "old", "new\tname");
  writeFiles(repo, { "image.png": "\0" });
  commitAll(repo);
  const subject = new Git(join(repo, ".git"));
  expect((await diffstat(subject, "HEAD^", "HEAD")).files).toEqual([
    { path: "image.png", added: null, removed: null },
    { path: "old => new\tname", added: 0, removed: 0 },
  ]);
  writeFiles(repo, {
    ...Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`f${index}`, "x\n"])),
    z: "1\n2\n",
  });
  commitAll(repo);
  const { files, ...total } = await diffstat(subject, "HEAD^", "HEAD");
  expect([total, files.length, files.at(-1).path]).toEqual([{ count: 41, added: 42, removed: 0 }, 30, "z"]);
});
