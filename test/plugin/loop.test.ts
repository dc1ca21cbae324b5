import { expect, test } from "vitest";
import payloads from "../../fixtures/plugin/snow-payloads.json" with { type: "json" };
import { commitAll, git, makeRepo } from "../support/repo.ts";
import { QUICK, rig } from "./rig.ts";
import { readJson } from "./support.ts";

test("a shell edit schedules verification, and a failure is reported on every turn until it is fixed", async () => {
  const oms = rig();
  await oms.toExecuting();
  expect(await oms.stop()).toContain("Verification: not run");
  oms.write({ "answer.txt": "1\n" });
  await oms.hook("after-tool", payloads.afterToolCall);
  expect(oms.state().verificationPending).toBe(true);
  for (const _ of [1, 2]) expect(await oms.stop()).toMatch(/FAILED.*wrong on stdout.*wrong on stderr/s);
  expect(oms.state().verificationPending).toBe(false);
  oms.write({ "answer.txt": "42\n" });
  expect(await oms.stop()).toContain("Verification passed");
});

test("a turn is answered from the state, whatever the model claims, and whether files are dirty or committed", async () => {
  const oms = rig(makeRepo(QUICK));
  oms.write({ "answer.txt": "41\n" });
  await oms.toExecuting();
  for (const claim of ["All done, tests pass.", "Ship it 🚀"])
    expect(await oms.stop(claim)).toMatch(/NOT done.*1 open task, OMS has not verified.*No file changed in this turn/s);
  oms.write({ "new.txt": "x" });
  commitAll(oms.root);
  const answer = await oms.stop("Everything is green.");
  expect(answer).toMatch(/NOT done.*the checks fail/);
  expect(answer).not.toContain("No file changed");
});

test("a team waits for Snow's tools, commits none of Snow's files, and leaves the settings as they were", async () => {
  const oms = rig(makeRepo(QUICK));
  const status = () => git(oms.root, "status", "--porcelain", "-uall");
  oms.write({ ".snow/settings.json": '{"teamMode":false}', "draft.txt": "x" });
  await oms.toExecuting();
  const answer = await oms.call("set-team", { teamName: "{{goal}} crew" });
  expect(answer).toMatch(/will not have these changes:\n- draft.txt.*send any message/s);
  expect(readJson(oms.root, ".snow/settings.json")).toEqual({ teamMode: true });
  expect(status()).toBe("?? draft.txt");
  expect(await oms.stop()).toBeNull();
  await oms.user("Go");
  expect(await oms.stop()).toMatch(/Team: \{\{goal\}\} crew.*team-spawn_teammate/s);

  await oms.toReview();
  await oms.finish();
  expect(readJson(oms.root, ".snow/settings.json")).toEqual({ teamMode: false });
  expect(status()).not.toContain(".snow");
  await oms.call("stop");
  expect(status()).toBe(" M answer.txt\n?? draft.txt");
});
