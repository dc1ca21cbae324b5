import { expect, test } from "vitest";
import { decide } from "../../src/campaign/decide.ts";
import { eventSchema } from "../../src/campaign/events.ts";
import { QUESTIONS } from "../../src/campaign/question/kinds.ts";
import { simulate } from "../tools/simulator/simulation.ts";
import { brief, COMMIT, Scenario } from "./scenario.ts";

test("400 seeded campaigns keep every invariant, and between them reach every event and question", async () => {
  const reached = new Set();
  for (let seed = 1; seed <= 400; seed++)
    for (const { type, question, cause, screenshots } of await simulate(seed))
      for (const name of [type, question?.kind, cause, screenshots && "screenshots"]) reached.add(name);
  const types = eventSchema.options.map(({ shape }) => shape.type.value);
  const all = [...types, ...Object.keys(QUESTIONS), "missing", "screenshots"];
  expect(all.filter((name) => !reached.has(name))).toEqual([]);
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
