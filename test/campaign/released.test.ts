// Journals that the first release wrote, cut in mid-campaign, with the status that it gave for them.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { campaignReducer, evolve } from "../../src/campaign/evolve.ts";
import { Journal } from "../../src/journal/journal.ts";
import { packagePath } from "../../src/platform/package.ts";
import { StatusReader } from "../../src/status/read.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { makeRepo, tempFolder } from "../support/repo.ts";
import { Simulation } from "../tools/simulator/simulation.ts";
import { Scenario } from "./scenario.ts";

test.each(["waiting", "split-goal", "queue"])("a released journal reads the same, and finishes: %s", async (name) => {
  const fixture = packagePath("fixtures/journals", `format-1-${name}`);
  const repository = { ...findRepository(makeRepo({})), home: tempFolder() };
  const path = join(repository.runtime, "journal.sqlite");
  cpSync(join(fixture, "journal.sqlite"), path);
  const expected = JSON.parse(readFileSync(join(fixture, "status.json"), "utf8"));
  expect(new StatusReader(repository).status(Date.UTC(2026, 11))).toMatchObject(expected);

  const simulation = new Simulation(1);
  simulation.resume(new Journal({ path, reducer: campaignReducer }).events());
  await simulation.finish();
  const { end, tickets, plan } = simulation.journal.state().campaign;
  expect(plan.proof).toBe("report");
  expect(end.ending).toBe("completed");
  expect(new Set(tickets.map(({ phase }) => phase.name))).toEqual(new Set(["done"]));
});

test.each([
  [true, "gate", "report"],
  [true, "off", "off"],
  [false, "gate", "gate"],
])("a campaign from before the gate (%s) whose plan is read again as %s has %s", async (older, proof, migrated) => {
  const scenario = new Scenario();
  await scenario.accept({ older, proof });
  const state = scenario.journal.state();
  const sealed = { type: "plan.sealed", plan: scenario.terms.plan, forAll: true, seq: state.seq + 1, at: 0 };
  expect(state.campaign.plan.proof).toBe(migrated);
  // The plan is the same as before, so no job is interrupted.
  expect(evolve(state, sealed).campaign).toEqual(state.campaign);
});
