import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { folderOf, QUICK, rig } from "./rig.ts";
import { readJson } from "./support.ts";

const RELEASED = packagePath("fixtures/plugin/state-format-1");

test("a session that the first release left between its two reviews reads the same, and finishes", async () => {
  const root = folderOf({ ...QUICK, "answer.txt": "42\n" });
  cpSync(join(RELEASED, "journal.sqlite"), join(root, ".snow/oms-state/journal.sqlite"));
  const oms = rig(root);
  await oms.call("get-state");
  expect(oms.state()).toMatchObject(readJson(RELEASED, "state.json"));
  await oms.review("completion");
  await oms.stage("done");
  expect(oms.state().stage).toBe("done");
});
