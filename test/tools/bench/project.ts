// The project on which verification is timed.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../src/platform/package.ts";
import { commitAll, initRepo, writeFiles } from "../../support/git.ts";

const MIN_PLAIN_MS = 20_000;
const MODULES_AT_A_TIME = 50;

const CHECKS = [
  { name: "lint", run: "biome lint src test" },
  { name: "types", run: "tsc" },
  { name: "test", run: "node --test" },
];
const compilerOptions = {
  checkJs: true,
  noEmit: true,
  strict: true,
  module: "nodenext",
  types: ["node"],
  typeRoots: [packagePath("node_modules/@types")],
};

export const sourceOf = (step) => `/** @param {number} limit */
export function primesBelow(limit) {
  const primes = [];
  for (let number = 2; number < limit; number++) {
    let isPrime = true;
    for (let factor = 2; isPrime && factor * factor <= number; factor++) isPrime = number % factor !== 0;
    if (isPrime) primes.push(number * ${step});
  }
  return primes;
}
`;
export const testOf = (step) => `import assert from "node:assert";
import test from "node:test";
import * as subject from "../src/m${step}.js";

test("counts the primes", () => assert.equal(subject.primesBelow(500_000).length, 41_538));
test("scales them", () => assert.deepEqual(subject.primesBelow(4), [${2 * step}, ${3 * step}]));
`;

export function timed(command, options) {
  const from = performance.now();
  const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { ...options, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} exited with ${status}: ${stdout}${stderr}`);
  return { ms: performance.now() - from, stdout };
}

/** Gives `measure` a project with a real linter, type checker and test runner, which OMS has never seen. */
export function withProject(measure) {
  const folder = mkdtempSync(join(tmpdir(), "oms-bench-"));
  try {
    const repo = initRepo(join(folder, "repo"), {
      "package.json": '{ "type": "module" }\n',
      "tsconfig.json": JSON.stringify({ compilerOptions }),
      "README.md": "# Primes\n",
      ".gitignore": ".oms.json\n",
    });
    mkdirSync(join(folder, "home"));
    const env = { PATH: `${packagePath("node_modules/.bin")}:${process.env.PATH}`, HOME: join(folder, "home") };
    const plainMs = () => timed(CHECKS.map(({ run }) => run).join(" && "), { cwd: repo, env }).ms;
    const verifyMs = (proof) => {
      writeFileSync(join(repo, ".oms.json"), JSON.stringify({ setup: null, checks: CHECKS, proof }));
      const { ms, stdout } = timed('node "$OMS_VERIFY" --base main --json', {
        cwd: repo,
        env: { ...env, OMS_VERIFY: packagePath("dist/oms-verify.js") },
      });
      if (proof !== "off" && !["proven", "not_needed"].includes(JSON.parse(stdout).proof.level))
        throw new Error(`Not proven: ${stdout}`);
      return ms;
    };
    // The project grows until its checks take long enough on this machine.
    for (let size = 0; size === 0 || plainMs() < MIN_PLAIN_MS; size += MODULES_AT_A_TIME) {
      for (let step = size + 1; step <= size + MODULES_AT_A_TIME; step++)
        writeFiles(repo, { [`src/m${step}.js`]: sourceOf(step), [`test/m${step}.test.js`]: testOf(step) });
    }
    commitAll(repo);
    return measure({ repo, home: env.HOME, plainMs, verifyMs });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
