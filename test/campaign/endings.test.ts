import { expect, test } from "vitest";
import { briefing } from "../../src/conductor/briefing.ts";
import { reportOn } from "../../src/jobs/github.ts";
import { RealWorld } from "../../src/runtime/real-world.ts";
import { reportHtml } from "../../src/status/report.ts";
import { statusText } from "../../src/status/text.ts";
import { viewCampaign } from "../../src/status/view.ts";
import { Git } from "../../src/workspace/git.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { makeRepo } from "../support/repo.ts";
import { verification } from "../tools/simulator/jobs.ts";
import { brief, COMMIT, Scenario } from "./scenario.ts";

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

test("the caveats of the delivered verification are in every ending", async () => {
  const caveats = ["The check e2e has no census."];
  const scenario = await Scenario.advised([brief("main")]);
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT });
  await scenario.from("verify", { type: "candidate.committed", commit: COMMIT });
  await scenario.from("verify", {
    type: "candidate.verified",
    verification: { ...verification(COMMIT, "pass"), caveats },
  });
  await scenario.from("grade", { type: "grade.given", grade: { verdict: "pass", summary: "So.", findings: [] } });
  const state = scenario.journal.state();
  const view = viewCampaign({ state, now: 0, attended: false }, state.campaign);
  expect(view).toMatchObject({ state: "completed", caveats });
  expect(briefing(state, 0).quoted_caveats).toEqual(caveats);
  const status = { campaign: view, tickets: [], journal: { recent: [] }, session: {}, watchdog: {} };
  expect(statusText(status, 0)).toContain(`Caveat    ${caveats[0]}`);
  const git = new Git(findRepository(makeRepo({})).commonDir);
  expect(await reportHtml(state.campaign, view, { git }, 0)).toContain(`<th>Caveat</th><td>${caveats[0]}`);
  expect(reportOn(state.campaign, state.campaign.tickets[0]).notes).toEqual([`Caveat: ${caveats[0]}`]);
});
