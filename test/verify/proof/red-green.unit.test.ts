import { expect, test } from "vitest";
import { COUNTED } from "../../../src/ecosystems/census.ts";
import { reactionOf } from "../../../src/verify/proof/outcome.ts";
import { compareRuns, isVouchedFor } from "../../../src/verify/proof/red-green.ts";

const one = (name, status = "passed", file = "a.test") => ({ check: "test", file, name, status });
const run = (exit, tests, more = {}) => [
  { name: "test", exit, ended: null, output: "", census: tests && { tests, cutShort: false }, ...more },
];
const names = ({ failed, unloaded }) => [failed, unloaded].map((tests) => tests.map(({ name }) => name));
const expected = (fresh, testFiles = []) => ({ fresh, testFiles, likely: [] });

test("a new test that is missing on the base did not load, unless the base hung", () => {
  const green = run(0, [one("old"), one("new")]);
  const compared = (without) => names(compareRuns(without, green, expected([one("new")])));
  expect(compared(run(1, [one("old"), one("new", "failed")]))).toEqual([["new"], []]);
  expect(compared(run(1, [one("", "failed")]))).toEqual([[], ["new"]]);
  expect(compared(run(null, null, { ended: "timeout" }))).toEqual([["new"], []]);
  expect(compared(run(0, [one("old"), one("new", "skipped")]))).toEqual([[], []]);
});

test("a runner that names only failures still tells a test from a module that did not load", () => {
  const without = run(1, [one("test_rate", "failed", ""), one("tests.test_tax", "failed", "")]);
  const compared = compareRuns(without, run(0, [one(COUNTED, "passed", "")]), expected([], ["tests/test_tax.py"]));
  expect(names(compared)).toEqual([["test_rate"], ["tests.test_tax"]]);
});

test("an old test vouches for a new one in its file, and not for one in its package", () => {
  const [old, added] = [one("old", "failed"), one("new")];
  expect(isVouchedFor(added, [old], expected([added], ["a.test"]))).toBe(true);
  expect(isVouchedFor(added, [old], expected([added], ["a/new_test.go"]))).toBe(false);
  expect(isVouchedFor(added, [one("", "failed")], expected([added], ["a.test"]))).toBe(false);
});

const usual = run(0, [one("a")]);
test.each([
  ["a failed test", run(1, [one("a", "failed")]), usual, "noticed"],
  ["a linter that fails before the tests", run(1, null), usual, "refused"],
  ["a threshold that fails after them", run(1, [one("a")]), usual, "green"],
  ["a compiler's error", run(1, [one("", "failed")], { output: "no compile" }), usual, "refused"],
  ["a failure that is waived", run(1, [one("a"), one("b", "failed")]), run(1, [one("a"), one("b", "failed")]), "green"],
  ["a failed check with no census", run(1, null), run(0, null), "noticed"],
])("%s", (_, runs, own, kind) => {
  expect(reactionOf({ runs, buildFailed: false, durationMs: 0 }, own, [/no compile/]).kind).toBe(kind);
});

test("a runner that always stops before it reports a test does not let a mutant pass", () => {
  const runs = [{ name: "test", exit: 0, ended: null, output: "", census: { tests: [], cutShort: true } }];
  expect(reactionOf({ runs, buildFailed: false }, runs)).toEqual({ kind: "refused" });
});

test.each([
  ["a set-up hook fails, and its tests are skipped", [one("old"), one("new", "skipped"), one("", "failed")], ["new"]],
  ["a hook fails under a name of its own", [one('"before all" hook', "failed")], ["old", "new"]],
  ["every test passes, and an error goes unhandled", [one("old"), one("new"), one("", "failed")], ["new"]],
  ["the title is computed, and the test fails", [one("old"), one("new 7", "failed")], ["new"]],
  ["the title is computed, and another test fails", [one("old", "failed"), one("new 7")], ["old"]],
  ["another file fails", [one("old"), one("new"), one("", "failed", "b.test")], []],
])("on the base %s", (_, tests, red) => {
  const compared = compareRuns(run(1, tests), run(0, [one("old"), one("new")]), expected([one("new")]));
  expect(names(compared)).toEqual([red, []]);
});
