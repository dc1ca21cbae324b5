// What verification costs beside the checks themselves, and what an attempt costs in a large repository.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { git, writeFiles } from "../../support/git.ts";
import { oneTicket } from "../../support/projects.ts";
import { changeOf } from "./change.ts";
import { median, withRehearsal } from "./measure.ts";
import { install, timed, withProject } from "./project.ts";

const LARGE_FILES = 50_000;

const STRYKER = ["@stryker-mutator/core@9.5.1", "@stryker-mutator/vitest-runner@9.5.1"];

/** Stryker with its Vitest runner and its defaults, in a copy of the project, on the files that the change adds. */
function runStryker(repo) {
  const copy = `${repo}-stryker`;
  rmSync(copy, { recursive: true, force: true });
  cpSync(repo, copy, { recursive: true, verbatimSymlinks: true });
  install(copy, STRYKER);
  const mutate = Object.keys(changeOf(0)).filter((path) => path.startsWith("src/"));
  // Stryker reads a tsconfig.json through the project's TypeScript, which this project does not install.
  rmSync(join(copy, "tsconfig.json"));
  writeFiles(copy, { "stryker.conf.json": JSON.stringify({ testRunner: "vitest", mutate, reporters: ["json"] }) });
  const { ms } = timed("node_modules/.bin/stryker run", { cwd: copy });
  const { files } = JSON.parse(readFileSync(join(copy, "reports/mutation/mutation.json"), "utf8"));
  return { stryker: ms, strykerMutants: Object.values(files).flatMap(({ mutants }) => mutants).length };
}

/** `oms-verify` on a change to source and tests, to one plain run of the checks. */
export function measureVerifyRatios({ rounds: count, keys }) {
  return withProject(({ repo, plainMs, verify }) => {
    // This takes the baseline.
    verify("off");

    const rounds = Array.from({ length: count }, (_, round) => {
      writeFiles(repo, changeOf(2 * round + 2));
      const [plain, bare] = [plainMs(), verify("off").ms];
      writeFiles(repo, changeOf(2 * round + 3));
      const { ms: proved, proof } = verify("report");
      const ours = { proof: proof.duration_ms, mutants: proof.mutants, lines: proof.tried_lines };
      const theirs = keys.some((key) => key.includes("stryker")) ? runStryker(repo) : {};
      return { plain, bare, proved, again: verify("report").ms, ...ours, ...theirs };
    });
    const of = (key) => median(rounds.map((round) => round[key]));
    return {
      verify_plain_ms: of("plain"),
      verify_ratio: of("bare") / of("plain"),
      verify_proof_ratio: of("proved") / of("plain"),
      reverify_ratio: of("again") / of("plain"),
      proof_ms: of("proof"),
      proof_mutants: of("mutants"),
      proof_lines: of("lines"),
      stryker_ms: of("stryker"),
      stryker_mutants: of("strykerMutants"),
      proof_to_stryker: of("proof") / of("stryker"),
    };
  });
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
