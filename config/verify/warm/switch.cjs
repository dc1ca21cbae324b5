// The switch that instrumented JavaScript asks, as `globalThis.__oms?.(id)`. It is preloaded into every Node process and
// worker thread of a warm check. src/ecosystems/warm.ts describes the protocol.
//
// Where a runner runs tests, it calls `begin(trial)`, then `enter` and `leave` around each test, and answers with `end()`.
// In any other process, such as one that a test starts, the switch follows the environment and reports to a file.
const { appendFileSync } = require("node:fs");

const { env } = process;
const hitsFile = env.OMS_HITS;

let mutant = Number(env.OMS_MUTANT ?? 0);
let hitLimit = Number(env.OMS_HIT_LIMIT ?? 0);
let hits = 0;
let wasOn = false;
let isInTrial = false;
let outside = new Set();
let tests = [];
/** What the running tests have reached. Tests that overlap in time share one set. */
let reached = outside;
let running = 0;

function isOn(id) {
  if (++hits > hitLimit && hitLimit > 0) throw new Error("This mutant makes the code run without end.");
  if (!reached.has(id)) {
    reached.add(id);
    if (!isInTrial && hitsFile) appendFileSync(hitsFile, `${id}\n`);
  }
  wasOn ||= id === mutant;
  return id === mutant;
}

/** Gives the switch to code that runs with other globals, as under Jest. A test that lists globals does not see it. */
function install(global) {
  Object.defineProperty(global, "__oms", { value: isOn, configurable: true, writable: true });
}

/** The variables that carry a trial's mutant to another process. */
function envOf(trial) {
  return { OMS_MUTANT: String(trial.mutant), OMS_HIT_LIMIT: String(trial.hitLimit) };
}

/** Call it before the trial loads any of the project's code. */
function begin(trial) {
  ({ mutant, hitLimit } = trial);
  Object.assign(process.env, envOf(trial));
  [hits, running, wasOn, isInTrial, tests] = [0, 0, false, true, []];
  reached = outside = new Set();
}

/** A test starts, with its own hooks. */
function enter() {
  if (running++ === 0) reached = new Set();
}

/** That test has ended. `file` may be absolute. A skipped test has the status "skipped", and is left out. */
function leave(file, name, status) {
  if (status !== "skipped") tests.push({ file, name, status, reached });
  else for (const id of reached) outside.add(id);
  running = Math.max(0, running - 1);
  if (running === 0) reached = outside;
}

/** Something failed outside any test: loading, a shared hook, or an unhandled error. */
function fail(file) {
  tests.push({ file, name: "", status: "failed", reached: [] });
}

function hasFailed() {
  return tests.some(({ status }) => status === "failed");
}

/** The trial's result. */
function end() {
  const isEndless = hitLimit > 0 && hits > hitLimit;
  const result = {
    tests: tests.map((test) => ({ ...test, reached: mutant ? [] : [...test.reached] })),
    reachedOutside: [...outside],
    hits,
    isEndless,
    isMissed: mutant > 0 && !wasOn,
  };
  [mutant, hitLimit] = [0, 0];
  return result;
}

// A runner may load this file again through a module registry of its own, and must get the same switch.
const SHARED = Symbol.for("oms.switch");
if (!process[SHARED]) {
  Object.defineProperty(process, SHARED, { value: { install, envOf, begin, enter, leave, fail, hasFailed, end } });
  install(globalThis);
}
module.exports = process[SHARED];
