// Preloaded into Mocha's process, to run trials there.
const { realpathSync } = require("node:fs");
const { resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { MOCHA_PROGRAM, nameOf } = require("../mocha-names.cjs");
const mutants = require("./switch.cjs");
const { firstTrial, nextTrial } = require("./trial-channel.cjs");

const HOOKS = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"];

const exit = process.exit.bind(process);
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];

/** Tells the switch where each test starts and ends. A test's afterEach hooks run after its "test end" event. */
function follow(runner) {
  let current = null;
  function leave() {
    if (current) mutants.leave(current.test.file ?? "", nameOf(current.test), current.status);
    current = null;
  }
  const isOwnHook = ({ type, title }) => type === "hook" && /^"(before|after) each"/.test(title);
  const settle = (test, status) => {
    if (current && (test === current.test || isOwnHook(test))) current.status = status;
    else if (status === "failed") mutants.fail(test.file ?? "");
  };
  runner.on("test", (test) => {
    leave();
    current = { test, status: "skipped" };
    mutants.enter();
  });
  runner.on("pass", (test) => current?.status === "failed" || settle(test, "passed"));
  runner.on("fail", (test) => settle(test, "failed"));
  runner.on("hook", (hook) => isOwnHook(hook) || leave());
  for (const event of ["suite", "suite end", "end"]) runner.on(event, leave);
}

/** Loads only the files that trials need, and runs only their tests. */
class Selection {
  /** Each suite as it was loaded, since a trial takes tests out of it. */
  loaded = new Map();
  withRootHooks = new Set();
  isPartial = false;

  constructor(mocha) {
    this.mocha = mocha;
    this.unloaded = mocha.files.map((file) => resolve(file));
    const countHooks = () => HOOKS.flatMap((kind) => mocha.suite[kind]).length;
    let count = 0;
    mocha.suite.on("pre-require", () => {
      count = countHooks();
    });
    mocha.suite.on("post-require", (_context, file) => countHooks() > count && this.withRootHooks.add(file));
  }

  /** Leaves Mocha with the files that it has yet to load for this trial. */
  chooseFiles({ files, optionalFiles }) {
    const isNeeded = (file) => !optionalFiles.includes(file) || files.some(({ path }) => path === file);
    this.mocha.files = this.unloaded.filter(isNeeded);
    this.unloaded = this.unloaded.filter((file) => !isNeeded(file));
  }

  chooseTests({ files, bail }) {
    const wanted = new Map(files.map(({ path, names }) => [path, names && new Set(names)]));
    const isWanted = (test) =>
      !test.file || (wanted.has(test.file) && (wanted.get(test.file)?.has(nameOf(test)) ?? true));
    this.isPartial = this.unloaded.length > 0;
    for (const suite of suitesIn(this.mocha.suite)) {
      const whole = this.loaded.get(suite) ?? { tests: new Set(), bail: suite.bail() };
      this.loaded.set(suite, whole);
      for (const test of suite.tests) whole.tests.add(test);
      suite.tests = [...whole.tests].filter(isWanted);
      suite.bail(bail || whole.bail);
      this.isPartial ||= suite.tests.length < whole.tests.size;
    }
  }

  /** A file with a root hook, or with no test, sets things up for every test. Null until all files have been seen. */
  get optionalFiles() {
    if (this.unloaded.length > 0 || this.loaded.size === 0) return null;
    const withTests = new Set([...this.loaded.values()].flatMap(({ tests }) => [...tests].map(({ file }) => file)));
    return [...withTests].filter((file) => !this.withRootHooks.has(file));
  }
}

function watch(prototype) {
  const { run, loadFilesAsync } = prototype;
  let selection;
  let trial = firstTrial(() => ({ optionalFiles: selection?.optionalFiles }));

  /** Mocha hands the reporter its runner before the first test, so ours takes the place of the project's. */
  function Reporter(runner) {
    follow(runner);
    runner.on("start", () => {
      selection.chooseTests(trial);
      if (selection.isPartial && runner._opts) runner._opts.failZero = false;
    });
  }

  async function runTrials(mocha, done) {
    selection = new Selection(mocha);
    mocha.reporter(Reporter);
    // OMS already has a trial on every core.
    mocha.parallelMode?.(false);
    // Before version 7.2, Mocha throws each test away once it has run.
    const canRepeat = Boolean(mocha.cleanReferencesAfterRun?.(false)) && !mocha.options.delay;
    let failures;
    while (trial) {
      selection.chooseFiles(trial);
      await mocha.loadFilesAsync?.();
      failures = await new Promise((end) => mocha.run(end));
      trial = nextTrial({ canRepeat, isPartial: selection.isPartial });
    }
    done(failures);
  }

  if (loadFilesAsync) prototype.loadFilesAsync = async () => {};
  prototype.run = function (done) {
    // A test may use Mocha as a library.
    Object.assign(prototype, { run, loadFilesAsync });
    runTrials(this, done).catch(() => exit(1));
  };
}

if (process.env.OMS_TRIAL && isMainThread) {
  const Mocha = require(realpathSync(process.argv[1]).match(MOCHA_PROGRAM)[1]);
  watch((Mocha.Mocha ?? Mocha).prototype);
}
