import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { makeRepo } from "../support/repo.ts";
import { folderOf, QUICK, rig } from "./rig.ts";
import { filesIn, readJson, view } from "./support.ts";

const EARLIER = packagePath("fixtures/plugin/state-0.4");

function withEarlierState(root, without = []) {
  cpSync(EARLIER, join(root, ".snow/oms-state"), { recursive: true });
  for (const name of without) rmSync(join(root, ".snow/oms-state", name));
  return rig(root);
}

function legacy(answer, without) {
  const oms = withEarlierState(folderOf({ ...QUICK, "answer.txt": answer }), [
    "verify.cmd",
    "handoff.json",
    ...without,
  ]);
  const state = { ...readJson(EARLIER, "state.json"), stage: "verifying", gatesRequired: undefined, verifyCommand: "" };
  oms.write({ ".snow/oms-state/state.json": JSON.stringify(state) });
  return oms;
}

test("the state of 0.4 is imported whole and guarded from then on, and its approvals, which saw no tree, lapse", async () => {
  const oms = withEarlierState(makeRepo(QUICK));
  await oms.call("get-state");
  for (const name of ["state.json", "prd.json", "verification-ledger.json", "store/trace.json"]) {
    const { updatedAt, ...kept } = readJson(EARLIER, name);
    expect(view(oms.root, name)).toMatchObject(kept);
  }
  const { verifyNote, ...handoff } = readJson(EARLIER, "handoff.json");
  expect(view(oms.root, "handoff.json")).toMatchObject(handoff);
  expect(await oms.prd("status")).toContain("Found the sign");
  expect(readFileSync(join(oms.root, ".snow/oms-state/imported/state.json"))).toEqual(
    readFileSync(join(EARLIER, "state.json")),
  );

  await oms.call("resume", { action: "preview" });
  await oms.call("resume", { action: "confirm" });
  expect(oms.guard("terminal-execute", { command: "rm -rf .snow" })).toContain("OMS blocked");
  await expect(oms.stage("verifying")).rejects.toThrow("task-complete gate has lapsed");
  expect(await oms.call("add-task", { description: "Next" })).toContain("Added task_3.");
});

test("a handoff that is all that is left resumes", async () => {
  const oms = withEarlierState(folderOf(QUICK), ["state.json", "verification-ledger.json", "verification-state.json"]);
  await oms.call("resume", { action: "preview" });
  expect(await oms.call("resume", { action: "confirm" })).toMatch(
    /Make add\(\) add.*task_2: Document it.*PRD stories 0\/1/s,
  );
});

test("a session without gatesRequired needs no gate, but still needs passing checks", async () => {
  const oms = legacy("0\n", ["verification-state.json"]);
  await expect(oms.stage("done")).rejects.toThrow("Verification FAILED");
  oms.write({ "answer.txt": "42\n" });
  await oms.stage("verifying");
  expect(await oms.stage("done")).toContain("The session is done");
});

test("such a session loses the exemption once it has asked for a review", async () => {
  const oms = legacy("42\n", []);
  await expect(oms.stage("done")).rejects.toThrow("completion gate");
  await oms.review("completion");
  expect(await oms.stage("done")).toContain("The session is done");
});

test("a file that cannot be read is named and left alone, and the import works once it is mended", async () => {
  const oms = withEarlierState(folderOf(QUICK));
  oms.write({ ".snow/oms-state/prd.json": '{"task":' });
  const before = filesIn(oms.root);
  await expect(oms.call("get-state")).rejects.toThrow("prd.json is not valid JSON");
  expect(filesIn(oms.root)).toMatchObject(before);
  rmSync(join(oms.root, ".snow/oms-state/prd.json"));
  expect(await oms.call("get-state")).toContain("Stage: executing");
});

test("a damaged journal is reported, and the session comes back from its views with its gates to pass again", async () => {
  const oms = rig();
  await oms.toExecuting();
  await oms.toReview();
  oms.write({ ".snow/oms-state/journal.sqlite": "not a database, but long enough to be read as one" });
  await expect(oms.call("get-state")).rejects.toThrow("move journal.sqlite");
  rmSync(join(oms.root, ".snow/oms-state/journal.sqlite"));
  expect(await oms.call("get-state")).toMatch(/Stage: verifying.*gatesRequired: true.*task-complete lapsed/s);
});
