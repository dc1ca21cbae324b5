// How a process that trial-process.cjs has started gets its trials and answers them. Every read and write blocks, so that
// nothing of ours keeps the process alive, and no timer that a test has left can fire between two trials.
const { readSync, writeFileSync } = require("node:fs");
const { watchForDeadlock } = require("./deadlock.cjs");
const mutants = require("./switch.cjs");

const CHANNEL = 3;
/** How long a process may stay alive after a run that was not whole and green. */
const LINGER_MS = 1000;

// A test may replace any of these.
const { setTimeout } = globalThis;
const { parse, stringify } = JSON;
const exit = process.exit.bind(process);

/** The trial that has not been answered yet. */
let trial = null;
let moreFields;

function receive() {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== "\n".charCodeAt(0)) {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    const length = readSync(CHANNEL, buffer);
    if (length === 0) exit(0);
    chunks.push(buffer.subarray(0, length));
  }
  trial = parse(Buffer.concat(chunks).toString());
  mutants.begin(trial);
  return trial;
}

function answer(isWaiting) {
  if (!trial) return;
  trial = null;
  writeFileSync(CHANNEL, `${stringify({ ...mutants.end(), ...moreFields(), isWaiting })}\n`);
}

/** Begins the trial that this process was started for, and returns it. `more` gives fields to add to each result. */
exports.firstTrial = function firstTrial(more = () => ({})) {
  delete process.env.OMS_TRIAL;
  moreFields = more;
  // An exit listener may still reach a mutant, so the answer follows them all, or the one that cuts the rest short.
  const { emit, reallyExit } = process;
  process.emit = function (name, ...args) {
    try {
      return emit.call(this, name, ...args);
    } finally {
      if (name === "exit") answer(false);
    }
  };
  process.reallyExit = (code) => {
    answer(false);
    reallyExit.call(process, code);
  };
  // The run for coverage has no hit limit. A control run has one, so a test that always waits like this kills nothing.
  watchForDeadlock(
    () => trial?.hitLimit > 0,
    () => exit(1),
  );
  return receive();
};

/**
 * Call it when the tests and their hooks are over. It returns the next trial, or null if the process is to end by itself.
 * A green run on fresh code always ends so, because the plain command also fails on an error that comes late.
 */
exports.nextTrial = function nextTrial({ canRepeat, isPartial }) {
  const hasBailed = trial.bail && mutants.hasFailed();
  if (canRepeat && (trial.reset === "nothing" || hasBailed)) {
    answer(true);
    process.exitCode = undefined;
    return receive();
  }
  // A test that failed or was left out may be the one that closes a server, and the process must not wait for that.
  if (hasBailed) exit(1);
  if (isPartial || mutants.hasFailed()) setTimeout(exit, LINGER_MS).unref();
  return null;
};
