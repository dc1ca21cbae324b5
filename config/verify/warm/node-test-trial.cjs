// Preloaded into the process of one node:test file, to run trials there. Reporters hear of a test too late to tell what
// it reached, and cannot skip one, so this wraps the runner's own class of tests.
const { createHook } = require("node:async_hooks");
const { isMainThread } = require("node:worker_threads");
const mutants = require("./switch.cjs");
const { firstTrial, nextTrial } = require("./trial-channel.cjs");

const isRoot = (test) => !test.parent && !test.hookType;
const isSuite = (test) => test.reportedType === "suite";
const isSharedHook = (type) => type === "before" || type === "after";
const nameOf = (test) => (isRoot(test.parent) ? test.name : `${nameOf(test.parent)} > ${test.name}`);

function skip(test) {
  Object.assign(test, { fn() {}, skipped: true, expectedAssertions: undefined, expectFailure: false });
}

function watch(prototype, first) {
  const { run, postRun, createSubtest, createHook } = prototype;
  const [{ file }] = first.files;
  const running = new WeakSet();
  const leftOut = new WeakSet();
  const ended = new WeakSet();
  /** How the file defined its top-level tests, suites and shared hooks. A later trial defines them again. */
  const definitions = { tests: [], hooks: [] };
  // Node closes its reporter after the first run when it is to force the exit.
  const canRepeat = !/--test-force-exit/.test(process.execArgv);
  let trial;
  let awaited;
  let isPartial = false;

  function adopt(next) {
    trial = next;
    awaited = new Set(trial.files[0].names);
  }

  const hasBailed = () => trial.bail && mutants.hasFailed();
  /** A subtest exists only while its parent runs, so the two are chosen together. */
  const isWanted = (name) => trial.files[0].names?.some((wanted) => `${wanted} > `.startsWith(`${name} > `)) ?? true;

  /** The root runs whenever no test is left, which is too early in a file that awaits one test before it defines the next. */
  function whenIdle(root) {
    if (root.activeSubtests > 0 || (awaited.size > 0 && !hasBailed())) return;
    const next = nextTrial({ canRepeat, isPartial });
    if (!next) return;
    adopt(next);
    // Their errors and results would otherwise stay with the root.
    Object.assign(root.hooks, { before: [], after: [] });
    root.error = null;
    for (const args of definitions.hooks) createHook.apply(root, args);
    const tests = definitions.tests
      .filter(({ name }) => isWanted(name))
      .map(({ args }) => createSubtest.apply(root, args));
    for (const test of tests) test.start();
    if (tests.length > 0) return;
    awaited.clear();
    whenIdle(root);
  }

  prototype.createSubtest = function (...args) {
    const test = createSubtest.apply(this, args);
    if (isRoot(this)) definitions.tests.push({ name: test.name, args });
    return test;
  };

  prototype.createHook = function (...args) {
    if (isRoot(this) && isSharedHook(args[0])) definitions.hooks.push(args);
    return createHook.apply(this, args);
  };

  prototype.run = function (...args) {
    if (isRoot(this)) return run.apply(this, args).finally(() => whenIdle(this));
    if (isSharedHook(this.hookType)) {
      // The first test has already started while it waits for such a hook. What the hook reaches belongs to the file.
      mutants.enter();
      return run.apply(this, args).finally(() => mutants.leave(file, "", "skipped"));
    }
    if (this.hookType) return run.apply(this, args);
    if (running.has(this.parent) || (isWanted(nameOf(this)) && !hasBailed())) {
      running.add(this);
      mutants.enter();
    } else {
      isPartial = true;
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

  adopt(first);
}

if (process.env.OMS_TRIAL && isMainThread) {
  const trial = firstTrial();
  // The class is not exported. Its first instance is the root of all tests.
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      watch(Object.getPrototypeOf(resource), trial);
    },
  }).enable();
}
