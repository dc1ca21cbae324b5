// The warm runner for Jest. Jest reads its configuration, finds its files and runs its global set-up as usual. Then, in
// place of running each file once, it runs the one that a trial names. Jest gives every run new globals and modules.
const { createRequire } = require("node:module");
const { isUsualJest, watchJest } = require("../canary-hooks.cjs");
const { leaveChildrenAlone } = require("../children.cjs");
const { serve } = require("./serve.cjs");
const mutants = require("./switch.cjs");

const OPTIONS = { all: true, coverage: false, collectCoverage: false, forceExit: true, detectOpenHandles: false };
const RETRY_TIMES = Symbol.for("RETRY_TIMES");

/**
 * New globals and modules are all that plain Jest gives a file, so they count as a new process. They stop being enough
 * once a test fails with no mutant, or the source runs outside them, as in a global set-up or a custom environment.
 */
let mustRestart = false;

const testsIn = (block) => block.children.flatMap((child) => (child.type === "test" ? [child] : testsIn(child)));
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
const nameOf = (test) => titlesOf(test).filter(Boolean).join(" > ");

/** Chooses the tests of a file, and tells the switch where each starts and ends. The events are jest-circus's. */
function follow(environment, { bail, files: [{ file, names }] }) {
  const wanted = names && new Set(names);
  let isConcurrent = false;
  const skip = (tests) => {
    for (const test of tests) test.mode = "skip";
  };
  const handlers = {
    run_start(_event, { rootDescribeBlock }) {
      const tests = testsIn(rootDescribeBlock);
      skip(tests.filter((test) => wanted && !wanted.has(nameOf(test))));
      // Concurrent tests run ahead of their events, so all that this file reaches belongs to the file.
      isConcurrent = tests.some(({ concurrent }) => concurrent);
      if (isConcurrent) mutants.enter();
    },
    run_finish: () => isConcurrent && mutants.leave(file, "", "skipped"),
    test_start: () => mutants.enter(),
    test_skip: () => mutants.leave(file, "", "skipped"),
    test_todo: () => mutants.leave(file, "", "skipped"),
    test_done({ test }, { rootDescribeBlock }) {
      const mayRetry = test.invocations <= Number(environment.global[RETRY_TIMES] ?? 0);
      const status = test.errors.length === 0 ? "passed" : mayRetry ? "skipped" : "failed";
      mutants.leave(file, nameOf(test), status);
      if (bail && status === "failed") skip(testsIn(rootDescribeBlock));
    },
  };
  const own = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    handlers[event.name]?.(event, state);
    return own?.(event, state);
  };
}

const hasEvents = ({ testRunner }) => /\/jest-circus\//.test(testRunner);

/** jest-jasmine2 tells of its tests only when the file has ended, so all that they reach belongs to the file. */
function recordAfterwards(file, testResults) {
  for (const { ancestorTitles, title, status } of testResults) {
    mutants.enter();
    const name = [...ancestorTitles, title].filter(Boolean).join(" > ");
    mutants.leave(file, name, status === "passed" || status === "failed" ? status : "skipped");
  }
}

/** Where the module at `path` keeps its class. Before version 27, the class is all that it exports. */
function exportOf(path) {
  return require(path).default ? [require(path), "default"] : [require.cache[require.resolve(path)], "exports"];
}

/** `path` is that of the package jest-runner. */
function takeOver(path) {
  const Runner = require(path).default ?? require(path);
  const { runTests } = Runner.prototype;
  let current;

  // A runtime is made for each run of a file, and is handed the environment before any set-up file loads.
  const [holder, key] = exportOf(createRequire(path).resolve("jest-runtime"));
  holder[key] = new Proxy(holder[key], {
    construct(Runtime, args, target) {
      mutants.install(args[1].global);
      follow(args[1], current);
      return Reflect.construct(Runtime, args, target);
    },
  });

  Runner.prototype.runTests = function (tests, ...rest) {
    const run = async (trial) => {
      const [{ file, path }] = trial.files;
      current = trial;
      mutants.begin(trial);
      // Jest's reporters listen to `this`, and would keep every result.
      const runner = new Runner(this._globalConfig, this._context);
      const fail = () => mutants.hasFailed() || mutants.fail(file);
      runner.on("test-file-failure", fail);
      runner.on("test-file-success", ([{ context }, { numFailingTests, testExecError, testResults }]) => {
        if (!hasEvents(context.config)) recordAfterwards(file, testResults);
        if (numFailingTests > 0 || testExecError || testResults.length === 0) fail();
      });
      // Several projects may each run the same file.
      for (const test of tests.filter((test) => test.path === path))
        if (!(trial.bail && mutants.hasFailed()))
          await runTests.call(runner, [test], ...rest.slice(0, -1), { serial: true });
      mustRestart ||= trial.mutant === 0 && mutants.hasFailed();
      return { ...mutants.end(), mustRestart };
    };
    const files = [...new Set(tests.map((test) => test.path))];
    return new Promise((resume) => {
      // Jest goes on to its global teardown, and then ends the process itself.
      const close = () => new Promise(() => resume(process.once("exit", () => process.reallyExit(0))));
      serve({ files, isolatesFiles: true, resets: "process" }, run, close);
    });
  };
}

exports.attach = function attach(program) {
  const isOn = globalThis.__oms;
  globalThis.__oms = (id) => {
    mustRestart = true;
    return isOn(id);
  };
  watchJest(
    () => OPTIONS,
    (read) => {
      leaveChildrenAlone();
      const isServed = (config) => isUsualJest(config) && /\/jest-(circus|jasmine2)\//.test(config.testRunner);
      // With another runner or framework in any project, the tests take the plain path.
      if (!read.configs.every(isServed)) process.exit(1);
      // Before version 27, the runner is given by its name and not by its path.
      for (const runner of new Set(read.configs.map(({ runner }) => runner)))
        takeOver(createRequire(program).resolve(runner));
      return read;
    },
  );
};
