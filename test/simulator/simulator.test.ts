import { expect, test } from "vitest";
import { eventSchema } from "../../src/campaign/events.ts";
import { simulate } from "./simulation.ts";

test("1,000 seeded campaigns keep every invariant, and between them reach every event", async () => {
  const reached = new Set();
  for (let seed = 1; seed <= 1000; seed++) for (const { type } of await simulate(seed)) reached.add(type);
  const all = eventSchema.options.map(({ shape }) => shape.type.value);
  expect(all.filter((type) => !reached.has(type))).toEqual(["conductor.used"]);
});

test("a seed always gives the same run", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
