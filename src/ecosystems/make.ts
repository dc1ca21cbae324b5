// Task runners that belong to no language, and the shell scripts that they run.
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";
import { calledTargets, justTargets, makeTargets, taskTargets } from "./targets.ts";

const TARGETS = { build: ["build"], types: ["typecheck"], lint: ["lint"], test: ["test", "check", "tests"] };

function detectMake(files: Files): Detected | null {
  const runners = { make: makeTargets(files), just: justTargets(files), task: taskTargets(files) };
  const found = Object.entries(runners).map(([runner, targets]) =>
    Object.entries(TARGETS).flatMap(([name, choices]) => {
      const target = choices.find((choice) => targets.has(choice));
      return target ? [{ name, run: `${runner} ${target}` }] : [];
    }),
  );
  const checks = found.find((list) => list.some(({ name }) => name === "test")) ?? found[0] ?? [];
  return checks.length > 0 ? { setup: null, checks, isFallback: true } : null;
}

export const make: Ecosystem = {
  name: "make",
  sources: ["*.{sh,bash,bats}"],
  syntax: { "*.{sh,bash}": { grammar: "bash" } },
  paths: { tests: ["{*-test,test[-_]*,test,tests}.sh", "*.bats"] },
  detect: detectMake,
  commands: {
    programs: ["bats", "shellspec"],
    staticChecks: ["shellcheck", "shfmt"],
    called: calledTargets,
    recipes: {
      make: /(^|\/)(GNUmakefile|[Mm]akefile|[^/]*\.mk)$/,
      just: /^\.?[Jj]ustfile$/,
      task: /^[Tt]askfile\.ya?ml$/,
    },
  },
};
