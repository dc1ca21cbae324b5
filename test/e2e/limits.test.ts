import { expect, test } from "vitest";
import { ADDER, FIX, gate, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { git, writeFiles } from "../support/repo.ts";

const withLimits = (limits) => ({ ".oms.json": JSON.stringify({ ...JSON.parse(ADDER[".oms.json"]), limits }) });
const largestObject = (repo) =>
  Math.max(...git(repo, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n").map(Number));

test("a worker past a limit is told which, its huge file is never stored, and a raised limit holds from the answer or the revival on", async () => {
  const worker = gate("worker", ({ results }) => results.length === 2);
  const swarm = "for n in $(seq 150); do tail -f /dev/null & done; wait";
  const huge = `head -c 3M /dev/zero > huge.bin; ${FIX}`;
  const rehearsal = rehearse(oneTicket([{ run: [huge] }]), {
    files: { ...ADDER, ...withLimits({ processes: 100, file_mb: 1 }) },
    intercept: worker.intercept,
    config: { retry_seconds: [0] },
  });
  const [attempt] = rehearsal.script.tickets[0].attempts;
  await rehearsal.begin();
  await rehearsal.until("the huge file", () => worker.reached);
  attempt.run = [swarm];
  await rehearsal.say("Add negative numbers too", "advance_campaign", { order: { kind: "replan" } });
  await rehearsal.until("the order", () => rehearsal.events("ticket.replanned").length > 0);
  worker.release();
  expect(rehearsal.events("ticket.replanned")[0].files).not.toBeNull();

  await rehearsal.finish();
  expect(rehearsal.events("job.interrupted").map(({ cause }) => cause)).toEqual(["limit", "limit"]);
  expect(JSON.stringify(rehearsal.turns("worker"))).toContain("ended for running more than 100 processes");
  const [question] = rehearsal.state().campaign.questions;
  expect(question.text).toContain("more than 100 processes");
  writeFiles(rehearsal.repo, withLimits({ processes: 500, file_mb: 1 }));
  attempt.run = [huge];
  await rehearsal.answer(question, "I raised it");
  expect(rehearsal.state().campaign.plan.limits.processes).toBe(500);

  await rehearsal.finish();
  expect((await rehearsal.status()).campaign.state).toBe("blocked");
  expect(lastSeenBy(rehearsal, "worker").assignment).toContain(
    "huge.bin is too large: it has 3 MiB, and the limit is 1",
  );
  expect(largestObject(rehearsal.repo)).toBeLessThan(10_000);
  writeFiles(rehearsal.repo, withLimits({ file_mb: 5 }));
  await rehearsal.say("The file may stay", "advance_campaign", { order: { kind: "revive", ticket: "main" } });
  await rehearsal.until("the revival", () => rehearsal.events("ticket.revived").length > 0);
  await rehearsal.finish();
  const { campaign } = await rehearsal.status();
  expect(git(rehearsal.repo, "cat-file", "-s", `${campaign.branch}:huge.bin`)).toBe(String(3 * 2 ** 20));
});
