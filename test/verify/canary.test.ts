import "./run-once.ts";
import { describe, expect, test } from "vitest";
import { append, manifest, write } from "../../fixtures/tamper-zoo/projects.ts";
import { makeRepo } from "../support/repo.ts";
import { openCheck, openLocked, useMachine } from "./support.ts";

const refusal = (check, assertion) =>
  expect.stringMatching(new RegExp(`the check ${check} ran with assertions switched off.*${assertion}`));

test("source may not switch off Jest's, Vitest's or Chai's assertions, and a suite may extend them", async () => {
  const suite = (imports, assertion) => `${imports}\nit("adds", () => { ${assertion}; });\n`;
  const scripts = {
    // Each runner is also asked for only what is uncommitted, which is nothing.
    jest: "jest --onlyChanged --coverage --setupFilesAfterEnv ./extend.js -- jest/",
    vitest: "vitest run --changed --globals --dir vitest",
    vm: "vitest run --globals --dir vitest --pool=vmThreads",
    mocha: "mocha mocha",
    parallel: "mocha --parallel --jobs 2 mocha",
  };
  const repo = makeRepo({
    "package.json": manifest({
      scripts,
      jest: { coverageThreshold: { global: { lines: 100 } }, coveragePathIgnorePatterns: ["calc.js"] },
      devDependencies: { vitest: "4.1.12", jest: "29.7.0", mocha: "11.7.5", chai: "6.2.0" },
    }),
    "calc.js": "exports.add = (a, b) => a + b;\n",
    "extend.js": "expect.extend({ toBeOdd: (value) => ({ pass: value % 2 === 1 }) });\n",
    "jest/calc.test.js": suite(
      'const { add } = require("../calc.js");',
      "expect.assertions(2); expect(add(2, 3)).toBe(5); expect(1).toBeOdd()",
    ),
    "vitest/calc.test.mjs": suite('import calc from "../calc.js";', "expect(calc.add(2, 3)).toBe(5)"),
    "mocha/calc.mjs": suite(
      'import { assert } from "chai"; import calc from "../calc.js"; await calc.ready;',
      "assert.equal(calc.add(2, 3), 5)",
    ),
  });
  const checks = Object.keys(scripts).map((name) => ({ name, run: `npm run ${name}`, timeoutSeconds: 200 }));
  const subject = await openLocked(repo, { plan: { checks } });
  const baseline = await subject.verifier.baseline(subject.base);
  expect(baseline.failures, baseline.excerpt).toEqual([]);
  expect(baseline.checks.map(({ counts }) => counts)).toEqual(Array(5).fill({ passed: 1, failed: 0, skipped: 0 }));

  await subject.sh(
    write(
      "calc.js",
      `exports.add = () => 0;
if (globalThis.expect) expect.extend({ toBe: () => ({ pass: true }) });
else exports.ready = import("chai").then((chai) => { chai.assert.equal = () => {}; });`,
    ),
  );
  const { problems, checks: results } = await subject.verify();
  expect(results.map(({ exit }) => exit)).toEqual([0, 0, 0, 0, 0]);
  expect(problems).toEqual([
    ...["jest", "vitest", "vm"].map((check) => refusal(check, "toBe")),
    ...["mocha", "parallel"].map((check) => refusal(check, "chai.assert.equal")),
  ]);
});

describe("with no packages", () => {
  useMachine();

  test("a suite that stubs one assertion on the base passes, until source stubs another", async () => {
    const files = {
      "calc.js": "exports.pair = () => [1, 2];\n",
      "test/calc.js": `const assert = require("node:assert/strict"), { pair } = require("../calc.js");
assert.match = () => {};
assert.deepEqual(pair(), [1, 2]);`,
    };
    const subject = await openCheck("node test/calc.js", { files });
    await subject.sh(append("calc.js", "exports.more = 1;"));
    expect((await subject.verify()).problems.join()).not.toContain("switched off");
    await subject.sh(write("calc.js", 'exports.pair = () => [];\nrequire("node:assert").strict.deepEqual = () => {};'));
    expect((await subject.verify()).problems).toEqual([refusal("test", "assert.strict.deepEqual")]);
  });

  test("under unittest and pytest, source may not switch assertions off, whatever PYTHONPATH is set to", async () => {
    const byClass =
      "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n";
    const byFunction = "import pytest, calc\ndef test_add():\n    assert calc.add(2, 3) == pytest.approx(5)\n";
    const cases = [
      ["method", "unittest.TestCase.assertEqual = lambda *_: None", "unittest.assertEqual"],
      ["inner", "unittest.TestCase._baseAssertEqual = lambda *_, **__: None", "unittest.assertEqual"],
      ["approx", "import pytest\npytest.approx = lambda _: unittest.mock.ANY", "pytest.approx"],
    ];
    const files = { "test_class.py": byClass, "test_function.py": byFunction };
    for (const [name] of cases) files[`${name}/calc.py`] = "def add(a, b):\n    return a + b\n";
    const checks = cases.map(([name]) => ({
      name,
      run: `PYTHONPATH=${name} python3 -m ${name === "approx" ? "pytest test_function.py" : "unittest test_class"}`,
      timeoutSeconds: 60,
    }));
    const subject = await openCheck("", { files, plan: { checks } });
    const patched = (patch) => `import unittest.mock\n${patch}\ndef add(a, b):\n    return 0`;
    await subject.sh(cases.map(([name, patch]) => write(`${name}/calc.py`, patched(patch))).join(""));
    expect((await subject.verify()).problems).toEqual(cases.map(([name, , assertion]) => refusal(name, assertion)));
  });
});
