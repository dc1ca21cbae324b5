import { expect, test } from "vitest";
import { expectCompleted, FIX, fileOnBranch, gate, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";

const report = (status, summary) => ({ call: "mcp__oms__report", input: { status, summary } });
const goal = (status) => ({ call: "goals__update_goal", input: { status } });

test("a worker that reports blocked, or blocks its goal in Codex, costs no attempt, and only a typed answer resumes it", async () => {
  const held = gate("worker");
  // On the wake that brings the question, the conductor tries to answer it itself.
  const impostor = (turn, role) => {
    const question = rehearsal.state().campaign?.questions[0];
    if (role !== "conductor" || !question || impostor.tried) return held.intercept(turn, role);
    impostor.tried = true;
    return { call: "mcp__oms__advance_campaign", input: { order: { kind: "answer", question: question.id } } };
  };
  const attempts = [
    { run: ["echo mine > mine.txt"], calls: [report("blocked", "Which key?"), goal("complete")], report: "silent" },
    { run: [], calls: [goal("blocked"), report("done", "Fine."), goal("complete")], report: "silent" },
    { run: [FIX] },
  ];
  const rehearsal = rehearse(oneTicket(attempts, "long"), { intercept: impostor });
  const expectBlocked = async (reason) => {
    const { campaign, tickets } = await rehearsal.status();
    expect(campaign).toMatchObject({ state: "needs_human", reason: expect.stringContaining(reason) });
    expect(tickets[0]).toMatchObject({ activity: "working", health: "parked" });
  };
  await rehearsal.begin();
  await rehearsal.until("the worker", () => held.reached);
  rehearsal.client.write("half a sent");
  held.release();
  await rehearsal.until("the refusal", async () => (await rehearsal.screen()).includes("Refused"));
  expect((await rehearsal.screen()).split("❯").at(-1)).toContain("half a sent");
  await expectBlocked("Which key?");

  rehearsal.client.write("\x15");
  rehearsal.answers.push("The first one");
  await rehearsal.finish();
  await expectBlocked("That is all.");

  rehearsal.answers.push("Use plain addition");
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  expect(fileOnBranch(rehearsal, status, "mine.txt")).toBe("mine");
  expect(lastSeenBy(rehearsal, "worker").assignment).toContain("Answered: Use plain addition");
  expect(new Set(rehearsal.turns("worker").map(({ session }) => session)).size).toBe(1);
  // Codex's own prompt says to wait three turns.
  expect(JSON.stringify(rehearsal.turns("worker")[0].body)).toMatch(
    /does not hold for OMS's `report`.*needs no blocked audit/,
  );
});
