import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { sha256 } from "../../src/platform/digest.ts";
import { omsHome } from "../../src/platform/package.ts";
import { adopt } from "../../src/workspace/adopt.ts";
import { findRepository, requireInPlace } from "../../src/workspace/repository.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { git, makeRepo, tempFolder } from "../support/repo.ts";

beforeEach(() => {
  vi.stubEnv("HOME", tempFolder());
  return vi.unstubAllEnvs;
});
const start = (root) => adopt(findRepository(root));
const copy = (from, to) => cpSync(from, to, { recursive: true });

async function withWorktree() {
  const repository = start(makeRepo({ "a.txt": "a" }));
  const worktree = new Worktree(repository, "ticket");
  await worktree.link("HEAD");
  await worktree.fill("HEAD");
  return { ...repository, worktree };
}

test("a repository that is moved, even by copying and deleting, keeps its folder and its worktrees", async () => {
  const { root, id, worktree } = await withWorktree();
  renameSync(root, `${root}-2`);
  expect(findRepository(`${root}-2`).id).toBe(id);
  start(`${root}-2`);
  copy(`${root}-2`, `${root}-3`);
  rmSync(`${root}-2`, { recursive: true });
  expect(start(`${root}-3`).id).toBe(id);
  expect(git(worktree.path, "rev-parse", "--git-common-dir")).toBe(`${root}-3/.git`);
});

test.each([
  ["that leaves a link", (from, to) => [renameSync(from, to), symlinkSync(to, from)], false],
  ["of a linked worktree", (from, to) => git(from, "worktree", "move", from, to), true],
])("a move %s keeps the folder, and ends the session at the old place", (_, move, isLinked) => {
  const main = makeRepo({ "a.txt": "a" });
  if (isLinked) git(main, "worktree", "add", "-q", "--detach", `${main}-linked`);
  const before = start(isLinked ? `${main}-linked` : main);
  requireInPlace(before);
  move(before.root, `${main}-moved`);
  expect(() => requireInPlace(before)).toThrow("no longer at");
  expect(start(`${main}-moved`).id).toBe(before.id);
});

test("a copy has a folder of its own, also where the original began and once the original is gone", async () => {
  const { root, id, worktree } = await withWorktree();
  renameSync(root, `${root}-2`);
  start(`${root}-2`);
  copy(`${root}-2`, root);
  const before = findRepository(root).id;
  expect(before).not.toBe(id);
  expect(start(root).id).toBe(before);
  expect(git(root, "worktree", "list")).not.toContain(worktree.path);
  expect(git(`${root}-2`, "worktree", "list")).toContain(worktree.path);
  rmSync(`${root}-2`, { recursive: true });
  expect(findRepository(root).id).toBe(before);
});

test("a copy of a linked worktree takes nothing from the original", () => {
  const main = makeRepo({ "a.txt": "a" });
  git(main, "worktree", "add", "-q", "--detach", `${main}-linked`);
  const { id } = start(`${main}-linked`);
  copy(`${main}-linked`, `${main}-copy`);
  expect(start(`${main}-copy`).id).not.toBe(id);
  expect(findRepository(`${main}-linked`).id).toBe(id);
});

test("a repository and its copy keep the folders that the last release gave them", () => {
  const { root } = start(makeRepo({ "a.txt": "a" }));
  copy(root, `${root}-copy`);
  rmSync(join(omsHome(), "places"), { recursive: true });
  const token = readFileSync(join(root, ".git/oms-id"), "utf8");
  for (const path of [`${root}-copy`, root]) {
    const { id, home } = start(path);
    expect([id, existsSync(home)]).toEqual([sha256(`${omsHome()}\0${path}\0${token}`).slice(0, 12), true]);
  }
});
