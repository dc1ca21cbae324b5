import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addNotes, MAX_NOTES_CHARS, readNotes } from "../../src/runtime/notes.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

function notes(files) {
  const root = tempFolder();
  writeFiles(root, files);
  return { scope: { repository: { root }, log: { warn() {} } }, path: join(root, ".oms/notes.md") };
}

test("the notes stay bounded, hold each lesson once, and keep the operator's own lines", () => {
  const { scope, path } = notes({ ".oms/notes.md": "\ufeffMine.\r\n- Mine too." });
  for (let number = 0; number < 100; number++) addNotes(scope, [`Lesson ${number}:\n${"x".repeat(100)}`, "Once."]);
  const text = readFileSync(path, "utf8");
  expect(text.length).toBeLessThanOrEqual(MAX_NOTES_CHARS + 2);
  expect(text).toMatch(/^Mine\.\r\n- Mine too\.\r\n- \d{4}-/);
  expect([text.includes("Lesson 0:"), text.includes("Lesson 99: x"), text.split("Once.").length]).toEqual([
    false,
    true,
    2,
  ]);
  expect(readNotes(scope)).toBe(text.trim());
});

test("a link in place of the notes is neither read nor replaced", () => {
  const { scope, path } = notes({ ".oms/other": "Private." });
  symlinkSync("other", path);
  addNotes(scope, ["A trap."]);
  expect([readNotes(scope), readFileSync(path, "utf8")]).toEqual([null, "Private."]);
});
