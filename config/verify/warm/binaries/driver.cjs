// The warm runner of Go and Cargo. It serves trials with the test binaries that bin/oms-keep set aside during one build.
// Reach is known by binary: all tests of a package or target share it.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { existsSync, readdirSync, readFileSync, writeFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { serve } = require("../serve.cjs");

const [toolName, kept] = process.argv.slice(2);
const tool = require(`./${toolName}.cjs`);
const [HITS, STEPS] = ["hits", "steps"].map((name) => join(kept, name));
/** The switch does not write a count below this. */
const UNCOUNTED_STEPS = 1024;
const MAX_OUTPUT_CHARS = 64 * 1024 * 1024;

const read = (path) => readFileSync(path, "utf8");
const numbersIn = (path) => read(path).split("\n").filter(Boolean).map(Number);

function binaryIn(folder) {
  const [cwd, path, ...args] = read(join(folder, "call")).split("\0").slice(0, -1);
  const variables = read(join(folder, "env")).split("\0").filter(Boolean);
  const env = Object.fromEntries(variables.map((entry) => entry.split(/=(.*)/s, 2)));
  const [copy, status] = [join(folder, basename(path)), join(folder, "status")];
  return {
    cwd,
    path: existsSync(copy) ? copy : path,
    args,
    env: { ...env, OMS_KEPT: "" },
    usualStatus: existsSync(status) ? Number(read(status)) : null,
  };
}

/** Runs a binary to its end, or until it prints a line that `stopAt` matches. */
async function execute({ cwd, path, env }, args, trial, stopAt) {
  const switches = { OMS_MUTANT: trial.mutant, OMS_HIT_LIMIT: trial.hitLimit, OMS_HITS: HITS, OMS_STEPS: STEPS };
  const child = spawn(path, args, {
    cwd,
    env: { ...env, ...switches },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  const endGroup = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // Nothing of it was left.
    }
  };
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    if (output.length < MAX_OUTPUT_CHARS) output += text;
    // A line may come in several pieces.
    if (stopAt?.test(output.slice(output.lastIndexOf("\n", output.length - text.length) + 1))) endGroup();
  });
  // What a test left running would hold the pipe open, and disturb the next trial.
  child.on("exit", endGroup);
  const [status] = await once(child, "close");
  return { status, output };
}

async function run(suites, trial) {
  const result = { tests: [], hits: 0, isEndless: false };
  const requested = trial.files.flatMap(({ file }) => suites.filter(({ files }) => files.includes(file)));
  for (const suite of [...new Set(requested)].sort((one, other) => Number(!!one.isLast) - Number(!!other.isLast))) {
    const entries = trial.files.filter(({ file }) => suite.files.includes(file));
    const names = entries.some((entry) => !entry.names) ? null : entries.flatMap((entry) => entry.names);
    for (const file of [HITS, STEPS]) writeFileSync(file, "");
    const tests = await suite.run(names, trial.bail, (binary, args, stopAt) => execute(binary, args, trial, stopAt));
    const [reached, steps] = [[...new Set(numbersIn(HITS))], numbersIn(STEPS)];
    result.tests.push(...tests.map((test) => ({ ...test, reached })));
    // A binary whose tests have no names still reaches code.
    if (tests.length === 0) result.reachedOutside = [...(result.reachedOutside ?? []), ...reached];
    result.hits += steps.reduce((sum, count) => sum + count, UNCOUNTED_STEPS);
    result.isEndless ||= steps.includes(-1);
    if (trial.bail && tests.some(({ status }) => status === "failed")) break;
  }
  return result;
}

const built = read(join(kept, "output"));
const binaries = readdirSync(kept).flatMap((name) => (name.startsWith("binary.") ? binaryIn(join(kept, name)) : []));
if (binaries.length === 0 || tool.refusal.test(built)) {
  process.stdout.write(built);
  process.exitCode = 1;
} else {
  const suites = tool.suitesOf(binaries, built);
  const files = [...new Set(suites.flatMap((suite) => suite.files))].sort();
  serve({ files, isolatesFiles: false, resets: "process", isAlwaysFresh: true }, (trial) => run(suites, trial));
}
