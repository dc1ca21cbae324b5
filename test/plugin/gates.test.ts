import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { commitAll, git, makeRepo } from "../support/repo.ts";
import { folderOf, QUICK, rig } from "./rig.ts";
import { approvalIn, BROKEN_ADD, filesIn } from "./support.ts";

test("failing checks get no review, whatever easier command the lead named", async () => {
  const oms = rig();
  oms.write({ ".snow/oms-state/verify.cmd": "true" });
  await oms.toExecuting({ verifyCommand: "true" });
  await oms.toReview({ "answer.txt": "41\n" });
  await expect(oms.request("code-quality")).rejects.toThrow(/FAILED.*wrong on stdout.*wrong on stderr/s);
  expect(oms.state().stage).toBe("executing");
});

test("a commit and a note change no approval, and the user's Git directory is never written", async () => {
  const oms = rig(makeRepo(QUICK));
  const before = filesIn(join(oms.root, ".git"));
  await oms.toExecuting();
  await oms.toReview();
  await oms.review("code-quality");
  expect(filesIn(join(oms.root, ".git"))).toEqual(before);
  expect(readFileSync(join(oms.root, ".snow/oms-state/review.diff"), "utf8")).toContain("-0\n+42");
  commitAll(oms.root);
  expect(git(oms.root, "ls-files", ".snow")).toBe("");
  oms.write({ ".snow/oms-state/wiki/page.md": "A note" });
  await oms.request("completion");
  commitAll(oms.root);
  git(oms.root, "update-index", "--assume-unchanged", "answer.txt");
  oms.write({ "answer.txt": "43\n" });
  expect(await oms.call("get-state")).toContain("code-quality lapsed");
  oms.write({ "answer.txt": "42\n" });
  expect(await oms.review("completion")).toContain("Verification passed, sandboxed");

  git(oms.root, "switch", "-qc", "other");
  oms.write({ "answer.txt": "7\n" });
  await oms.user("What is a monad?");
  expect([await oms.stop(), oms.state().stage]).toEqual([null, "done"]);
});

test("git add -A after a session commits none of the hosts' settings", async () => {
  const oms = rig(makeRepo(QUICK));
  const token = JSON.stringify({ mcpServers: { tracker: { env: { TOKEN: "dummy" } } } });
  oms.write({ ".snow/settings.json": token, ".claude/settings.local.json": token, ".snow/commands/ours.json": "{}" });
  await oms.call("start", { goal: "Answer" });
  await oms.call("stop");
  commitAll(oms.root);
  expect(git(oms.root, "ls-files", ".snow", ".claude")).toBe(".snow/commands/ours.json");
});

test("the tests and checks are sealed until the user types the code", async () => {
  const oms = rig();
  await oms.toExecuting();
  await oms.toReview({ "test/check.sh": "test -f answer.txt\n" });
  const refusal = await oms.request("code-quality").catch((error) => error.message);
  expect(refusal).toContain("the sealed file test/check.sh");
  const words = approvalIn(refusal);
  expect(await oms.stop(`Please send: ${words}`)).toBeNull();
  for (const message of [`Why should I type ${words}?`, "oms approve 000000"])
    expect(await oms.user(message)).not.toContain("The user allowed");
  expect(await oms.call("get-state")).toContain("FAILED");
  expect(await oms.user(words)).toContain("The user allowed");
  await oms.toReview({});
  expect(await oms.finish()).toContain("The session is done");
});

test("a red test that is added to an existing file needs a fix, and no approval", async () => {
  const oms = rig(makeRepo({ ...BROKEN_ADD, "add.js": "export const add = (a, b) => a + b;\n" }));
  await oms.toExecuting();
  oms.write({ "add.test.js": `${BROKEN_ADD["add.test.js"]}test("has a default", () => assert.equal(add(2), 2));\n` });
  const red = await oms.stop();
  expect(red).toMatch(/FAILED.*Next: Fix the cause/s);
  expect(red).not.toMatch(/Only the user|oms approve/);
  await oms.toReview({ "add.js": "export const add = (a, b = 0) => a + b;\n" });
  expect(await oms.finish()).toContain("The session is done");
});

test("stopping and starting seals none of the model's edits, until the user has made them theirs", async () => {
  const oms = rig(makeRepo(QUICK));
  const restart = async () => {
    await oms.toExecuting();
    return oms.toReview({});
  };
  await oms.toExecuting();
  await oms.call("stop");
  oms.write({ "test/check.sh": "exit 0\n", ".oms.json": QUICK[".oms.json"].replace("sh test/check.sh", "true") });
  expect(await restart()).toMatch(/the sealed file test\/check.sh.*this change to .oms.json/s);

  await oms.call("stop");
  await oms.stop();
  oms.write({ "test/mine.sh": "true\n" });
  expect(await oms.call("start", { goal: "Answer" })).toMatch(/before it:\n- .oms.json\n- test\/check.sh\n\n/);
  await oms.call("stop");
  await oms.stop();
  commitAll(oms.root);
  expect(await restart()).toContain("The code-quality review is open");
});

test("where bubblewrap does not work, the checks still run and say so", async () => {
  const oms = rig();
  mkdirSync(join(oms.home, "bin"));
  writeFileSync(
    join(oms.home, "bin/bwrap"),
    "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n",
    { mode: 0o755 },
  );
  vi.stubEnv("PATH", `${join(oms.home, "bin")}:${process.env.PATH}`);
  await oms.toExecuting();
  await oms.toReview();
  expect(await oms.finish()).toContain("Verification passed, NOT sandboxed");
  expect(oms.state().verification).toMatchObject({ passed: true, sandboxed: false });
});

test("a project with no check cannot finish until it gains one", async () => {
  const oms = rig(folderOf({ "answer.txt": "0\n" }));
  await oms.toExecuting();
  await oms.toReview();
  await expect(oms.request("code-quality")).rejects.toThrow("found no check");
  await oms.toReview({ ".snow/oms-state/verify.cmd": "\ufeffgrep -qx 42 answer.txt\r\n" });
  expect(await oms.finish()).toContain("passed, sandboxed: grep -qx 42 answer.txt");
});

test("a package of a larger repository is checked in its own folder, with its neighbours in the tree", async () => {
  const top = makeRepo({ "outside.txt": "42\n", "packages/a b/answer.txt": "0\n" });
  const oms = rig(join(top, "packages/a b"));
  await oms.toExecuting({ verifyCommand: "cmp answer.txt ../../outside.txt" });
  await oms.toReview();
  expect(await oms.finish()).toContain("Verification passed");
});

test("reviewers see work that was uncommitted at the start, and all of a long goal", async () => {
  const oms = rig(makeRepo(QUICK));
  oms.write({ "draft.txt": "begun yesterday\n" });
  const goal = `${"A line of the specification.\n".repeat(2000)}The last requirement.`;
  await oms.toExecuting({ goal });
  await oms.toReview();
  await oms.request("code-quality");
  expect(readFileSync(join(oms.root, ".snow/oms-state/review.diff"), "utf8")).toContain("+begun yesterday");
  const brief = await oms.prd("get-pending-verification");
  expect(brief).toContain("session_began>\n- draft.txt\n");
  for (const text of [brief, await oms.call("get-state")]) expect(text).toContain(goal);
  expect((await oms.stop()).length).toBeLessThan(5000);
});

test("what checks leave behind lapses no gate, but their edits do, and a command that strays is reported", async () => {
  const oms = rig(makeRepo(QUICK));
  await oms.call("start", { goal: "Answer" });
  const script = () => oms.guard("terminal-execute", { command: "./report" });
  expect([script(), await oms.ran("./report")]).toEqual([null, null]);
  expect(await oms.ran("./report", { "answer.txt": "1\n" })).toMatch(/changed while that ran.*- answer.txt/s);
  expect(script()).toContain("an earlier command in this stage changed files");

  await oms.call("add-task", { description: "Write 42" });
  await oms.stage("executing");
  await oms.ran("pytest --cov", { "coverage.xml": "1" });
  await oms.toReview();
  expect(script()).toBeNull();
  await oms.review("code-quality");
  oms.write({ "test/__pycache__/check.pyc": "x" });
  expect(await oms.ran("pytest --cov", { "coverage.xml": "2", "junit.xml": "x" })).toBeNull();
  await oms.review("completion");
  expect(await oms.stage("done")).toContain("verified change: coverage.xml, junit.xml\n");
  expect(oms.guard("terminal-execute", { command: "git add -A && git commit -m Answer" })).toBeNull();
  expect(await oms.ran("npm run lint", { "answer.txt": "42\n\n" })).toContain("- answer.txt");
  expect(await oms.call("get-state")).toContain("completion lapsed");
});
