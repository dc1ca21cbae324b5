import { expect, test } from "vitest";
import { either, expectCompleted, FIX, fault, gate, oneTicket, rehearse } from "../support/campaign.ts";
import { claudeAllowance } from "../tools/rehearsal/anthropic.ts";
import { retiredModel } from "../tools/rehearsal/faults.ts";

const lastPrompt = ({ messages }) =>
  messages
    .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .map(({ text }) => text)
    .join("\n");

test("the conductor's model is told what it missed, its limit holds up no Codex role and no check, a message at the limit is sent only when repeated, and /model replaces a refused model", async () => {
  const held = gate("worker");
  const grader = gate("grader");
  const limit = () => ({
    status: 429,
    headers: claudeAllowance({ resetsAt: Math.ceil(Date.now() / 1000) + 3600, window: "five_hour" }),
    body: { type: "error", error: { type: "rate_limit_error", message: "limit" } },
  });
  let isRetired = false;
  const intercept = either(
    (turn, role) => (isRetired && role === "conductor" && !/haiku/.test(turn.model) ? retiredModel(turn) : undefined),
    grader.intercept,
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
  await rehearsal.until("the grader", () => grader.reached);
  await rehearsal.until("the turn's end", async () => (await rehearsal.screen()).includes("(scripted) running"));

  isRetired = true;
  grader.release();
  await rehearsal.finish();
  await rehearsal.until("the report", () =>
    /conductor cannot answer: .*\/model/.test(rehearsal.state().lastRepair?.what),
  );
  expectCompleted(await rehearsal.status(), "pass/pass");
  await rehearsal.type("/model haiku");
  await rehearsal.until("Claude's question", async () => /❯ 1\. Yes, switch/.test(await rehearsal.screen()));
  rehearsal.client.write("\r");
  await rehearsal.until("the new model", async () => /Set model to/.test(await rehearsal.screen()));
  await rehearsal.say("How did it go?", "read_status");
  await rehearsal.until("the ending", async () => (await rehearsal.screen()).includes("git diff"));
  expect(rehearsal.turns("conductor").at(-1).model).toContain("haiku");
});
