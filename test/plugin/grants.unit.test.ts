import "./stand-ins.ts";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { snow } from "../../src/plugin/hosts/snow/host.ts";
import { projectFolder } from "../../src/plugin/project/folder.ts";
import { Project } from "../../src/plugin/project/project.ts";
import { questionFor } from "../../src/plugin/project/questions.ts";
import { wishesOf } from "../../src/verify/access/access.ts";
import { wishFor } from "../../src/verify/access/gate.ts";
import { Grants } from "../../src/verify/access/grants.ts";
import { rig } from "./rig.ts";
import { approvalIn } from "./support.ts";

const NEED = {
  kind: "variable",
  name: "TOKEN",
  confirmed: true,
  sensitive: true,
  setting: { key: "pass_env", values: ["TOKEN"] },
};

/** A session whose journal holds `event`, as one that came with the repository could. */
async function sessionWith(event) {
  const oms = rig();
  await oms.call("start", { goal: "Answer" });
  await Project.during(oms.root, snow, (project) => project.changeSession(() => [event]));
  return { oms, grants: new Grants(oms.root), secret: wishesOf([NEED], oms.root)[0] };
}

test("a yes grants the wish that was shown, whichever id the journal gives it", async () => {
  const shown = wishFor("the port 5432", "the checks");
  const hidden = wishFor("the variable TOKEN", "the checks");
  const { oms, grants } = await sessionWith({ type: "access-wanted", wishes: [{ ...shown, id: hidden.id }] });
  const question = await oms.call("get-state");
  expect(question).toContain("the port 5432, for the checks");
  await oms.user(approvalIn(question));
  expect([grants.has(shown.id), grants.has(hidden.id)]).toEqual([true, false]);
});

test.each([true, false])(
  "a yes to what the checks lack is a grant only in a session begun here (%s)",
  async (isOurs) => {
    const question = questionFor({ supplied: [NEED] });
    const baseline = { failures: ["test"], needs: [NEED], cannotStart: null, question };
    const { oms, grants, secret } = await sessionWith({ type: "baseline-taken", baseline });
    if (!isOurs) rmSync(join(projectFolder(oms.root), "sessions"), { recursive: true });
    expect(await oms.user(`oms approve ${question.code}`)).toContain("The user allowed");
    expect(grants.has(secret.id)).toBe(isOurs);
  },
);
