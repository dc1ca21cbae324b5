import { expect, test } from "vitest";
import { readConvention, subjectMistake } from "../../src/workspace/convention.ts";
import { Git } from "../../src/workspace/git.ts";
import { formatMessage } from "../../src/workspace/message.ts";
import { git, makeRepo } from "../support/repo.ts";

async function conventionOf(subjects, { files = {}, bots = [] } = {}) {
  const repo = makeRepo(files);
  for (const subject of subjects) git(repo, "commit", "-q", "--allow-empty", "-m", subject);
  for (const subject of bots)
    git(repo, "commit", "-q", "--allow-empty", "--author=x[bot] <x@example.com>", "-m", subject);
  return readConvention(new Git(`${repo}/.git`), "HEAD");
}

test.each([
  [["feat(api): add a", "fix!: drop b (#12)", "chore: bump c"], "fix(cli): keep the order", "Keep the order"],
  [["net/http: add a", "cmd/go, os: drop b", "all: tidy"], "os/exec: keep the order", "Keep the order"],
  [["[core] Add a", "[ui] Drop b", "[docs] Tidy"], "[ui] Keep the order", "ui: keep the order"],
  [["Add a", "fix: drop b", "Tidy"], "Keep the order", "x".repeat(73)],
  [["ABC-1: Add a", "ABC-2: Drop b", "ABC-3: Tidy"], "Keep the order", "x".repeat(73)],
  [["a".repeat(90), "b".repeat(90), "c".repeat(90)], "x".repeat(90), "x".repeat(91)],
])("after %j, %j is taken and another is not", async (subjects, good, bad) => {
  const convention = await conventionOf(subjects);
  expect(subjectMistake(good, convention)).toBeNull();
  expect(subjectMistake(bad, convention)).toEqual(expect.any(String));
});

test("bots set no convention, and commitlint does", async () => {
  const bots = ["chore: bump a", "chore: bump b", "chore: bump c", "chore: bump d"];
  expect(await conventionOf(["Add a (#3)"], { bots })).toMatchObject({ prefix: null, examples: ["Add a", "Start"] });
  const files = { ".commitlintrc.json": '{ "extends": ["@commitlint/config-conventional"] }' };
  expect(subjectMistake("Add a", await conventionOf([], { files }))).toContain("Conventional Commits");
});

test("a body is wrapped, and its code and addresses stay whole", () => {
  const long = "word ".repeat(15).trim();
  const kept = [`    ${long}`, "```", long, "```", `https://example.com/${"x".repeat(80)}`];
  expect(formatMessage(" A\nsubject ", ["", long, `- ${long}`, ...kept, ""].join("\r\n")).split("\n")).toEqual([
    ...["A subject", "", long.slice(5), "word", `- ${long.slice(5)}`, "  word"],
    ...kept,
  ]);
  expect(formatMessage("Only", "")).toBe("Only");
});
