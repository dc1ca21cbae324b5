import { expect, test } from "vitest";
import { RealWorld } from "../../src/runtime/real-world.ts";
import { Git } from "../../src/workspace/git.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { makeRepo } from "../support/repo.ts";

test("a branch that was deleted is back before the ending names it, and one that was moved is left alone", async () => {
  const repository = findRepository(makeRepo({ "a.txt": "a" }));
  const git = new Git(repository.commonDir);
  const tip = async (name) => (await git.text(["rev-parse", name])).trim();
  const tidy = (branchAt) => new RealWorld({ repository, git }).tidy({ branch: "oms/c" }, { branchAt, attempts: [] });
  await tidy(await tip("HEAD"));
  expect(await tip("oms/c")).toBe(await tip("HEAD"));
  await tidy("c".repeat(40));
  expect(await tip("oms/c")).toBe(await tip("HEAD"));
});
