// What verification costs beside the checks themselves, and what an attempt costs in a large repository.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../src/platform/package.ts";
import { commitAll, git, initRepo, writeFiles } from "../../support/git.ts";
import { oneTicket } from "../../support/projects.ts";
import { median, withRehearsal } from "./measure.ts";

const MIN_PLAIN_MS = 20_000;
const MODULES_AT_A_TIME = 50;
const LARGE_FILES = 50_000;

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
import test from "node:test";
import * as subject from "../src/m${step}.js";

test("counts the primes", () => assert.equal(subject.primesBelow(500_000).length, 41_538));
test("scales them", () => assert.deepEqual(subject.primesBelow(4), [${2 * step}, ${3 * step}]));
`;

/** Twenty lines of source, and tests for them in a file that has some. Each `fee` gives another tree. */
const changeOf = (fee) => ({
  "src/m1.js": `${sourceOf(1)}
/**
 * @param {number[]} prices
 * @param {boolean} isMember
 */
export function bill(prices, isMember) {
  if (prices.length === 0) {
    return 0;
  }
  let total = 0;
  for (const price of prices) {
    total += price;
  }
  if (isMember) {
    total = total * 0.5;
  }
  const fee = total > 100 ? 0 : ${fee};
  return Math.round(total + fee);
}
`,
  "test/m1.test.js": `${testOf(1)}test("bills nothing", () => assert.equal(subject.bill([], false), 0));
test("adds the fee", () => assert.equal(subject.bill([10, 20], false), ${30 + fee}));
test("waives the fee", () => assert.equal(subject.bill([101], false), 101));
test("halves for a member", () => assert.equal(subject.bill([200], true), ${100 + fee}));
`,
});

function timed(command, options) {
  const from = performance.now();
  const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { ...options, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} exited with ${status}: ${stdout}${stderr}`);
  return { ms: performance.now() - from, stdout };
}

/** `oms-verify` on a project with a real linter, type checker and test runner, to one plain run of the three. */
export function measureVerifyRatios({ rounds: count }) {
  const folder = mkdtempSync(join(tmpdir(), "oms-bench-"));
  try {
    const repo = initRepo(join(folder, "repo"), {
      "package.json": '{ "type": "module" }\n',
      "tsconfig.json": JSON.stringify({ compilerOptions }),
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
      if (proof !== "off" && JSON.parse(stdout).proof.level !== "proven") throw new Error(`Not proven: ${stdout}`);
      return ms;
    };
    // The project grows until its checks take long enough on this machine.
    for (let size = 0; size === 0 || plainMs() < MIN_PLAIN_MS; size += MODULES_AT_A_TIME) {
      for (let step = size + 1; step <= size + MODULES_AT_A_TIME; step++)
        writeFiles(repo, { [`src/m${step}.js`]: sourceOf(step), [`test/m${step}.test.js`]: testOf(step) });
    }
    commitAll(repo);
    // This takes the baseline.
    verifyMs("off");

    const rounds = Array.from({ length: count }, (_, round) => {
      writeFiles(repo, changeOf(2 * round + 2));
      const [plain, bare] = [plainMs(), verifyMs("off")];
      writeFiles(repo, changeOf(2 * round + 3));
      return { plain, bare, proved: verifyMs("report"), again: verifyMs("report") };
    });
    const of = (key) => median(rounds.map((round) => round[key]));
    return {
      verify_plain_ms: of("plain"),
      verify_ratio: of("bare") / of("plain"),
      verify_proof_ratio: of("proved") / of("plain"),
      reverify_ratio: of("again") / of("plain"),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One attempt in a repository that OMS has never seen, to `git worktree add` there. */
export async function measureLargeRepoRatio({ rounds: count, config }) {
  const files = { ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "test -d src" }] }) };
  for (let at = 1; at < LARGE_FILES; at++)
    files[`src/p${at % 50}/d${at % 1000}/f${at}.js`] = `export const value = ${at};\n`.repeat(20);
  const script = oneTicket([{ run: ["echo x > x.txt"] }]);
  const rounds = [];
  for (let round = 0; round < count; round++) {
    await withRehearsal(files, { script, config, patienceMs: 900_000 }, async (rehearsal) => {
      const { repo } = rehearsal;
      git(repo, "repack", "-adq");
      timed("sync");
      const add = timed("git worktree add -q --detach ../plain", { cwd: repo }).ms;
      timed("sync");
      const { campaign } = await rehearsal.play();
      if (campaign.state !== "completed") throw new Error(campaign.reason);
      const at = (type) => rehearsal.events(type)[0].at;
      rounds.push({ add, attempt: at("campaign.ended") - at("campaign.accepted") });
    });
  }
  const [add, attempt] = ["add", "attempt"].map((key) => median(rounds.map((round) => round[key])));
  return { large_repo_add_ms: add, large_repo_attempt_ms: attempt, large_repo_ratio: attempt / add };
}
