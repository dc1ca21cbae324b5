// The files in recorded/ are the output of the real runners.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { titlesOf } from "../../src/ecosystems/census.ts";
import { collect } from "../../src/ecosystems/registry.ts";
import { parseJunit } from "../../src/verify/census/junit.ts";

const recorded = (name) => readFileSync(new URL(`recorded/${name}.txt`, import.meta.url), "utf8");
const censusesOf = (text) => collect(({ census }) => census?.readOutput?.(text.split("\n")));
const rows = (tests) => tests.map(({ status, file, name }) => `${status} ${file}: ${name}`).sort();

const DENO = [
  "failed broken_test.ts: ",
  "failed calc_test.ts: subtract > takes away",
  ...["adds", "prints", "subtract", "subtract > keeps"].map((name) => `passed calc_test.ts: ${name}`),
  "skipped calc_test.ts: later",
];

test.each([
  [
    "ctest",
    ["failed : crashes", "failed : missing", "failed : takes away. Twice", "passed : adds"],
    ["skipped : off", "skipped : skips"],
  ],
  [
    "mix",
    ["failed test/calc_test.exs: CalcTest > subtract takes away"],
    ["passed", "passed", "skipped", "skipped"].map((status) => `${status} : an unnamed test`),
  ],
  [
    "bun",
    ["failed broken.test.ts: ", "failed calc.test.ts: subtract > takes away", "passed calc.test.ts: adds"],
    ["later", "some day"].map((name) => `skipped calc.test.ts: subtract > ${name}`),
  ],
  ["deno", DENO, []],
  ["deno-parallel", DENO, []],
])("one stack alone reads the output of %s", (name, some, rest) => {
  const found = censusesOf(recorded(name));
  expect(found.map(({ tests, cutShort }) => [rows(tests), cutShort])).toEqual([[[...some, ...rest], false]]);
});

test.each([
  ["ctest", "    Start 3"],
  ["bun", "(skip)"],
  ["deno", "subtract ..."],
])("%s is cut short when its summary is missing", (name, end) => {
  expect(censusesOf(recorded(name).split(end)[0])).toMatchObject([{ cutShort: true }]);
});

test("a Java test with only parameters for a name is found by its class", () => {
  const [test] = parseJunit('<testsuite><testcase classname="a.b.CalcTest$Sums" name="[1] 2, 3"/></testsuite>');
  expect(titlesOf(test)).toContain("class CalcTest");
});

// Written from the format's description: the test runner of .NET comes from NuGet.
test("reads a TRX report", () => {
  const report = `\uFEFF<?xml version="1.0"?><TestRun><Results>
    <UnitTestResult testId="1" testName="A.CalcTests.Adds(x: &quot;1&quot;)" outcome="Passed"/>
    <UnitTestResult testId="1" testName="Hangs" outcome="Timeout"/>
    <UnitTestResult testId="1" testName="Later" outcome="NotExecuted"/></Results>
    <TestDefinitions><UnitTest id="1"><TestMethod className="A.CalcTests, A"/></UnitTest></TestDefinitions></TestRun>`;
  expect(rows(collect(({ census }) => census?.readReport?.(report)))).toEqual([
    "failed A.CalcTests: CalcTests > Hangs",
    'passed A.CalcTests: CalcTests > Adds(x: "1")',
    "skipped A.CalcTests: CalcTests > Later",
  ]);
});

test("counts the tests of Microsoft.Testing.Platform from its summary", () => {
  const output =
    "failed Adds (1s 13ms)\n  at A\n\nTest run summary: Failed!\n  a.dll failed\n\n  total: 3\n  failed: 1\n  succeeded: 1\n  skipped: 1";
  const [{ tests }] = collect(({ census }) => census?.readOutput?.(output.split("\n")));
  expect(rows(tests)).toEqual(["failed : Adds", "passed : an unnamed test", "skipped : an unnamed test"]);
});
