// Task runners that belong to no language, and the shell scripts that they run.
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";

function detectMake(files: Files): Detected | null {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].map((name) => files.read(name)).find(Boolean) ?? "";
  const targets = { build: ["build"], types: ["typecheck"], lint: ["lint"], test: ["test", "check", "tests"] };
  const checks = Object.entries(targets).flatMap(([name, choices]) => {
    const target = choices.find((choice) =>
      new RegExp(`^(?:[\\w-]+ +)*${choice}(?: +[\\w-]+)* *:(?!=)`, "m").test(makefile),
    );
    return target ? [{ name, run: `make ${target}` }] : [];
  });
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
    recipes: {
      make: /(^|\/)(GNUmakefile|[Mm]akefile|[^/]*\.mk)$/,
      just: /^\.?[Jj]ustfile$/,
      task: /^[Tt]askfile\.ya?ml$/,
    },
  },
};
