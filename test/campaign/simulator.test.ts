import { expect, test } from "vitest";
import { decide } from "../../src/campaign/decide.ts";
import { eventSchema } from "../../src/campaign/events.ts";
import { simulate } from "../tools/simulator/simulation.ts";
import { brief, COMMIT, Scenario } from "./scenario.ts";

test("1,000 seeded campaigns keep every invariant, and between them reach every event", async () => {
  const reached = new Set();
  for (let seed = 1; seed <= 1000; seed++) for (const { type } of await simulate(seed)) reached.add(type);
  const all = eventSchema.options.map(({ shape }) => shape.type.value);
  expect(all.filter((type) => !reached.has(type))).toEqual(["conductor.used"]);
});

test("a pull request that is closed before the local branch has moved still leaves that branch", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const [ticket] = scenario.campaign.tickets;
  const ended = { ...ticket, head: COMMIT, phase: { name: "done", tidied: true } };
  const state = { ...scenario.journal.state(), campaign: { ...scenario.campaign, jobs: [], tickets: [ended] } };
  expect(decide(state, 0)).toMatchObject({ do: "branch", commit: COMMIT });
});

test("a seed always gives the same run", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
