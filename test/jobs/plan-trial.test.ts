import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noCorrections } from "../../src/campaign/checks/state.ts";
import { MAX_TRIES, spendTry, tryDraft } from "../../src/jobs/plan-trial.ts";
import { offerSettings } from "../../src/jobs/settings-offer.ts";
import { tempFolder } from "../support/repo.ts";
import { need, PLAN } from "../tools/simulator/jobs.ts";

const draft = (check) => ({ setup: null, checks: [{ name: "test", run: "make", cwd: ".", kind: "test", ...check }] });
const ran =
  (exit, cannotStart = null) =>
  async () => ({ cannotStart, checks: [{ name: "test", exit, counts: null }] });

test.each([
  ["is red", draft(), ran(1), null],
  ["cannot start", draft(), ran(1, "No runner."), "No runner."],
  ["names no program", draft(), ran(127), expect.stringContaining("did not start")],
  ["never ends", draft(), ran(null), expect.stringContaining("did not end")],
  ["leaves the repository", draft({ cwd: "../other" }), ran(0), expect.stringMatching(/^The plan has a mistake/)],
])("the fault of a draft that %s", async (_, given, run, fault) => {
  expect((await tryDraft(tempFolder(), PLAN, given, run)).fault).toEqual(fault);
});

test("tries are counted on disk, so a restarted job gets none back", () => {
  const folder = tempFolder();
  const left = Array.from({ length: MAX_TRIES + 1 }, () => spendTry(folder));
  expect(left).toEqual([5, 4, 3, 2, 1, 0, null]);
});

test("offered settings keep the operator's own, with their comments", () => {
  const root = tempFolder();
  const own = '\ufeff{\r\n  // Ours.\r\n  "copy": ["a"],\r\n  "max_parallel": 2,\r\n}\r\n';
  writeFileSync(join(root, ".oms.json"), own);
  const plan = { ...PLAN, copy: ["a"] };
  const path = offerSettings(root, { corrections: noCorrections(plan), testCommand: null }, plan, [need("file", "b")]);
  expect(readFileSync(join(root, path), "utf8").replace(/\s/g, "")).toBe('{//Ours."copy":["a","b"],"max_parallel":2,}');
  expect(readFileSync(join(root, ".oms.json"), "utf8")).toBe(own);
});
