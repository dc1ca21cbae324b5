import { join } from "node:path";
import { expect, test } from "vitest";
import { commitOf, findBase } from "../../src/workspace/base.ts";
import { Git } from "../../src/workspace/git.ts";
import { commitAll, git, makeRepo, tempFolder } from "../support/repo.ts";

async function baseOf(repo, ref, given) {
  const own = new Git(join(repo, ".git"));
  return (await findBase(own, await commitOf(own, ref ?? "HEAD"), !ref, given)).commit;
}

function clone(origin, ...flags) {
  const folder = join(tempFolder(), "clone");
  git(origin, "clone", "-q", ...flags, `file://${origin}`, folder);
  return folder;
}

test.each(["main", "master"])(
  "a branch is judged from where it left %s, before and after it is merged",
  async (name) => {
    const repo = makeRepo({ a: "" }, { branch: name });
    const fork = commitAll(repo, "Fork");
    git(repo, "switch", "-qc", "topic");
    commitAll(repo, "One");
    commitAll(repo, "Two");
    git(repo, "switch", "-q", name);
    const moved = commitAll(repo, "Moved on");
    expect([await baseOf(repo, "topic"), await baseOf(repo, "topic", name)]).toEqual([fork, fork]);
    git(repo, "merge", "-q", "--no-edit", "topic");
    expect([await baseOf(repo, "topic"), await baseOf(repo, name)]).toEqual([fork, moved]);
    expect(await baseOf(repo)).toBe(git(repo, "rev-parse", "HEAD"));
  },
);

test("origin/HEAD names the default branch, and unpushed commits on it belong to the change", async () => {
  const origin = makeRepo({ a: "" }, { branch: "stable" });
  git(origin, "branch", "main");
  const pushed = commitAll(origin, "Pushed");
  const repo = clone(origin);
  commitAll(repo, "One");
  const local = commitAll(repo, "Two");
  expect([await baseOf(repo), await baseOf(repo, "HEAD")]).toEqual([pushed, pushed]);
  git(repo, "switch", "-qc", "topic");
  commitAll(repo, "Three");
  expect([await baseOf(repo), await baseOf(repo, "topic")]).toEqual([local, local]);
  expect(await baseOf(repo, pushed)).toBe(git(repo, "rev-parse", `${pushed}^`));
});

test("a base that cannot be found is refused with its fix", async () => {
  const origin = makeRepo({ a: "" });
  await expect(baseOf(origin, "HEAD")).rejects.toThrow(/first commit.*\n.*--base/);
  expect(await baseOf(origin, "HEAD", "HEAD")).toBe(git(origin, "rev-parse", "HEAD"));
  git(origin, "branch", "topic");
  commitAll(origin, "Second");
  await expect(baseOf(clone(origin, "--depth=1"), "HEAD")).rejects.toThrow("--unshallow");
  await expect(baseOf(clone(origin, "--depth=1", "--no-single-branch"), "origin/topic")).rejects.toThrow("--unshallow");
  git(origin, "branch", "-m", "main", "other");
  await expect(baseOf(origin)).rejects.toThrow("No default branch");
  for (const ref of ["--all", "HEAD^{tree}", "other..topic"])
    await expect(baseOf(origin, ref)).rejects.toThrow("not a commit");
});
