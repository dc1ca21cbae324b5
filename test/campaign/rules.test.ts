// Rules that need a closer look at the state than the transcripts in testdata/ give.
import { expect, test } from "vitest";
import { refusal } from "../../src/campaign/decide.ts";
import { pollToRecord } from "../../src/campaign/queue/rules.ts";
import { advisorReplySchema } from "../../src/campaign/replies.ts";
import { verification } from "../tools/simulator/jobs.ts";
import { brief, COMMIT, Scenario } from "./scenario.ts";

const HOUR_MS = 3_600_000;
const grade = (verdict) => ({ type: "grade.given", grade: { verdict, summary: "So.", findings: [] } });

async function verified(outcome, options) {
  const scenario = await Scenario.advised([brief("main")], options);
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT });
  await scenario.from("verify", { type: "candidate.committed", commit: COMMIT });
  await scenario.from("verify", { type: "candidate.verified", verification: verification(COMMIT, outcome) });
  return scenario;
}

test("a pass: the worker is stopped, the branch moves, and only then is the ticket done", async () => {
  expect(await (await verified("pass")).from("grade", grade("pass"))).toBe(
    "job.stopped ticket.landed branch.moved ticket.ended ticket.tidied campaign.ended => terminal",
  );
});

test.each(["flaky", "needs_approval", "uncovered"])(
  "%s: a yes verifies again, and a no fails the attempt",
  async (outcome) => {
    const [yes, no] = [await verified(outcome), await verified(outcome)];
    expect(await yes.answer(true)).toBe("job.requested(verify) job.bound job.activated => wait");
    expect(await no.answer(false)).toBe("job.requested(grade) job.bound job.activated => wait");
    expect(await no.from("grade", grade("pass"))).toBe(
      "job.stopped job.requested(reflect) job.bound job.activated => wait",
    );
  },
);

test("a report with another nonce counts for nothing", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  expect(await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT, nonce: "old" })).toBe(
    "=> wait",
  );
  expect(scenario.campaign.tickets[0].attempts[0].summary).toBeNull();
});

test("the deadline ends an attended campaign, and is a question after a suspend", async () => {
  const [attended, suspended] = [await Scenario.advised([brief("main")]), await Scenario.advised([brief("main")])];
  attended.now = suspended.now = 24 * HOUR_MS;
  expect(await attended.advance()).toBe("campaign.ended => terminal");
  expect(attended.campaign.end.ending).toBe("expired");
  expect(await suspended.fact({ type: "session.resumed", jumpMs: 24 * HOUR_MS })).toBe("question.asked => needs_human");
  expect(await suspended.answer(true)).toBe("=> wait");
  expect(suspended.campaign.deadlineAt).toBe(48 * HOUR_MS);
});

test("while Codex is parked, its tickets hold no place and Claude's go on", async () => {
  const scenario = await Scenario.advised([brief("a", "long"), brief("b")], { maxParallel: 1 });
  await scenario.fact({ type: "engine.parked", engine: "codex", until: HOUR_MS, message: "Spent." });
  await scenario.from("work", { type: "job.interrupted", cause: "quota", message: "Spent." });
  expect(scenario.campaign.jobs.map(({ ticket, status }) => `${ticket} ${status}`)).toEqual(["a waiting", "b running"]);
});

test("no more checks run at once than there are cores", async () => {
  const scenario = await Scenario.advised([brief("a"), brief("b")], { maxVerifications: 1 });
  for (const _ of "ab") await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT });
  expect(scenario.campaign.jobs.filter(({ kind }) => kind === "verify").map(({ status }) => status)).toEqual([
    "running",
    "waiting",
  ]);
});

test("an advance is bounded, and the next goes on from the journal", async () => {
  const scenario = await Scenario.advised(
    Array.from({ length: 10 }, (_, index) => brief(`t${index}`)),
    { maxParallel: 10 },
  );
  expect(scenario.boundary).toBe("step_limit");
  expect(await scenario.advance()).toMatch(/=> wait$/);
  expect(scenario.campaign.jobs).toHaveLength(10);
});

test("an outage waits longer each time, and then asks", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const outage = { type: "job.interrupted", cause: "outage", message: "Overloaded." };
  for (const waitMs of [5000, 30_000]) {
    await scenario.from("work", outage);
    scenario.now += waitMs - 1;
    expect(await scenario.advance()).toBe("=> wait");
    scenario.now += 1;
    expect(await scenario.advance()).toBe("job.bound job.activated => wait");
  }
  expect(await scenario.from("work", outage)).toBe("question.asked => needs_human");
  expect(scenario.campaign.tickets[0].attempts).toHaveLength(1);
});

test.each([
  [[brief("a", "short", ["b"]), brief("b", "short", ["a"]), brief("c")], "cycle: a, b"],
  [[brief("a", "short", ["a"])], "cycle: a"],
  [[brief("a", "short", ["z"])], "not a ticket"],
  [[brief("a"), brief("a")], "is taken"],
  [[brief("../a")], "pattern"],
  [Array.from({ length: 51 }, (_, index) => brief(`t${index}`)), "50"],
])("a bad graph is refused: %#", (tickets, message) => {
  expect(
    advisorReplySchema({ maySplit: true }).safeParse({
      change: { title: "T", branch: "t" },
      tickets,
      unrelated_failures: [],
    }).error.issues[0].message,
  ).toContain(message);
});

test("guidance restarts a grader, and is refused once the ticket has passed", async () => {
  const scenario = await verified("pass");
  const guidance = { type: "ticket.guided", ticket: "main", words: "Keep the old names." };
  scenario.loop.order(guidance);
  expect(await scenario.advance()).toBe("job.bound job.activated => wait");
  const { id, nonce } = scenario.campaign.jobs.find(({ kind }) => kind === "grade");
  scenario.facts.record("grade", { job: id, nonce, ...grade("pass") });
  expect(refusal(scenario.journal.state(), guidance)).toContain("has already passed");
});

test("dropping a part and the one that it blocks reopens the goal, which is judged without them", async () => {
  const parts = [brief("a"), brief("b"), brief("c", "short", ["b"])];
  const scenario = await Scenario.advised(parts.map((part) => ({ ...part, criteria: [`${part.key} works.`] })));
  const drop = (ticket) => scenario.loop.order({ type: "ticket.dropped", ticket, words: "Not now." });
  drop("b");
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT });
  await scenario.from("verify", { type: "candidate.committed", commit: COMMIT });
  await scenario.from("verify", { type: "candidate.verified", verification: verification(COMMIT, "pass") });
  await scenario.from("grade", grade("pass"));
  expect(scenario.campaign.end.ending).toBe("blocked");
  drop("c");
  expect(await scenario.advance()).toContain("attempt.started job.requested(verify)");
  expect(scenario.campaign.tickets[0]).toMatchObject({
    brief: { criteria: ["a works."] },
    notes: [expect.stringMatching(/"b" is dropped.*Not now/), expect.stringContaining('"c" is dropped')],
  });
});

test("a revoked token is asked about with no queue too, and the question goes when a poll succeeds", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const [failed, fine] = [true, false].map((needsHuman) => ({
    result: needsHuman ? "failed" : "waiting",
    notes: [],
    needsHuman,
  }));
  expect(pollToRecord(scenario.campaign, fine)).toBeNull();
  expect(await scenario.fact(pollToRecord(scenario.campaign, failed))).toBe("question.asked => needs_human");
  expect(pollToRecord(scenario.campaign, failed)).toBeNull();
  expect(await scenario.fact(pollToRecord(scenario.campaign, fine))).toBe("=> wait");
});
