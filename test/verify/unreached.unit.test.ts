import { join } from "node:path";
import { expect, test } from "vitest";
import { unreachedBy } from "../../src/verify/gather/unreached.ts";
import { Git } from "../../src/workspace/git.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { makeRepo } from "../support/repo.ts";

const js = (...titles) => titles.map((title) => `test("${title}", () => {});\n`).join("");
const py = (...titles) => titles.map((title) => `def test_${title}():\n    pass\n`).join("");
const rs = (title) => `#[test]\nfn ${title}() {}\n`;

const NODE = {
  "test/a.test.js": js("live", "loads"),
  "test/help.js": "exports.a = 1;\n",
  "e2e/b.spec.js": js("loads"),
};
const A = ["-test/a.test.js:live", "+test/a.test.js:loads"];
const scripts = (all) => ({ ...NODE, "package.json": JSON.stringify({ scripts: all }) });
const PYTHON = { "tests/test_a.py": py("one", "live", "two"), "tests/deep/test_b.py": py("three") };
const STOPPED = ["+tests/test_a.py:test_one", "-tests/test_a.py:test_live"];
const RUST = { "src/lib.rs": `#[cfg(test)]\nmod tests {\n${rs("live")}}\n`, "tests/sum.rs": rs("sums") };

test.each([
  ["one runner that ran its whole suite", "eslint . && node --test test | tap-spec; echo done", NODE, A, []],
  ["a second runner", "node --test test && node --test e2e", NODE, A, ["e2e/b.spec.js:1"]],
  ["a second runner that did run", "node --test e2e && node --test test", NODE, [...A, "+e2e/b.spec.js:loads"], []],
  ["a script that follows", "npm test", scripts({ test: "node --test test", posttest: "eslint ." }), A, ["eslint ."]],
  ["a runner that stops at once", "pytest -x", PYTHON, STOPPED, ["tests/deep/test_b.py:1", "tests/test_a.py:5"]],
  ["a file that need not run", "pytest -x", PYTHON, STOPPED, ["tests/test_a.py:5"], ["test: tests/deep/test_b.py"]],
  ["Cargo's later targets", "cargo test", RUST, ["-:tests::live"], ["tests/sum.rs:1"]],
  ["Cargo that went on", "cargo test --no-fail-fast", RUST, ["-:tests::live", "+:sums"], []],
  [
    "runners that only count",
    "python3 -m unittest a && python3 -m unittest b",
    PYTHON,
    ["-:test_live", "+:an unnamed test"],
    ["python3 -m unittest b"],
  ],
])("what a failed test kept from running: %s", async (_, run, files, results, left, known = []) => {
  const tree = await Tree.read(new Git(join(makeRepo(files), ".git")), "HEAD");
  const tests = results.map((text) => {
    const [, sign, file, name] = text.match(/^(.)([^:]*):(.*)$/);
    return { file, name, status: sign === "+" ? "passed" : "failed" };
  });
  const runs = [{ name: "test", exit: 1, ended: null, census: { tests } }];
  const found = await unreachedBy([{ name: "test", run }], runs, tree, known);
  expect(
    found.flatMap(({ places, commands }) => [...places.map(({ path, line }) => `${path}:${line}`), ...commands]),
  ).toEqual(left);
});
