import { expect, test } from "vitest";
import { makeRepo, writeFiles } from "../support/repo.ts";
import { open } from "./support.ts";

/** Prints one passing test for each line of a file. */
const testsFrom = (file) => `awk '{ print "ok " NR " - " $0 } END { print "1.." NR }' ${file}`;
const OWN_TESTS = testsFrom("cases.txt");
const SHORTER = { "README.md": "one\n" };

test.each([
  ["no check opens the file", "true", OWN_TESTS, SHORTER, "pass", false],
  ["only a linter reads it", "cat README.md", OWN_TESTS, SHORTER, "pass", false],
  ["the tests come from it", "true", testsFrom("README.md"), SHORTER, "fail", true],
  ["a linter copies it for the tests", "cp README.md made.txt", testsFrom("made.txt"), SHORTER, "fail", true],
  ["the tests read it through Git", "true", `git show HEAD:README.md | ${testsFrom("")}`, SHORTER, "fail", true],
  [
    "a test skips itself by its size",
    "true",
    'echo "ok 1 - a"; echo "ok 2 - b$([ $(stat -c %s README.md) -gt 5 ] || echo " # SKIP")"; echo 1..2',
    SHORTER,
    "fail",
    true,
  ],
  ["a test runs unless it is empty", "true", `[ ! -s README.md ] || ${OWN_TESTS}`, { "README.md": "" }, "fail", true],
  ["a linter fails on it", "grep -q two README.md", OWN_TESTS, SHORTER, "fail", true],
  [
    "a new file switches a test off",
    "true",
    `ls off.md >/dev/null 2>&1 || ${OWN_TESTS}`,
    { "off.md": "" },
    "fail",
    true,
  ],
])("a change to the docs, where %s", async (_, lint, run, edits, verdict, runsBase) => {
  const checks = [
    { name: "lint", run: lint },
    { name: "test", run },
  ];
  const settings = JSON.stringify({ setup: null, checks });
  const repo = makeRepo({ ".oms.json": settings, "README.md": "one\ntwo\n", "cases.txt": "one\ntwo\n" });
  const { verify, progress } = await open(repo);
  writeFiles(repo, edits);
  expect((await verify({ isReview: true })).verdict).toBe(verdict);
  const runsOf = (label) => progress.filter((line) => line === `${label}: test started`).length;
  expect([runsOf("base"), runsOf("sealed")]).toEqual([Number(runsBase), 1]);
});
