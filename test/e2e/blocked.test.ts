import { expect, test } from "vitest";
import { FIX, oneTicket, rehearse } from "../support/campaign.ts";

const report = (status, summary) => ({ call: "mcp__oms__report", input: { status, summary } });
const goal = (status) => ({ call: "goals__update_goal", input: { status } });

test.each([
  ["reports blocked and completes its goal", [report("blocked", "Which key?"), goal("complete")], "Which key?"],
  ["blocks its goal and completes it", [goal("blocked"), report("done", "Fine."), goal("complete")], "That is all."],
])("a Codex worker that %s is blocked, with its reason", async (_, calls, reason) => {
  const rehearsal = rehearse(oneTicket([{ run: [FIX], calls, report: "silent" }], "long"));
  await rehearsal.begin();
  const ended = async () => ["needs_human", "completed"].includes((await rehearsal.status()).campaign?.state);
  await rehearsal.until("a question or the end", ended);
  expect((await rehearsal.status()).campaign).toMatchObject({
    state: "needs_human",
    reason: expect.stringContaining(reason),
  });
  // Codex's own prompt says to wait three turns.
  expect(JSON.stringify(rehearsal.turns("worker")[0].body)).toMatch(
    /does not hold for OMS's `report`.*needs no blocked audit/,
  );
});
