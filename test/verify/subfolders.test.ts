import { expect, test } from "vitest";
import { provisionedEnv } from "../../src/verify/verifier.ts";
import { makeRepo, writeFiles } from "../support/repo.ts";
import { open, useMachine } from "./support.ts";

const machine = useMachine();

test("a check runs in its folder, and its tests, scripts and places are named from the root", async () => {
  const repo = makeRepo({
    ".oms.json": JSON.stringify({ setup: null, checks: [{ name: "test", run: "sh run.sh", cwd: "my api" }] }),
    "my api/run.sh": "python3 -m pytest\n",
    "my api/calc.py": "def add(a, b):\n    return a + b\n",
    "my api/test_calc.py": "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    "test_calc.py": "def test_add():\n    assert False\n",
  });
  const { verify } = await open(repo, { folder: machine.folder });
  writeFiles(repo, { "my api/calc.py": "def add(a, b):\n    return a - b\n" });
  expect(await verify()).toMatchObject({ verdict: "fail", places: [{ path: "my api/test_calc.py", line: 3 }] });
  writeFiles(repo, {
    "my api/calc.py": "def add(a, b):\n    return b + a\n",
    "my api/run.sh": "python3 -m pytest -x\n",
  });
  expect(await verify()).toMatchObject({
    verdict: "needs_approval",
    approval: { diff: expect.stringContaining("my api/run.sh") },
  });
});

test("projects in subfolders are installed once, each in its own folder, for checks and for workers", async () => {
  const repo = makeRepo({
    ".gitignore": "node_modules\n.venv\n__pycache__\n",
    "web/package.json": JSON.stringify({ scripts: { test: "tinytest" }, devDependencies: { tinytest: "1.0.0" } }),
    "web/one.js": "module.exports = 1;\n",
    "web/test/cases.js": 'exports.one = () => [require("../one.js"), 1];\n',
    "api/requirements.txt": "",
    "api/test_venv.py": "import sys\n\ndef test_venv():\n    assert sys.prefix.endswith('/api/.venv')\n",
  });
  const { verify, progress, plan } = await open(repo, { folder: machine.folder, plan: { proof: "off" } });
  writeFiles(repo, { "web/one.js": "module.exports = 2 - 1;\n" });
  expect(await verify()).toMatchObject({
    verdict: "pass",
    problems: [],
    checks: [
      { name: "web:test", counts: { passed: 1 } },
      { name: "api:test", counts: { passed: 1 } },
    ],
  });
  expect(progress.filter((line) => line.startsWith("setup: "))).toHaveLength(1);
  expect(provisionedEnv(repo, "/bin", plan.setup).PATH.split(":")).toContain(`${repo}/api/.venv/bin`);
});
