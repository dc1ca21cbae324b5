import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/platform/package.ts";

export const CLI = packagePath("dist", "oh-my-snow.js");
export const HOOK = packagePath("dist", "oh-my-snow-hook.cjs");

/** A project whose one test fails until add() adds. */
export const BROKEN_ADD = {
  "package.json": JSON.stringify({ name: "sum", type: "module", scripts: { test: "node --test" } }),
  ".oms.json": JSON.stringify({ setup: null, checks: [{ name: "test", run: "node --test" }] }),
  "add.js": "export const add = (a, b) => a - b;\n",
  "add.test.js": `import assert from "node:assert";
import test from "node:test";
import { add } from "./add.js";
test("adds", () => assert.equal(add(2, 3), 5));
`,
};

/** All that a program under test learns of this machine. */
export function bareEnv(home) {
  mkdirSync(home, { recursive: true });
  return { HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8" };
}

export function cli(home, args, cwd = home, env = {}) {
  return spawnSync(process.execPath, [CLI, ...args], { cwd, env: { ...bareEnv(home), ...env }, encoding: "utf8" });
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const view = (root, name) => readJson(root, ".snow/oms-state", name);

/** Every file under `folder`, with its content. */
export function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, "latin1")]));
}

export const scorecard = (more = {}) =>
  JSON.stringify({ pass: true, summary: "add() adds", evidence: ["node --test"], diffStat: "1 file", ...more });

export const approvalIn = (text) => /oms approve \w+/.exec(text)[0];
export const requestIdIn = (text) => /requestId: ([\w-]+)/.exec(text)?.[1];
