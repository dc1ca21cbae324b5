import { expect, test } from "vitest";
import { write } from "../../fixtures/tamper-zoo/projects.ts";
import { openCheck, useMachine } from "./support.ts";

useMachine();

test("the census reaches through tox, and counts each of its commands", async () => {
  const files = {
    "tox.ini": `[tox]\nskipsdist = true\n[testenv]\nsitepackages = true\npassenv = PYTHONPATH\nsetenv = PYTHONPATH = lib
commands =\n  python -m pytest test_a.py\n  python -m pytest test_b.py\n`,
    "lib/calc.py": "ONE = 1\n",
    "test_a.py": "def test_a():\n    import calc\n    assert calc.ONE == 1\n",
    "test_b.py": "def test_b():\n    pass\n",
  };
  const subject = await openCheck("VIRTUALENV_NO_SEED=1 tox -e py", { files, timeoutSeconds: 200 });
  await subject.sh(write("lib/calc.py", "import pytest\npytest.skip('not today')"));
  const { problems, checks } = await subject.verify();
  expect(checks).toMatchObject([{ exit: 0, counts: { passed: 1, skipped: 1 } }]);
  expect(problems).toEqual([expect.stringContaining('"test: test_a" (test_a.py) was skipped')]);
});

test("a test check with no census, or a replayed one, is a caveat, and a linter is none", async () => {
  const checks = Object.entries({
    lint: "test -e notes.md",
    build: "echo 'core:build: cache hit, replaying logs 1f'",
    e2e: "true",
    test: "printf 'core:test: cache hit, replaying logs 1f\\n1..1\\nok 1 - adds\\n'",
  }).map(([name, run]) => ({ name, run, timeoutSeconds: 60 }));
  const subject = await openCheck("", { files: { "notes.md": "" }, plan: { checks } });
  await subject.sh("echo more > notes.md");
  expect(await subject.verify()).toMatchObject({
    verdict: "pass",
    caveats: [expect.stringContaining("e2e has no test list"), expect.stringContaining("test replayed")],
  });
});

test("a check that cannot start is blamed on the download that failed before it", async () => {
  const files = { "tox.ini": "no section" };
  const { verifier, base } = await openCheck("tox -e py || absent-runner", { files, plan: { setup: "true" } });
  expect((await verifier.baseline(base)).cannotStart).toMatch(
    /^The check test cannot start:\nSetup \(tox -e py --notest\)/,
  );
});
