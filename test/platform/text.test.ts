import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openLog } from "../../src/platform/log.ts";
import { fenced, printable, shellWord } from "../../src/platform/text.ts";
import { tempFolder } from "../support/repo.ts";

const pieces = [
  "\x1b",
  "[",
  "]",
  "2J",
  "0;",
  "\x07",
  "\x9b",
  "\r",
  "\n",
  "`",
  "```",
  "'",
  '"',
  "$(id)",
  "\\",
  "\u202e",
  "é",
  " ",
];
const hostile = fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((parts) => parts.join(""));

test("printable text holds nothing that a terminal obeys", () => {
  fc.assert(
    fc.property(hostile, (text) => !/[^\n\t\P{Cc}]|\u202e/u.test(printable(text))),
    { seed: 1, numRuns: 2000 },
  );
});

test("nothing inside a fence can close it", () => {
  fc.assert(
    fc.property(hostile, (text) => !text.includes(fenced(text).split("\n")[0])),
    { seed: 1, numRuns: 2000 },
  );
});

test("a quoted word reaches a program as it was", async () => {
  const words = fc.sample(hostile, { seed: 1, numRuns: 200 });
  const { stdout } = await execa("sh", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`]);
  expect(stdout.split("\0").slice(0, -1)).toEqual(words);
});

test("the log masks secrets, and stays JSON", () => {
  const path = join(tempFolder(), "logs", "oms.log");
  const token = ["ghp", "a".repeat(36)].join("_");
  const err = new Error(`push to https://me:hunter2hunter2@example.com failed with ${token}`);
  openLog(path, "test").warn(
    { err, headers: { authorization: `Bearer ${"b".repeat(30)}` }, password: "correct-horse" },
    "kept",
  );
  const line = readFileSync(path, "utf8");
  expect(line).not.toMatch(/hunter2|aaaa|bbbb|correct-horse/);
  expect(JSON.parse(line)).toMatchObject({ msg: "kept", password: "[redacted]" });
});
