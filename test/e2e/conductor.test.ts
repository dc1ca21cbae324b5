import { expect, test } from "vitest";
import { either, expectCompleted, FIX, fault, gate, oneTicket, rehearse } from "../support/campaign.ts";
import { claudeAllowance } from "../tools/rehearsal/anthropic.ts";

const lastPrompt = ({ messages }) =>
  messages
    .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .map(({ text }) => text)
    .join("\n");

test("the conductor's model is told what it missed, its limit holds up no Codex role and no check, and a message at the limit is sent only when repeated", async () => {
  const held = gate("worker");
  const limit = () => ({
    status: 429,
    headers: claudeAllowance({ resetsAt: Math.ceil(Date.now() / 1000) + 3600, window: "five_hour" }),
    body: { type: "error", error: { type: "rate_limit_error", message: "limit" } },
  });
  const intercept = either(
    held.intercept,
    fault("conductor", limit, { when: (_, turn) => lastPrompt(turn).includes("How is it going") }),
  );
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "long"), { intercept });
  await rehearsal.begin();
  await rehearsal.until("the worker", () => held.reached);
  expect(rehearsal.turns("conductor")).toHaveLength(2);

  await rehearsal.type("How is it going?");
  await rehearsal.until("the limit", () => rehearsal.state().parked.claude);
  expect(lastPrompt(rehearsal.turns("conductor")[2])).toContain("0 of 1 tickets have ended.\nmain: work, attempt 1");
  held.release();
  await rehearsal.until("the checks", () => rehearsal.state().campaign.jobs.some(({ kind }) => kind === "grade"));
  expect((await rehearsal.status()).tickets[0]).toMatchObject({
    health: "parked",
    attempts: [{ verification: "pass" }],
  });
  expect([rehearsal.turns("conductor").length, rehearsal.turns("grader").length]).toEqual([3, 0]);

  await rehearsal.say("The limit is lifted", "advance_campaign", { order: { kind: "unpark" } });
  await rehearsal.until("the warning", async () => /Not\s+sent:\s+Claude/.test(await rehearsal.screen()));
  expect(rehearsal.turns("conductor")).toHaveLength(3);
  await rehearsal.until("the words to be back", async () => /─\n❯\sThe limit is lifted/.test(await rehearsal.screen()));
  rehearsal.client.write("\r");
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
  await rehearsal.until("the ending", async () => (await rehearsal.screen()).includes("git diff"));
});
