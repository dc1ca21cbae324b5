import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { procFile } from "../../src/platform/proc.ts";
import { markedProcesses } from "../../src/tmux/processes.ts";

test("a mark at the end of a large environment is found, and a process that has gone reads as empty", async () => {
  const env = { PATH: process.env.PATH, ONE: "1".repeat(100_000), TWO: "2".repeat(100_000), MARK: `${process.pid}` };
  const child = spawn("cat", { env });
  onTestFinished(() => void child.kill());
  child.stdin.write("\n");
  await once(child.stdout, "data");
  expect(procFile(child.pid, "environ").split("\0")).toContain(`TWO=${env.TWO}`);
  expect(markedProcesses((variable) => variable === `MARK=${env.MARK}`)).toEqual([child.pid]);
  child.kill();
  await once(child, "exit");
  expect(procFile(child.pid, "environ")).toBe("");
});

test("a marked process is found while it is starting another program", () => {
  const again = 'exec sh -c "$0" "$0"';
  const child = spawn("sh", ["-c", again, again], { env: { PATH: process.env.PATH, MARK: `${process.pid}` } });
  onTestFinished(() => void child.kill());
  for (let scan = 0; scan < 100; scan++)
    expect(markedProcesses((variable) => variable === `MARK=${process.pid}`)).toEqual([child.pid]);
});
