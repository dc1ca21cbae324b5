import { expect, test } from "vitest";
import { ADDER, expectCompleted, FIX, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { git } from "../support/repo.ts";

test("a worker past a limit is ended and told which, and its huge file is named and never stored", async () => {
  const settings = { ...JSON.parse(ADDER[".oms.json"]), limits: { processes: 100, file_mb: 1 } };
  const swarm = "test -e tried || { touch tried; for n in $(seq 150); do tail -f /dev/null & done; wait; }";
  const script = oneTicket([{ run: [swarm, FIX, "head -c 3M /dev/zero > huge.bin"] }, { run: ["rm huge.bin"] }]);
  const rehearsal = rehearse(script, { files: { ...ADDER, ".oms.json": JSON.stringify(settings) } });
  expectCompleted(await rehearsal.play(), "fail/pass", "pass/pass");

  expect(rehearsal.events("job.interrupted").map(({ cause }) => cause)).toEqual(["limit"]);
  expect(JSON.stringify(rehearsal.turns("worker"))).toContain("ended for running more than 100 processes");
  expect(lastSeenBy(rehearsal, "worker").assignment).toContain(
    "huge.bin is too large: it has 3 MiB, and the limit is 1",
  );
  const sizes = git(rehearsal.repo, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n");
  expect(Math.max(...sizes.map(Number))).toBeLessThan(10_000);
});
