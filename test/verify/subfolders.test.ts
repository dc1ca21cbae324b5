import { expect, test } from "vitest";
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
