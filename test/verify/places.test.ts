import { expect, test } from "vitest";
import { sha256 } from "../../src/platform/digest.ts";
import { lineOfTest, logPlaces } from "../../src/verify/findings/places.ts";
import { writeFiles } from "../support/repo.ts";
import { openCheck } from "./support.ts";

const PATHS = ["packages/core/src/tip.ts", "a/index.ts", "b/index.ts", "tip.py", "src/lib.rs"];

test.each([
  ["src/tip.ts(12,3): error TS2322: Wrong", "packages/core/src/tip.ts", 12],
  ["/oms/work/a/index.ts\n  7:1  error  Unexpected var  no-var", "a/index.ts", 7],
  ["./b/index.ts:4:9 lint/style/useConst ━━━", "b/index.ts", 4],
  ['  File "/oms/work/tip.py", line 3, in <module>', "tip.py", 3],
  ["error: unused variable\n --> src/lib.rs:20:9", "src/lib.rs", 20],
  ["[warn] a/index.ts", "a/index.ts", null],
])("the place in %j", (log, path, line) => {
  expect(logPlaces(log, "", PATHS)).toEqual([{ path, line }]);
});

test("a warning that the base had, a dependency and an ambiguous name are not places", () => {
  const log = "tip.py:9: old warning\ntip.py:2: new error\nindex.ts:1\n/oms/work/node_modules/x/tip.py:5";
  expect(logPlaces(log, "tip.py:8: old warning", PATHS)).toEqual([{ path: "tip.py", line: 2 }]);
});

test("a test is told from its namesake in another suite", () => {
  const text = "describe('a', () => {\n  it('works');\n});\ndescribe('b', () => {\n  it('works');\n});";
  expect([lineOfTest(text, ["b", "works"]), lineOfTest(text, ["gone"])]).toEqual([5, null]);
});

test("every verification scans for secrets, except in the history that was scanned before", async () => {
  const subject = await openCheck("true", { files: { "notes.md": "" } });
  writeFiles(subject.repo, { "notes.md": `Notes\nghp_${sha256("made up").slice(0, 36)}\n` });
  const found = await subject.verify();
  expect([found.verdict, found.places[0]]).toMatchObject(["fail", { path: "notes.md", line: 2 }]);
  expect((await subject.verify({ scanned: [found.commit] })).verdict).toBe("pass");
});
