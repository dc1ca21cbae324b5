import { expect, test } from "vitest";
import { ADDER, expectCompleted, FIX, gate, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { git, writeFiles } from "../support/repo.ts";

const withLimits = (limits) => ({ ".oms.json": JSON.stringify({ ...JSON.parse(ADDER[".oms.json"]), limits }) });
const largestObject = (repo) =>
  Math.max(...git(repo, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n").map(Number));

test("a worker past a limit is ended and told which, and its huge file is named and never stored", async () => {
  const swarm = "test -e tried || { touch tried; for n in $(seq 150); do tail -f /dev/null & done; wait; }";
  const script = oneTicket([{ run: [swarm, FIX, "head -c 3M /dev/zero > huge.bin"] }, { run: ["rm huge.bin"] }]);
  const rehearsal = rehearse(script, { files: { ...ADDER, ...withLimits({ processes: 100, file_mb: 1 }) } });
  expectCompleted(await rehearsal.play(), "fail/pass", "pass/pass");

  expect(rehearsal.events("job.interrupted").map(({ cause }) => cause)).toEqual(["limit"]);
  expect(JSON.stringify(rehearsal.turns("worker"))).toContain("ended for running more than 100 processes");
  expect(lastSeenBy(rehearsal, "worker").assignment).toContain(
    "huge.bin is too large: it has 3 MiB, and the limit is 1",
  );
  expect(largestObject(rehearsal.repo)).toBeLessThan(10_000);
});

test("a limit that the operator raises holds from the answer or the revival on, and a replan stores no huge file", async () => {
  const worker = gate("worker", ({ results }) => results.length === 2);
  const swarm = "for n in $(seq 150); do tail -f /dev/null & done; wait";
  const huge = `head -c 3M /dev/zero > huge.bin; ${FIX}`;
  const rehearsal = rehearse(oneTicket([{ run: [huge] }]), {
    files: { ...ADDER, ...withLimits({ processes: 100, file_mb: 1 }) },
    intercept: worker.intercept,
    config: { retry_seconds: [] },
  });
  const [attempt] = rehearsal.script.tickets[0].attempts;
  await rehearsal.begin();
  await rehearsal.until("the huge file", () => worker.reached);
  attempt.run = [swarm];
  await rehearsal.say("Add negative numbers too", "advance_campaign", { order: { kind: "replan" } });
  await rehearsal.until("the order", () => rehearsal.events("ticket.replanned").length > 0);
  worker.release();
  expect(rehearsal.events("ticket.replanned")[0].files).not.toBeNull();
  expect(largestObject(rehearsal.repo)).toBeLessThan(10_000);

  await rehearsal.finish();
  const [question] = rehearsal.state().campaign.questions;
  expect(question.text).toContain("more than 100 processes");
  writeFiles(rehearsal.repo, withLimits({ processes: 500, file_mb: 1 }));
  attempt.run = [huge];
  await rehearsal.answer(question, "I raised it");
  expect(rehearsal.state().campaign.plan.limits.processes).toBe(500);

  await rehearsal.finish();
  expect((await rehearsal.status()).campaign.state).toBe("blocked");
  writeFiles(rehearsal.repo, withLimits({ file_mb: 5 }));
  await rehearsal.say("The file may stay", "advance_campaign", { order: { kind: "revive", ticket: "main" } });
  await rehearsal.until("the revival", () => rehearsal.events("ticket.revived").length > 0);
  await rehearsal.finish();
  const { campaign } = await rehearsal.status();
  expect(git(rehearsal.repo, "cat-file", "-s", `${campaign.branch}:huge.bin`)).toBe(String(3 * 2 ** 20));
});
