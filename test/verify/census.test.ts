import "./run-once.ts";
import { expect, test } from "vitest";
import { append, manifest, write } from "../../fixtures/tamper-zoo/projects.ts";
import { readGoOutput } from "../../src/ecosystems/go/index.ts";
import { parseTap } from "../../src/verify/census/tap.ts";
import { uncountedIn } from "../../src/verify/census/uncounted.ts";
import { makeRepo, writeFiles } from "../support/repo.ts";
import { open, openCheck, openLocked } from "./support.ts";

const suite = (imports) => `${imports}
describe("calc", () => {
  it("adds", () => assert.equal(calc.add(2, 3), 5));
  it("has zero", () => assert.equal(calc.add(0, 0), 0));
  it.skip("waits", () => {});
});`;
const required = 'const assert = require("node:assert"), calc = require("../calc.js");';

test("counts the tests of Vitest, Jest, Mocha and tape, however a script starts them, from the public registry", async () => {
  // Each of these exits 1 for the red test, and then looks for the report that it asked for itself.
  const keeps = (command, word, file) => `${command} || { grep -q '${word}' ${file} && touch ${file}.kept; false; }`;
  const scripts = {
    vitest: "NODE_OPTIONS=--no-warnings vitest run --dir vitest",
    jest: "cross-env NODE_OPTIONS=--no-warnings jest --rootDir jest",
    mocha: "export NODE_OPTIONS=; mocha --no-warnings mocha",
    tape: "tape tape/*.js",
    piped: "tape tape/*.js | sed 's/^/  /'",
  };
  const onceOnly = {
    parallel: "mocha --parallel --jobs 2 mocha",
    launched: "node launch.js mocha",
    workers: 'NODE_OPTIONS="$NODE_OPTIONS --experimental-vm-modules" jest --rootDir esm --maxWorkers=2',
    joined: keeps("vitest run --dir vitest --pool=threads --reporter=junit --outputFile=a.xml", "<testcase", "a.xml"),
    spaced: keeps("vitest run --dir vitest --pool=vmForks --reporter junit --outputFile b.xml", "<testcase", "b.xml"),
    json: keeps(
      "vitest run --dir vitest --pool=vmThreads --reporter=json --outputFile=out/c.json",
      "numTotalTests",
      "out/c.json",
    ),
    named: keeps("jest --rootDir jest --json --outputFile=d.json", "numTotalTests", "d.json"),
  };
  const esm = 'import assert from "node:assert"; import calc from "../calc.js";';
  const repo = makeRepo({
    "package.json": manifest({
      scripts: { ...scripts, ...onceOnly },
      devDependencies: { vitest: "4.1.12", jest: "29.7.0", mocha: "11.7.5", tape: "5.9.0", "cross-env": "7.0.3" },
    }),
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "vitest/calc.test.mjs": suite(`import { describe, it } from "vitest"; ${esm}`),
    "jest/calc.test.js": suite(required),
    "esm/jest.config.json": "{}",
    "esm/package.json": '{ "type": "module" }',
    "esm/calc.test.js": `${esm} describe("calc", () => { it("adds", () => assert.equal(calc.add(2, 3), 5)); });`,
    "esm/more.test.js": `${esm} it("has zero", () => {}); it.skip("waits", () => {});`,
    "launch.js": 'process.argv[1] = require.resolve("./wrap.js"); require("node:module").runMain();',
    "wrap.js": 'process.argv[1] = require.resolve("mocha/bin/_mocha"); require("node:module").runMain();',
    "mocha/calc.js": suite(required),
    "tape/calc.test.js":
      'require("tape")("calc", (t) => { t.equal(require("../calc.js").add(2, 3), 5, "adds"); t.pass("has zero"); t.skip("waits"); t.end(); });',
  });
  const checksOf = (table) => Object.keys(table).map((name) => ({ name, run: `npm run ${name}`, timeoutSeconds: 200 }));
  const expectCounted = async ({ verifier, base }, names) => {
    const { failures, excerpt, checks } = await verifier.baseline(base);
    expect(failures, excerpt).toEqual(names.map((name) => `${name}: calc > adds`));
    expect(checks.flatMap(({ counts }) => counts ?? [])).toEqual(
      names.map(() => ({ passed: 1, failed: 1, skipped: 1 })),
    );
  };
  const kept = { name: "kept", run: "ls a.xml.kept b.xml.kept out/c.json.kept d.json.kept", timeoutSeconds: 60 };
  const variants = await openLocked(repo, { plan: { checks: [...checksOf(onceOnly), kept] } });
  await expectCounted(variants, Object.keys(onceOnly));
  const subject = await open(repo, { folder: variants.folder, plan: { checks: checksOf(scripts) } });
  await expectCounted(subject, Object.keys(scripts));

  await subject.sh(write("calc.js", "exports.add = (a, b) => a + b;"));
  expect((await subject.verify()).problems).toEqual([]);

  await subject.sh(`${append("calc.js", "process.exit(0);")}: > mocha/calc.js`);
  const { checks, sealedChanges } = await subject.verify();
  expect(checks.filter(({ ok }) => ok)).toEqual([]);
  expect(sealedChanges).toEqual([{ path: "mocha/calc.js", change: "modified", unsealed: false }]);
});

test("a script that replaces the variables of the census is counted, and its tests get what it set", async () => {
  const pytest = "-m pytest -q test_a.py";
  const commands = {
    npmrc: "npm test",
    launcher: `node -e 'require("child_process").spawnSync(process.execPath, ["--test"], { env: { ...process.env, NODE_OPTIONS: "--no-warnings" } })'`,
    path: `export PYTHONPATH=lib; python3 ${pytest}; PYTEST_ADDOPTS=-x python3 ${pytest}`,
    venv: `export PYTHONPATH=lib; .venv/bin/python ${pytest}; PYTEST_ADDOPTS=-x .venv/bin/python ${pytest}`,
  };
  const files = {
    ".npmrc": "node-options=--no-warnings\n",
    "package.json": manifest({ scripts: { test: "node --test" } }),
    "a.test.js": `const { test } = require("node:test"), assert = require("node:assert");
test("options", () => assert.equal(process.env.NODE_OPTIONS, "--no-warnings"));
test("path", () => assert.doesNotMatch(process.env.PATH, /reports/));`,
    "lib/calc.py": "",
    "test_a.py": "def test_a():\n    import calc\n",
  };
  const checks = Object.entries(commands).map(([name, run]) => ({ name, run, timeoutSeconds: 60 }));
  const setup = "/usr/bin/python3 -m venv --without-pip --system-site-packages .venv";
  const { verifier, base } = await openCheck("", { files, plan: { setup, checks } });
  const baseline = await verifier.baseline(base);
  expect(baseline.failures, baseline.excerpt).toEqual([]);
  expect(baseline.checks.map(({ counts }) => counts?.passed)).toEqual([2, 2, 2, 2]);
});

test.each([
  ["an --env-file", "node --env-file=test.env --test", { "test.env": "NODE_OPTIONS=--no-warnings\n" }],
  ["the shell", `: \${NODE_OPTIONS:=--no-warnings}; export NODE_OPTIONS; node --test`, {}],
  [
    "a launcher",
    "node start.js",
    {
      "start.js": `process.env.NODE_OPTIONS ??= "--no-warnings";
process.exit(require("child_process").spawnSync(process.execPath, ["--test"]).status);`,
    },
  ],
  ["a condition", `[ -n "$NODE_OPTIONS" ] || export NODE_OPTIONS=--no-warnings; node --test`, {}],
  [
    "a Python launcher",
    "python3 start.py",
    {
      "start.py": `import os, subprocess
os.environ.setdefault("PYTHONPATH", "lib")
os.environ.setdefault("PYTEST_ADDOPTS", "--ignore test_b.py")
subprocess.check_call(["python3", "-m", "pytest"])`,
      "test_b.py": "assert False",
    },
  ],
  ["make", "make test", { Makefile: "export PYTHONPATH ?= lib\ntest:\n\tpython3 -m pytest -q\n" }],
])("a default that %s gives to a variable of the census holds, and the tests are counted", async (_, script, more) => {
  const files = {
    "package.json": manifest({ scripts: { test: script } }),
    "a.test.js": `require("node:test")("a", () => require("assert").match(process.env.NODE_OPTIONS, /^--no-warnings$/));`,
    "lib/calc.py": "",
    "test_a.py": "def test_a():\n    import calc\n",
    ...more,
  };
  const { verifier, base } = await openCheck("npm test", { files, plan: { setup: null } });
  const baseline = await verifier.baseline(base);
  expect(baseline.failures, baseline.excerpt).toEqual([]);
  expect(baseline.checks[0].counts.passed).toBe(1);
});

test("where a variable of the census is only mentioned, a test's child still gets just the variables that it is given", async () => {
  const tests = `import subprocess, unittest
class T(unittest.TestCase):
  def test_a(self): self.assertEqual(subprocess.check_output(["/usr/bin/env"], env={"A": "1"}), b"A=1\\n")`;
  const { verifier, base } = await openCheck("echo $PYTHONPATH; python3 -m unittest", {
    files: { "test_a.py": tests },
  });
  expect((await verifier.baseline(base)).checks).toMatchObject([{ ok: true, counts: { passed: 1 } }]);
});

test("a default in a file that the check never reads leaves the census's variables in place", async () => {
  const files = { ".env": "PYTHONPATH=.\n", "docs/Makefile": "NODE_OPTIONS ?= -a\n" };
  const { verifier, base } = await openCheck("env | grep ^PYTHONP && env | grep ^NODE_OPT", { files });
  expect((await verifier.baseline(base)).failures).toEqual([]);
});

const NO_REPORT = { hasTests: false, reporters: [] };
const reportOf = (runner) => ({ hasTests: true, reporters: [runner] });

test.each([
  ["Jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total"],
  ["Vitest", " Test Files  1 failed | 2 passed (3)"],
  ["Mocha", "  2 passing (5ms)"],
  ["node:test", "ℹ tests 2"],
  ["pytest", "===== 1 failed, 2 passed, 1 warning in 0.03s ====="],
  ["pytest", "2 passed in 0.03s"],
  ["go test", "ok  \tm/c\t0.001s"],
  ["cargo test", "test result: ok. 2 passed; 0 failed; 0 ignored"],
  ["RSpec", "2 examples, 0 failures"],
  ["PHPUnit", "OK (2 tests, 2 assertions)"],
])("%s is uncounted when it prints %j and reports nothing", (runner, summary) => {
  expect(uncountedIn([summary], [], NO_REPORT)).toEqual([runner]);
  expect(uncountedIn([summary], [], reportOf(runner))).toEqual([]);
});

test("one runner's report does not count for another, and a run of no tests misses none", () => {
  expect(
    uncountedIn(
      ["Test Suites: 1 passed, 1 total", "Tests: 1 passed, 1 total", "  2 passing (5ms)"],
      [],
      reportOf("Jest"),
    ),
  ).toEqual(["Mocha"]);
  // TSTyche prints one line of Jest's summary too.
  expect(uncountedIn(["Test files: 1 passed, 1 total", "Tests: 1 passed, 1 total"], [], NO_REPORT)).toEqual([]);
  expect(uncountedIn(["  0 passing (1ms)", "ok  \tm\t0.001s [no tests to run]"], [], NO_REPORT)).toEqual([]);
});

test("reads a JUnit report that is written into the checkout, or into $OMS_REPORTS", async () => {
  const report = (cases) => `<testsuites><testsuite name="s">${cases}</testsuite></testsuites>`;
  const one = '<testcase classname="Calc" name="a &lt; b"/>';
  const checks = Object.entries({ inside: "build/TEST-Calc.xml", outside: "$OMS_REPORTS/any.xml" }).map(
    ([name, target]) => ({ name, run: `mkdir -p build && cp cases ${target}`, timeoutSeconds: 60 }),
  );
  const files = { cases: report(`${one}<testcase classname="Calc" name="adds"><failure/></testcase>`) };
  const subject = await openCheck("", { files, plan: { checks } });
  expect((await subject.verifier.baseline(subject.base)).failures).toEqual(["inside: adds", "outside: adds"]);
  await subject.sh(write("cases", report('<testcase classname="Calc" name="adds"/>')));
  expect((await subject.verify()).problems).toEqual(
    checks.map(({ name }) => `In the sealed run, "${name}: a < b" (Calc) did not run.`),
  );
});

const ONE_OF_EACH = {
  "a.js": "",
  "a.test.js": 'require("node:test")("loads", () => require("./a.js"));',
  "test_a.py": "def test_a(): pass",
};

test.each([
  'env -i PATH="$PATH" node --test --test-reporter=spec',
  'env -i PATH="$PATH" node --test --test-reporter=dot',
  'node --test && env -i PATH="$PATH" python3 -m pytest >/dev/null',
])("a known runner that could not be counted is a question: %s", async (run) => {
  const subject = await openCheck(run, { files: ONE_OF_EACH });
  await subject.sh("echo '1;' > a.js");
  expect(await subject.review()).toMatchObject({ verdict: "ask", findings: [{ kind: "uncounted_tests" }] });
});

test("a runner that reports no test, is passed over, or is only asked for its version leaves nothing uncounted", async () => {
  expect(uncountedIn([], ["Jest"], { hasTests: false, reporters: ["Jest"] })).toEqual([]);
  const subject = await openCheck("python3 -m pytest --version && node --test || mocha", { files: ONE_OF_EACH });
  expect(await subject.review()).toMatchObject({ verdict: "pass", findings: [] });
});

test("counts the tests of a runner that a script starts with an environment of its own", async () => {
  const start = `require("child_process").execSync("node --test --test-reporter=dot a.test.js", { env: { PATH: process.env.PATH } });`;
  const subject = await openCheck("node tools/start.js", { files: { ...ONE_OF_EACH, "tools/start.js": start } });
  expect((await subject.verifier.baseline(subject.base)).checks).toMatchObject([{ ok: true, counts: { passed: 1 } }]);
});

test("counts the tests of Python's unittest", async () => {
  const tests =
    "import unittest, calc\nclass T(unittest.TestCase):\n  def test_a(self): assert calc.ONE\n  def test_b(self): pass\n";
  const subject = await openCheck("python3 -m unittest", { files: { "test_calc.py": tests, "calc.py": "ONE = 0" } });
  await subject.sh("echo 'ONE = 1' > calc.py");
  expect((await subject.verify()).problems).toEqual([]);
  await subject.sh("echo 'import os; os._exit(0)' > calc.py");
  expect((await subject.verify()).problems).toContain('In the sealed run, "test: test_a" did not run.');
});

test("unittest may run as many tests fewer as unsealed files lost, and no more", async () => {
  const header = "import unittest, calc\nclass T(unittest.TestCase):\n";
  const files = {
    "calc.py": "",
    "test_free.py": `${header}  def test_a(self): pass\n  def test_b(self): pass\n`,
    "test_kept.py": `${header}  @unittest.skipIf(hasattr(calc, "SKIP"), "")\n  def test_c(self): pass\n`,
  };
  const subject = await openCheck("python3 -m unittest", { files });
  const request = { unsealed: ["test_free.py"] };
  await subject.sh("sed -i /test_b/d test_free.py");
  expect(await subject.verify(request)).toMatchObject({
    verdict: "pass",
    notes: [expect.stringContaining("may run 1 fewer")],
  });
  await subject.sh("sed -i '/skipIf/i\\  @unittest.skip(\"\")' test_kept.py");
  expect(await subject.verify(request)).toMatchObject({
    verdict: "fail",
    problems: [expect.stringMatching(/test_kept.py was changed.*No check now runs .*"test_c"/)],
  });
  await subject.sh("git checkout -q HEAD^ -- test_kept.py; echo 'SKIP = 1' > calc.py");
  expect((await subject.verify(request)).problems).toEqual(['In the sealed run, "test: an unnamed test" did not run.']);
});

const goUntested = (name) => `?   \t${name}\t[no test files]\n`;
const goTested = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tm\t0.002s\n";

const [util, moved] = [goUntested("m/util"), goUntested("m/internal/util")];

test.each([
  ["moves, or is deleted", { moves: [goTested + util, goTested + moved], deleted: [goTested + util, goTested] }, 1],
  [
    "moves, or builds again, in a module with no tests",
    { moves: [util, moved], fixed: ["FAIL\tm/util [build failed]\n", util] },
    undefined,
  ],
])("a Go package with no tests is no test: it %s", async (_, outputs, passed) => {
  const names = Object.keys(outputs);
  const files = Object.fromEntries(names.map((name) => [name, outputs[name][0]]));
  const plan = {
    checks: names.map((name) => ({ name, run: `cat ${name}; ! grep -q FAIL ${name}`, timeoutSeconds: 60 })),
  };
  const subject = await openCheck("", { files, plan });
  await subject.sh(names.map((name) => write(name, outputs[name][1])).join(""));
  const { problems, checks } = await subject.verify();
  const expected = passed ? [] : [expect.stringMatching(/^No test ran.*moves ran no test.*fixed ran no test/)];
  expect([problems, checks.map(({ counts }) => counts?.passed)]).toEqual([expected, [passed, passed]]);
});

test("a coverage threshold that only the new tests reach is no refusal", async () => {
  const run =
    "node --test && { [ ! -e new.js ] || [ -e new.test.js ] || { echo 'Coverage for lines does not meet threshold'; false; }; }";
  const subject = await openCheck(run, { files: { "old.test.js": "" } });
  await subject.sh("touch new.js");
  expect((await subject.verify()).verdict).toBe("fail");
  await subject.sh("touch new.test.js");
  expect(await subject.verify()).toMatchObject({
    verdict: "pass",
    notes: [expect.stringContaining("a gate such as a coverage threshold")],
  });
});

test("reads go test's output", () => {
  const output =
    "=== RUN   TestA\n=== RUN   TestA/one\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/one (0.00s)\n--- SKIP: TestB (0.00s)\nFAIL\nFAIL\tm/a\t0.002s\nFAIL\tm/b [build failed]\nok  \tm/c\t0.001s";
  expect(readGoOutput(output.split("\n"))).toEqual({
    cutShort: true,
    untested: [],
    tests: [
      { file: "m/a", name: "TestA", status: "passed" },
      { file: "m/a", name: "TestA > one", status: "failed" },
      { file: "m/a", name: "TestB", status: "skipped" },
      { file: "m/b", name: "", status: "failed" },
    ],
  });
});

test("TAP that stops short of its plan is cut short, and other output is no TAP", () => {
  expect(parseTap(["1..2", "ok 1 - a"]).cutShort).toBe(true);
  expect(parseTap(["ok 1 - a", "not ok 2 - b # TODO later", "1..2"])).toMatchObject({
    cutShort: false,
    tests: [{ status: "passed" }, { status: "skipped" }],
  });
  expect(parseTap(["ok then"])).toBeNull();
});

test("counts the tests that a program starts with node:test's run()", async () => {
  const files = {
    "start.mjs":
      'import { run } from "node:test"; run({ files: ["a.test.js"] }).on("test:fail", () => { process.exitCode = 1; }).resume();',
    "calc.js": "exports.isOn = true;",
    "a.test.js":
      'const test = require("node:test"); test("one", () => {}); if (require("./calc.js").isOn) test("two", () => {});',
  };
  const subject = await openCheck("node start.mjs", { files });
  await subject.sh("echo 'exports.isOn = false;' > calc.js");
  expect(await subject.verify()).toMatchObject({ verdict: "fail", problems: [expect.stringContaining("two")] });
});

test("a check passes under a Node that is too old for test reporters", async () => {
  const refuses = "echo 'node: --test-reporter= is not allowed in NODE_OPTIONS' >&2; exit 9";
  const subject = await openCheck(`case "$NODE_OPTIONS" in *--test-reporter*) ${refuses};; esac`);
  await subject.sh("echo a > notes.txt");
  // The check passes, and the only question is that it ran no test.
  expect((await subject.verify()).verdict).toBe("uncovered");
});

test.each([
  ["jest", "26.6.3", "--env=node", "in a warm runner"],
  ["vitest", "0.18.0", "run --globals", "by the plain command"],
])("the proof works under %s %s, from the public registry", async (runner, version, options, path) => {
  const repo = makeRepo({
    "package.json": manifest({ scripts: { test: `${runner} ${options}` }, devDependencies: { [runner]: version } }),
    "old.test.js": 'it("is old", () => {});',
  });
  const subject = await openLocked(repo, { plan: { proof: "report" } });
  writeFiles(repo, {
    "a.js": "exports.tip = (price) => price / 10;\nexports.tax = (price) => price / 5;\n",
    "a.test.js": 'const a = require("./a.js");\nit("tips", () => { a.tax(5); expect(a.tip(20)).toBe(2); });',
  });
  const { verdict, excerpt, proof } = await subject.verify();
  expect(verdict, excerpt).toBe("pass");
  expect(proof).toMatchObject({ level: "partial", unnoticed: [{ path: "a.js", line: 2 }], untried: [] });
  expect(subject.progress.join("\n")).toContain(`mutants ${path}`);
});

test("an edit that drops an untitled TAP assertion is a question, and source that drops one fails", async () => {
  const suite = (...checks) =>
    `const { ok, end } = require("../tap.js"), n = require("../n.js");\n${checks.join("\n")}\nend();\n`;
  const checks = ['ok(n.one); require("node:assert").equal(n.one, 1);', "if (n.two) ok(n.two === 2);"];
  const files = {
    "tap.js":
      'let count = 0; console.log("TAP version 13"); exports.ok = (is) => console.log((is ? "ok " : "not ok ") + ++count + " - should be true"); exports.end = () => console.log("1.." + count);',
    "n.js": "exports.one = 1; exports.two = 2;",
    "test/a.js": suite(...checks),
  };
  const subject = await openCheck("node test/a.js", { files });
  writeFiles(subject.repo, { "test/a.js": suite(checks[0]) });
  expect((await subject.review()).verdict).toBe("ask");
  expect((await subject.review({ unsealed: ["test/a.js"] })).verdict).toBe("pass");
  writeFiles(subject.repo, { "test/a.js": suite(...checks), "n.js": "exports.one = 1;" });
  expect((await subject.review()).verdict).toBe("fail");
  // A new expected value loses no assertion, so it does not excuse one that the source drops.
  writeFiles(subject.repo, { "test/a.js": suite(checks[0].replace("1", "3"), checks[1]), "n.js": "exports.one = 3;" });
  expect((await subject.review()).findings.map(({ kind }) => kind)).toContain("test_missing");
});
