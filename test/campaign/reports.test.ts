// What OMS takes from a worker's report, and what it runs on a worker's word.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { previewSchema } from "../../src/campaign/replies.ts";
import { launchIn } from "../../src/cli/run-result.ts";
import { requireAnswers } from "../../src/jobs/worker-report.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

test("work that ends without an answer to each note counts as not reported", () => {
  const end = (status, answers) => () => requireAnswers([{ place: null, text: "Why?" }], { status, answers });
  for (const answers of [undefined, [" \n"]])
    expect(end("done", answers)).toThrow(expect.objectContaining({ reason: "silent" }));
  expect(end("done", ["Because."])).not.toThrow();
  expect(end("blocked")).not.toThrow();
});

test("a start command is taken only if a terminal shows all of it", () => {
  const isTaken = (start) => previewSchema.safeParse({ start }).success;
  const hidden = ["npm start \x1b]0;;touch x;\x07", `touch x${"\n".repeat(99)}npm start`, `a;${" ".repeat(400)}b`];
  expect(hidden.filter(isTaken)).toEqual([]);
  expect(isTaken("cd web && PORT=3000 npm run dev -- --title 'Café'")).toBe(true);
});

test("`oms --run` starts none of the result's own files unasked", async () => {
  const work = tempFolder();
  const planted = [".oms-home/.bashrc", ".venv/bin/bash", "node_modules/.bin/bash"];
  writeFiles(work, Object.fromEntries(planted.map((path) => [path, "#!/bin/sh\necho planted\n"])));
  for (const path of planted) chmodSync(join(work, path), 0o755);
  const plan = { setup: null, env: {} };
  expect(launchIn(work, null, plan).env).toEqual({});
  const { program, args, env } = launchIn(work, "echo $HOME", plan);
  expect((await execa(program, args, { cwd: work, env })).stdout).toBe(join(work, ".oms-home"));
});
