import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { isLeftOver } from "../../src/platform/folders.ts";

test("a folder is left over once its process has ended, reaped or not", async () => {
  // The shell becomes a program that never reaps its child.
  const parent = spawn("sh", ["-c", "tail -f /dev/null & echo $!; exec cat"]);
  onTestFinished(() => parent.kill());
  const child = Number((await once(parent.stdout, "data"))[0]);
  parent.stdin.write("ready\n");
  await once(parent.stdout, "data");
  expect(isLeftOver(`${child}-run`)).toBe(false);
  process.kill(child, "SIGKILL");
  await expect.poll(() => isLeftOver(`${child}-run`), { timeout: 60_000 }).toBe(true);
});
