import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LimitWatch } from "../../src/sandbox/limits.ts";
import { unconfined } from "../../src/sandbox/unconfined.ts";
import { commitAll, tempFolder, writeFiles } from "../support/repo.ts";
import { openCheck } from "../verify/support.ts";

const limits = { memory_mb: 150, processes: 20, disk_mb: 30, file_mb: 1 };
const HOLD = "tail -f /dev/null";
const eat = `node -e 'globalThis.kept = Buffer.alloc(200e6, 1); setInterval(() => {}, 1000)'`;

test.each([
  ["using more than 150 MiB of memory", eat, {}],
  ["using more than 150 MiB of memory", eat, { sandbox: unconfined }],
  ["using more than 150 MiB of memory", `head -c 200M /dev/zero > /dev/shm/held; ${HOLD}`, {}],
  ["running more than 20 processes", `for n in $(seq 30); do (setsid ${HOLD} &); done; ${HOLD}`, {}],
  ["writing more than 30 MiB to disk", `for to in . ~ /tmp; do head -c 25M /dev/zero > $to/big; done; ${HOLD}`, {}],
])("a check is ended for %s: %s", async (why, command, options) => {
  const subject = await openCheck(`if test -e greedy; then ${command}; fi`, { plan: { limits }, ...options });
  await subject.sh("touch greedy");
  expect((await subject.verify()).problems).toEqual([expect.stringContaining(`the check test was ended for ${why}`)]);
});

test("a folder on another file system counts too", async () => {
  const other = mkdtempSync("/dev/shm/oms-test-");
  const watch = new LimitWatch(process.pid, [tempFolder(), other], { ...limits, disk_mb: 2 });
  onTestFinished(() => [watch.stop(), rmSync(other, { recursive: true })]);
  expect(await watch.diskExcess()).toBeNull();
  writeFileSync(join(other, "big"), Buffer.alloc(8e6, 1));
  expect(await watch.diskExcess()).toEqual({ limit: "disk_mb", max: 2 });
});

test("memory that processes share counts once", async () => {
  const forks = `python3 -c 'import os, time; kept = b"x" * 60_000_000; os.fork(); os.fork(); time.sleep(1.2)'`;
  const { verifier, base } = await openCheck("true", { plan: { limits } });
  expect(await verifier.run(base, forks)).toMatchObject({ exit: 0 });
});

test("a new file past the limit is named as too large, and one that was that large before may change", async () => {
  const checks = [{ name: "test", run: "test -s old.bin", covers: ["*.bin"], timeoutSeconds: 60 }];
  const subject = await openCheck("", { files: { "old.bin": Buffer.alloc(2e6) }, plan: { limits, checks } });
  writeFiles(subject.repo, { "old.bin": Buffer.alloc(2e6 + 1) });
  expect((await subject.verify()).verdict).toBe("pass");
  writeFiles(subject.repo, { "new.bin": Buffer.alloc(2e6 + 2) });
  expect(await subject.verify({ candidate: commitAll(subject.repo) })).toMatchObject({
    verdict: "fail",
    problems: [expect.stringMatching(/^new\.bin is too large: it has 2 MiB, and the limit is 1 MiB\./)],
  });
});
