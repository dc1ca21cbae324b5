// How driver.cjs runs Go's test binaries. Tests are named as src/ecosystems/go/index.ts names them.
const { existsSync, readFileSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");

/** These name files that Go has deleted, or are set again here. */
const REPLACED = /^-test\.(v|failfast|coverprofile|gocoverdir|testlogfile)\b/;
/** One argument holds at most 128 KiB on Linux. */
const MAX_PATTERN_CHARS = 100_000;

function importPathOf(folder) {
  const manifest = join(folder, "go.mod");
  if (existsSync(manifest)) return readFileSync(manifest, "utf8").match(/^module\s+"?([^\s"]+)/m)?.[1];
  return folder === dirname(folder) ? "" : `${importPathOf(dirname(folder))}/${basename(folder)}`;
}

function argumentsOf({ args }, names, bail) {
  const pattern = names && [...new Set(names.map((name) => name.split(" > ")[0]))].join("|");
  // The project's own choice may name subtests, which a choice of whole tests would undo.
  const canChoose = names && pattern.length < MAX_PATTERN_CHARS && !args.some((arg) => arg.startsWith("-test.run"));
  const chosen = canChoose ? [`-test.run=^(${pattern})$`] : [];
  return ["-test.v", `-test.failfast=${bail}`, ...chosen, ...args.filter((arg) => !REPLACED.test(arg))];
}

function testsIn(file, { status, output }) {
  const results = [...output.matchAll(/--- (PASS|FAIL): (\S+) \(\d/g)];
  const failed = results.flatMap(([, result, name]) => (result === "FAIL" ? name : []));
  const tests = results.map(([, result, name]) => {
    // A test fails with its subtests, which are reported on their own.
    const hasFailed = result === "FAIL" && !failed.some((other) => other.startsWith(`${name}/`));
    return { file, name: name.replaceAll("/", " > "), status: hasFailed ? "failed" : "passed" };
  });
  return status === 0 || failed.length > 0 ? tests : [...tests, { file, name: "", status: "failed" }];
}

exports.refusal = /\[(build|setup) failed\]/;

exports.suitesOf = (binaries) =>
  binaries.map((binary) => {
    const file = importPathOf(binary.cwd);
    const run = async (names, bail, execute) => testsIn(file, await execute(binary, argumentsOf(binary, names, bail)));
    return { files: [file], run };
  });
