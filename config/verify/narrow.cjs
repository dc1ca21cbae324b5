// Makes a test check cheaper while a proof is sought: no linter runs, and a runner runs only the wanted files.
// It works inside each Node process, so it does not matter which scripts lie between the check and the runner.
const { existsSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");

const LINTER =
  /\/node_modules\/(eslint|prettier|@biomejs\/biome|oxlint|xo|standard|stylelint|knip|publint|tsd|size-limit)\//;
const RUNNER = /\/node_modules\/(mocha|jest|vitest)\/(bin\/|vitest\.mjs$)/;
const { wanted, bail } = JSON.parse(process.env.OMS_NARROW);

function dropArguments(option) {
  process.argv = process.argv.filter((word) => !option.test(word));
}

/** Node's runner is given only the wanted files among those that it was to search. A glob is left to it. */
exports.narrowNodeRunner = function narrowNodeRunner() {
  const given = process.argv.length > 1 ? process.argv.slice(1) : ["."];
  if (!given.every((path) => existsSync(path))) return;
  const files = wanted.filter((file) => given.some((path) => `${file}/`.startsWith(`${resolve(path)}/`)));
  if (files.length > 0 && !files.some((file) => /[*?[{(!]/.test(file))) process.argv.splice(1, given.length, ...files);
};

/** The runner starts a process for each file that it still has, and cannot stop early. */
function narrowTestFile(program) {
  const failed = `${process.env.OMS_REPORTS}/failed`;
  if ((wanted.length > 0 && !wanted.includes(program)) || existsSync(failed)) process.exit(0);
  if (bail) process.on("exit", (code) => code && writeFileSync(failed, ""));
}

/** Returns the arguments that the program needs besides its own. */
exports.narrow = function narrow(program) {
  if (LINTER.test(program) || (/\/(vue-)?tsc(\.js)?$/.test(program) && process.argv.includes("--noEmit")))
    process.exit(0);
  if (process.env.NODE_TEST_CONTEXT) narrowTestFile(program);
  const runner = program.match(RUNNER)?.[1];
  if (runner === "mocha") return bail && !process.argv.includes("--bail") ? ["--bail"] : [];
  if (runner !== "jest" && runner !== "vitest") return [];
  dropArguments(/^--(coverage|typecheck|passWithNoTests)(\.enabled)?(=true)?$/);
  // Jest writes no report when it stops early. It reads a file's name as a pattern.
  if (runner === "jest")
    return ["--coverage=false", "--passWithNoTests=true", ...wanted.map((file) => file.replace(/[^\w/-]/g, "."))];
  // Vitest refuses an option that it does not know, and before version 1 it knows none of the others.
  if (require(resolve(program, "../package.json")).version.startsWith("0.")) return [...wanted, "--passWithNoTests"];
  const stop = bail && !process.argv.some((word) => word.startsWith("--bail")) ? ["--bail=1"] : [];
  return [...wanted, "--coverage.enabled=false", "--typecheck.enabled=false", "--passWithNoTests", ...stop];
};
