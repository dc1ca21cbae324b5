// Preloaded into Mocha's process, to run a trial there.
const { existsSync, realpathSync } = require("node:fs");
const { resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { MOCHA_PROGRAM, nameOf } = require("../mocha-names.cjs");
const mutants = require("./switch.cjs");
const { finishTrial, joinTrial } = require("./trial-process.cjs");

const HOOKS = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"];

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

function watch(Mocha) {
  const args = [...process.execArgv, ...process.argv.slice(1)];
  let lesson;
  const trial = joinTrial(() => ({ lesson }));
  const wanted = new Map(trial.files.map(({ path, names }) => [path, names && new Set(names)]));
  const isWanted = (test) =>
    wanted.size === 0 || !test.file || (wanted.has(test.file) && (wanted.get(test.file)?.has(nameOf(test)) ?? true));
  const withRootHooks = new Set();
  let isPartial = false;

  function chooseFiles(mocha) {
    const isNeeded = (path) => wanted.size === 0 || wanted.has(path) || !trial.optionalFiles.includes(path);
    const files = mocha.files.filter((file) => isNeeded(resolve(file)));
    isPartial = files.length < mocha.files.length;
    mocha.files = files;
    const countHooks = () => HOOKS.flatMap((kind) => mocha.suite[kind]).length;
    let count = 0;
    mocha.suite.on("pre-require", () => {
      count = countHooks();
    });
    mocha.suite.on("post-require", (_context, file) => countHooks() > count && withRootHooks.add(file));
  }

  /** A file with a root hook, or with no test, sets things up for every test, and is always loaded. */
  function optionalFilesOf(root) {
    const withTests = new Set(suitesIn(root).flatMap(({ tests }) => tests.map(({ file }) => file)));
    return [...withTests].filter((file) => !withRootHooks.has(file));
  }

  // Older versions have only the first.
  for (const method of ["loadFiles", "loadFilesAsync"].filter((name) => Mocha.prototype[name]))
    Mocha.prototype[method] = new Proxy(Mocha.prototype[method], {
      apply(load, mocha, rest) {
        // A Mocha that a test starts, as a program or as a library, is not ours.
        if (process.env.OMS_TRIAL) chooseFiles(mocha);
        delete process.env.OMS_TRIAL;
        return load.apply(mocha, rest);
      },
    });

  /** Mocha hands the reporter its runner before the first test, so ours takes the place of the project's. */
  function Reporter(runner) {
    follow(runner);
    runner.on("start", () => {
      if (!isPartial && !trial.mutant) lesson = { args, optionalFiles: optionalFilesOf(runner.suite) };
      for (const suite of suitesIn(runner.suite)) {
        const tests = suite.tests.filter(isWanted);
        isPartial ||= tests.length < suite.tests.length;
        suite.tests = tests;
        if (trial.bail) suite.bail(true);
      }
      if (isPartial && runner._opts) runner._opts.failZero = false;
    });
  }

  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (done) {
    Mocha.prototype.run = run;
    this.reporter(Reporter);
    const start = () =>
      run.call(this, (failures) => {
        done?.(failures);
        finishTrial(isPartial);
      });
    if (!this.options.parallel) return start();
    // OMS already has a trial on every core.
    this.parallelMode(false);
    return this.loadFilesAsync().then(start);
  };
}

if (process.env.OMS_TRIAL && isMainThread && existsSync(process.argv[1] ?? "")) {
  const root = realpathSync(process.argv[1]).match(MOCHA_PROGRAM)?.[1];
  if (root) watch(require(root).Mocha ?? require(root));
}
