// The project on which verification is timed.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../src/platform/package.ts";
import { commitAll, initRepo, writeFiles } from "../../support/git.ts";

const MIN_PLAIN_MS = 20_000;
const MODULES_AT_A_TIME = 10;
const VITEST = ["vitest@3.2.4", "vite@6"];

const CHECKS = [
  { name: "lint", run: "biome lint src test" },
  { name: "types", run: "tsc" },
  { name: "test", run: "npm test" },
];
const compilerOptions = {
  checkJs: true,
  noEmit: true,
  strict: true,
  skipLibCheck: true,
  module: "nodenext",
  types: ["node"],
  typeRoots: [packagePath("node_modules/@types")],
};

const sourceOf = (step) => `/** @param {number} limit */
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
const testOf = (step) => `import assert from "node:assert";
import { test } from "vitest";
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

export function install(folder, packages) {
  timed(`npm install --save-dev --silent --no-audit --no-fund ${packages.join(" ")}`, { cwd: folder });
}

/** Gives `measure` a project with a real linter, type checker and test runner, which OMS has never seen. */
export function withProject(measure) {
  const folder = mkdtempSync(join(tmpdir(), "oms-bench-"));
  try {
    const repo = initRepo(join(folder, "repo"), {
      "package.json": JSON.stringify({ type: "module", scripts: { test: "vitest run" } }),
      "tsconfig.json": JSON.stringify({ compilerOptions }),
      "README.md": "# Primes\n",
      ".gitignore": ".oms.json\nnode_modules\n",
    });
    mkdirSync(join(folder, "home"));
    // With another HOME, npm must still find its registry.
    const npm = Object.entries(process.env).filter(([name]) =>
      /^(npm_config_(registry|cafile)|NODE_EXTRA_CA_CERTS)$/i.test(name),
    );
    const env = {
      ...Object.fromEntries(npm),
      npm_config_userconfig: join(homedir(), ".npmrc"),
      PATH: `${packagePath("node_modules/.bin")}:${process.env.PATH}`,
      HOME: join(folder, "home"),
    };
    install(repo, VITEST);
    const plainMs = () => timed(CHECKS.map(({ run }) => run).join(" && "), { cwd: repo, env }).ms;
    const verify = (proof) => {
      writeFileSync(join(repo, ".oms.json"), JSON.stringify({ setup: "npm ci", checks: CHECKS, proof }));
      const { ms, stdout } = timed('node "$OMS_VERIFY" --base main --json', {
        cwd: repo,
        env: { ...env, OMS_VERIFY: packagePath("dist/oms-verify.js") },
      });
      const made = JSON.parse(stdout).proof;
      if (proof !== "off" && (made.level === "unproven" || made.untried.length > 0))
        throw new Error(`The proof is not whole: ${stdout}`);
      return { ms, proof: made };
    };
    // The project grows until its checks take long enough on this machine.
    for (let size = 0; size === 0 || plainMs() < MIN_PLAIN_MS; size += MODULES_AT_A_TIME) {
      for (let step = size + 1; step <= size + MODULES_AT_A_TIME; step++)
        writeFiles(repo, { [`src/m${step}.js`]: sourceOf(step), [`test/m${step}.test.js`]: testOf(step) });
    }
    commitAll(repo);
    return measure({ repo, home: env.HOME, plainMs, verify });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
