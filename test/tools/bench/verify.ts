// What verification costs beside the checks themselves.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/git.ts";
import { changeOf } from "./change.ts";
import { median } from "./measure.ts";
import { install, timed, withProject } from "./project.ts";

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
