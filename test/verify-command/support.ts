import { dirname, join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../src/platform/package.ts";
import { makeRepo, writeFiles } from "../support/repo.ts";

export const BINARY = packagePath("dist", "oms-verify.js");
export const settings = (run, more = {}) => JSON.stringify({ setup: null, checks: [{ name: "test", run }], ...more });
export const testFile = (...cases) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst tip = require("../tip.js");\n${cases
    .map(([name, given, wanted]) => `test("${name}", () => {\n  assert.equal(tip(${given}), ${wanted});\n});\n`)
    .join("")}`;
export const PROJECT = {
  ".oms.json": settings("node --test"),
  "tip.js": "module.exports = (bill) => bill / 10;\n",
  "test/tip.test.js": testFile(["a tenth", 10, 1]),
};
export const DOUBLED = { "tip.js": "module.exports = (bill) => bill / 5;\n" };

export function start(cwd, args, env = {}, input = "") {
  return execa(process.execPath, [BINARY, ...args], {
    cwd,
    env: { HOME: join(dirname(cwd), "home"), ...env },
    input,
    reject: false,
  });
}

export async function verify(repo, ...args) {
  const { exitCode, stdout } = await start(repo, ["--json", ...args]);
  return { code: exitCode, ...JSON.parse(stdout) };
}

export function changed(files, edits) {
  const repo = makeRepo(files);
  writeFiles(repo, edits);
  return repo;
}
