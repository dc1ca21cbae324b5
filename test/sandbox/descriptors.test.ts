import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { writeFiles } from "../support/repo.ts";
import { BINARY, changed, PROJECT, settings } from "../verify-command/support.ts";

test("a file that the operator's shell holds open does not reach a check", async () => {
  const repo = changed(
    { ...PROJECT, ".oms.json": settings("! grep -q private /proc/self/fd/200 && node --test") },
    { "a.md": "" },
  );
  const folder = dirname(repo);
  writeFiles(folder, { "notes.txt": "private\n" });
  const { stdout } = await execa(
    "bash",
    ["--norc", "-c", '"$@" 200<../notes.txt', "-", process.execPath, BINARY, "--json"],
    {
      cwd: repo,
      env: { HOME: join(folder, "home") },
      reject: false,
    },
  );
  expect(JSON.parse(stdout).verdict).toBe("pass");
});
