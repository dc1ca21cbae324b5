// What the proof says of a line must hold under the plain test command.
import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { packagePath } from "../../../src/platform/package.ts";
import { git, writeFiles } from "../../support/repo.ts";
import { openCheck, useMachine } from "../support.ts";

const machine = useMachine();
const header = 'const test = require("node:test"), assert = require("node:assert"), fs = require("node:fs");\n';

async function proofOf(files, edits) {
  const plan = { setup: null, proof: "report" };
  const subject = await openCheck("node --test", { files, folder: machine.folder, plan });
  writeFiles(subject.repo, edits);
  const { verdict, excerpt, proof } = await subject.verify();
  expect(verdict, excerpt).toBe("pass");
  return { ...proof, repo: subject.repo, places: proof.unnoticed.map(({ path, line }) => `${path}:${line}`) };
}
const OLD = { "old.test.js": `${header}test("old", () => assert.ok(fs));\n` };

test("says so when no test passes, and blames nothing else", async () => {
  const plan = { setup: null, proof: "report" };
  const subject = await openCheck("false", { files: OLD, folder: machine.folder, plan });
  writeFiles(subject.repo, { "a.js": "exports.tip = (price) => price / 10;\n" });
  const { proof } = await subject.verify({ isReview: true });
  expect(proof.untried).toEqual([{ path: "a.js", lines: [1], reason: "Not tried, because no test passes." }]);
});

test("mutants that cancel out are each noticed, and a flaky failure is no kill", async () => {
  // The second test fails on every third run in a checkout, but not on the first.
  const proof = await proofOf(OLD, {
    "a.js": "exports.left = () => 1;\nexports.right = () => 1;\nexports.tip = (price) => price / 10;\n",
    "a.test.js": `${header}const a = require("./a.js");
test("balanced", () => assert.equal(a.left(), a.right()));
test("flaky", () => {
  a.tip(5);
  fs.appendFileSync("runs", "x");
  assert.notEqual(fs.statSync("runs").size % 3, 2);
});
`,
  });
  expect(proof.places.filter((place) => place !== "a.js:3")).toEqual([]);
  const named = [...proof.unnoticed.map(({ line }) => line), ...proof.untried.flatMap(({ lines }) => lines)];
  expect(named).toEqual([3]);
});

test("a test that runs the code out of the switch's reach notices it, and one that searches its text does not", async () => {
  const proof = await proofOf(OLD, {
    "a.js": "exports.tax = (price) => price / 5;\n",
    "cli.js": "process.stdout.write(String(6 * 7));\n",
    "tip.js": "exports.tip = (price) => price / 10;\n",
    "spare.js": "exports.spare = (price) => price - 1;\n",
    "a.test.js": `${header}test("tax", () => assert.equal(require("./a.js").tax(10), 2));
test("cli", () => assert.equal(String(require("node:child_process").execFileSync(process.execPath, ["cli.js"], { env: {} })), "42"));
test("text", () => assert.match(fs.readFileSync("tip.js", "utf8"), /\\(price\\) => price \\/ 10;/));
`,
  });
  expect(proof.places).toEqual(["spare.js:1"]);
  expect(proof.untried).toEqual([{ path: "tip.js", lines: [1], reason: expect.stringContaining("as text") }]);
  execFileSync("git", ["apply"], { cwd: proof.repo, input: proof.unnoticed[0].patch });
  execFileSync("node", ["--test"], { cwd: proof.repo });
});

test("a patch compiles by itself, though another mutant of its function would hide its type error", async () => {
  const compiler = packagePath(`node_modules/@typescript/typescript-linux-${process.arch}/lib`);
  vi.stubEnv("PATH", `${compiler}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const run = "tsc --strict --module commonjs --outDir out a.ts && node --test";
  const files = { ...OLD, ".gitignore": "out\n", "a.ts": "export {};\n" };
  const subject = await openCheck(run, { files, folder: machine.folder, plan: { setup: null, proof: "report" } });
  writeFiles(subject.repo, {
    "a.ts": `export function count(value: unknown): number {
  if (typeof value === "number") return value;
  if (Array.isArray(value)) throw new Error("A list is no count.");
  throw new Error("It is no count.");
}
`,
    "a.test.js": `${header}const { count } = require("./out/a.js");
test("count", () => {
  assert.equal(count(2), 2);
  assert.throws(() => count([]), /list/);
});
`,
  });
  const { proof } = await subject.verify();
  expect(proof.unnoticed.length).toBeGreaterThan(0);
  for (const { patch } of proof.unnoticed) {
    execFileSync("git", ["apply"], { cwd: subject.repo, input: patch });
    execFileSync("sh", ["-c", run], { cwd: subject.repo });
    git(subject.repo, "checkout", ".");
  }
});
