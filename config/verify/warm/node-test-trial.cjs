// Preloaded into the process of one node:test file, to run a trial there. Reporters hear of a test too late to tell what
// it reached, and cannot skip one, so this wraps the runner's own class of tests.
const { createHook } = require("node:async_hooks");
const { isMainThread } = require("node:worker_threads");
const mutants = require("./switch.cjs");
const { finishTrial, joinTrial } = require("./trial-process.cjs");

const isRoot = (test) => !test.parent && !test.hookType;
const isSuite = (test) => test.reportedType === "suite";
const nameOf = (test) => (isRoot(test.parent) ? test.name : `${nameOf(test.parent)} > ${test.name}`);

function skip(test) {
  Object.assign(test, { fn() {}, skipped: true, expectedAssertions: undefined, expectFailure: false });
}

function watch(prototype, { bail, files: [{ file, names }] }) {
  const { run, postRun } = prototype;
  const running = new Set();
  const leftOut = new Set();
  const ended = new Set();
  const awaited = new Set(names);
  // A subtest exists only while its parent runs, so the two are chosen together.
  const isWanted = (name) => names?.some((wanted) => `${wanted} > `.startsWith(`${name} > `)) ?? true;

  prototype.run = function (...args) {
    if (isRoot(this)) return run.apply(this, args).finally(() => finishTrial(leftOut.size > 0 && awaited.size === 0));
    if (this.hookType === "before" || this.hookType === "after") {
      // The first test has already started while it waits for such a hook. What the hook reaches belongs to the file.
      mutants.enter();
      return run.apply(this, args).finally(() => mutants.leave(file, "", "skipped"));
    }
    if (this.hookType) return run.apply(this, args);
    if (running.has(this.parent) || (isWanted(nameOf(this)) && !(bail && mutants.hasFailed()))) {
      running.add(this);
      mutants.enter();
    } else {
      leftOut.add(this);
      skip(this);
    }
    return run.apply(this, args);
  };

  // This starts the next test before `run` has returned.
  prototype.postRun = function (...args) {
    if (this.parent && !leftOut.has(this) && !ended.has(this)) {
      ended.add(this);
      const status = this.skipped || this.isTodo ? "skipped" : this.passed ? "passed" : "failed";
      if (running.has(this)) mutants.leave(file, nameOf(this), status);
      else if (status === "failed" && (isSuite(this) || running.has(this.parent))) mutants.fail(file);
      awaited.delete(nameOf(this));
    }
    return postRun.apply(this, args);
  };
}

if (process.env.OMS_TRIAL && isMainThread) {
  const trial = joinTrial();
  delete process.env.OMS_TRIAL;
  // The class is not exported. Its first instance is the root of all tests.
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      watch(Object.getPrototypeOf(resource), trial);
    },
  }).enable();
}
