// How driver.cjs runs Cargo's test binaries. Tests are named as src/ecosystems/rust/census.ts names them.
const { existsSync } = require("node:fs");
const { basename, join, relative } = require("node:path");

/** Well below what a command line holds. */
const MAX_NAMES = 2000;
const RESULT = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED)\b/gm;

/** The file as the census names it: from the root of the checkout if it is found from the check's folder. */
function censusFile(file) {
  const full = join(process.env.OMS_CHECK_FOLDER, file);
  return file && existsSync(full) ? relative(process.env.OMS_ROOT, full) : file;
}

function testsIn(output, fileOf) {
  return [...output.matchAll(RESULT)].map(([, name, result]) => ({
    file: fileOf(name),
    name: name.replace(/ \(line \d+\)/, ""),
    status: result === "ok" ? "passed" : "failed",
  }));
}

function targetSuite(binary, built) {
  const targets = [...built.matchAll(/^\s+Running (?:unittests )?(\S+) \((.+)\)$/gm)];
  const file = censusFile(targets.find(([, , path]) => basename(path) === basename(binary.path))?.[1] ?? "");
  let hasHarness = false;
  async function run(names, bail, execute) {
    // A target with no harness may take any argument for an error.
    const canChoose = hasHarness && names?.length > 0 && names.length < MAX_NAMES && !binary.args.includes("--exact");
    const args = [...binary.args, ...(canChoose ? ["--exact", ...names] : [])];
    // libtest has no option to stop at the first failure.
    const { status, output } = await execute(binary, args, bail ? /^test .+ FAILED$/m : null);
    hasHarness ||= /^running \d+ tests?$/m.test(output);
    const tests = testsIn(output, () => file);
    const isExplained = status === 0 || tests.some((test) => test.status === "failed");
    return isExplained ? tests : [...tests, { file, name: "", status: "failed" }];
  }
  return { files: [file], run };
}

/** A doctest's binary does not say which test it is, so the doctests pass or fail together. */
function doctestSuite(binaries, built) {
  const tests = testsIn(built, (name) => censusFile(name.split(" - ")[0]));
  const files = [...new Set(tests.map(({ file }) => file))];
  async function run(names, _bail, execute) {
    const wanted = names && new Set(names);
    if (wanted && !tests.some(({ name }) => wanted.has(name))) return [];
    for (const binary of binaries) {
      const { status } = await execute(binary, binary.args);
      if ((status === 0) !== (binary.usualStatus === 0)) return [{ file: files[0], name: "", status: "failed" }];
    }
    return tests;
  }
  return { files, run, isLast: true };
}

exports.refusal = /^error: (could not compile|failed to run custom build)/m;

exports.suitesOf = (binaries, built) => [
  ...binaries.filter(({ usualStatus }) => usualStatus === null).map((binary) => targetSuite(binary, built)),
  doctestSuite(
    binaries.filter(({ usualStatus }) => usualStatus !== null),
    built,
  ),
];
