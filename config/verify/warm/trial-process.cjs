// Runs a trial in a Node process of its own. Mocha and node:test keep the tests in the runner's own globals and module
// cache, which nothing can reset, so only a new process is free of what an earlier test or mutant left behind.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { existsSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const mutants = require("./switch.cjs");

/** How long a process may stay alive after only some of its tests have run. */
const LINGER_MS = 1000;

// A test may replace any of these.
const { setTimeout } = globalThis;
const { stringify } = JSON;
const exit = process.exit.bind(process);

/**
 * Starts Node with `args`, and with the file `preload` ahead of the project's code. That file calls `joinTrial`.
 * The exit status has the last word, as it has for the plain command.
 */
exports.runInProcess = async function runInProcess(trial, { args, env, cwd, preload }) {
  const request = join(tmpdir(), `oms-trial-${process.pid}-${process.hrtime.bigint()}`);
  const answer = `${request}.result`;
  writeFileSync(request, stringify(trial));
  const child = spawn(process.execPath, args, {
    cwd,
    env: {
      NODE_COMPILE_CACHE: join(tmpdir(), "oms-compile-cache"),
      ...env,
      ...mutants.envOf(trial),
      NODE_OPTIONS: `--require ${stringify(preload)} ${env.NODE_OPTIONS ?? ""}`,
      NODE_V8_COVERAGE: "",
      OMS_TRIAL: request,
    },
    stdio: ["ignore", "ignore", trial.mutant ? "ignore" : "inherit"],
  });
  const [code] = await once(child, "exit");
  const result = existsSync(answer) ? JSON.parse(readFileSync(answer, "utf8")) : { tests: [] };
  for (const path of [request, answer]) rmSync(path, { force: true });
  if (code !== 0 && !result.tests.some(({ status }) => status === "failed"))
    result.tests.push({ file: trial.files[0]?.file ?? "", name: "", status: "failed" });
  return result;
};

/** Begins the trial that this process was started for, and returns it. `more` gives fields to add to the result. */
exports.joinTrial = function joinTrial(more = () => ({})) {
  const request = process.env.OMS_TRIAL;
  const trial = JSON.parse(readFileSync(request, "utf8"));
  mutants.begin(trial);
  function answer() {
    // Mocha may start itself again with other Node options, and then the inner process has answered.
    if (!existsSync(`${request}.result`))
      writeFileSync(`${request}.result`, stringify({ ...mutants.end(), ...more() }));
  }
  // An exit listener may still reach a mutant, so the answer follows them all, or the one that cuts the rest short.
  const { emit, reallyExit } = process;
  process.emit = function (name, ...args) {
    try {
      return emit.call(this, name, ...args);
    } finally {
      if (name === "exit") answer();
    }
  };
  process.reallyExit = (code) => {
    answer();
    reallyExit.call(process, code);
  };
  return trial;
};

/**
 * Call it when the tests and their hooks are over. A test that failed or was left out may be the one that closes a
 * server, and the process must not wait for that. After a whole, green run it ends by itself, as the plain one does.
 */
exports.finishTrial = function finishTrial(isPartial) {
  if (mutants.hasFailed()) exit(1);
  if (isPartial) setTimeout(exit, LINGER_MS).unref();
};
