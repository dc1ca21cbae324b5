import { expect, test } from "vitest";
import { FIX, oneTicket, rehearse } from "../support/campaign.ts";

const report = (status, summary) => ({ call: "mcp__oms__report", input: { status, summary } });
const goal = (status) => ({ call: "goals__update_goal", input: { status } });

const WAYS = [
  { calls: [report("blocked", "Which key?"), goal("complete")], reason: "Which key?" },
  { calls: [goal("blocked"), report("done", "Fine."), goal("complete")], reason: "That is all." },
];

test("a Codex worker that reports blocked, or blocks its goal, is blocked with its reason, though it completes the goal", async () => {
  const attempts = WAYS.map(({ calls }) => ({ run: [FIX], calls, report: "silent" }));
  const rehearsal = rehearse(oneTicket(attempts, "long"));
  await rehearsal.begin();
  for (const { reason } of WAYS) {
    await rehearsal.finish();
    expect((await rehearsal.status()).campaign).toMatchObject({
      state: "needs_human",
      reason: expect.stringContaining(reason),
    });
    if (reason === WAYS[0].reason) await rehearsal.answer(rehearsal.state().campaign.questions[0], "The first one");
  }
  // Codex's own prompt says to wait three turns.
  expect(JSON.stringify(rehearsal.turns("worker")[0].body)).toMatch(
    /does not hold for OMS's `report`.*needs no blocked audit/,
  );
});
