// A test runner for Vitest's worker. In place of running its one file once, it runs trials of that file until
// vitest.cjs has no more. Each trial goes through a plain runner of Vitest's own, which reports nothing to the main process.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const { setImmediate } = require("node:timers/promises");
const mutants = require("./switch.cjs");

const { parse, stringify } = JSON;
const OWN_MODULE = /\/(vitest|vite-node|@vitest\/[\w-]+)\/dist\/|vitest-virtual-\w+\/dist|oms-warm-runner/;
/** The properties in which each version of Vitest gives a runner its module loader. */
const LOADERS = ["__vitest_executor", "moduleRunner"];

const HOOKS = ["beforeAll", "afterAll", "beforeEach", "afterEach"];

const tasksIn = (task) => [task, ...(task.tasks ?? []).flatMap(tasksIn)];
const titlesOf = (task) => (task && !("filepath" in task) ? [...titlesOf(task.suite), task.name] : []);
const nameOf = (test) => titlesOf(test).filter(Boolean).join(" > ");

module.exports = function runnerClass({ Base, startTests, vi, global, address }) {
  const worker = global.__vitest_worker__;
  let trial = null;
  /** The tests as they were last collected, with the mode that each had. */
  let collected = null;
  let loads = 0;

  /** Hooks that a library adds as it loads, such as Testing Library's clean-up. It is not loaded again, so they are kept. */
  const libraryHooks = [];
  let hooksToAdd = [];

  function watchHooks() {
    for (const name of HOOKS.filter((one) => global[one])) {
      const add = global[name];
      global[name] = (...args) => {
        const frames = new Error().stack.split("\n").slice(2);
        const isLibrary = frames.every((frame) => !frame.includes("/") || /node_modules|node:/.test(frame));
        if (isLibrary && loads === 1) libraryHooks.push(() => add(...args));
        return add(...args);
      };
    }
  }

  class TrialRunner extends Base {
    importFile(...args) {
      for (const add of hooksToAdd.splice(0)) add();
      return super.importFile(...args);
    }

    async onCollected(files) {
      // Vitest runs whatever is in this list, so the tests need not be collected again.
      if (files.length === 0) {
        files.push(collected.file);
        for (const [task, mode] of collected.modes) Object.assign(task, { mode, result: undefined });
      } else if (!tasksIn(files[0]).some(({ result }) => result?.errors)) {
        collected = { file: files[0], modes: tasksIn(files[0]).map((task) => [task, task.mode]) };
      }
      const { names } = trial.files[0];
      if (names) keepOnly(files[0], new Set(names));
      await super.onCollected?.(files);
    }

    async onBeforeRunTask(test) {
      if (trial.bail && mutants.hasFailed()) test.mode = "skip";
      await super.onBeforeRunTask?.(test);
      if (test.mode === "run" || test.mode === "queued") mutants.enter();
    }

    async onAfterRunTask(test) {
      const status = { pass: "passed", fail: "failed" }[test.result?.state] ?? "skipped";
      mutants.leave(trial.files[0].path, nameOf(test), status);
      await super.onAfterRunTask?.(test);
    }
  }

  /** Skips the other tests, and takes out of the way the suites that hold none of these. */
  function keepOnly(task, names) {
    const isKept = task.tasks ? task.tasks.filter((one) => keepOnly(one, names)).length > 0 : names.has(nameOf(task));
    if (!isKept && !("filepath" in task)) task.mode = "skip";
    return isKept;
  }

  /** What Vitest itself does between two files in one worker, and what a test file may have left switched on. */
  function unload(loader) {
    vi.useRealTimers();
    vi.unstubAllGlobals();
    vi.unstubAllEnvs();
    vi.resetConfig();
    vi.restoreAllMocks();
    if (loader.mocker?.reset) loader.mocker.reset();
    else loader.mocker?.mockMap?.clear();
    const modules = worker.evaluatedModules ?? worker.moduleCache;
    for (const [id, module] of modules.idToModuleMap ?? modules) {
      if (OWN_MODULE.test(id)) continue;
      if (modules.idToModuleMap) {
        Object.assign(module, { promise: undefined, exports: undefined, evaluated: false });
        module.importers.clear();
      } else modules.invalidateModule(module);
    }
  }

  async function run(runner, loader) {
    const { path } = trial.files[0];
    if (trial.reset !== "nothing") collected = null;
    if (!collected && loads++ > 0) {
      unload(loader);
      hooksToAdd = [...libraryHooks];
    }
    mutants.begin(trial);
    const [file] = await startTests(collected ? [] : [path], runner);
    // A rejection counts as unhandled only once the event loop has turned.
    await setImmediate();
    const hasOwnError = ({ tasks, result }) => tasks && result?.errors?.length > 0;
    if (tasksIn(file).some(hasOwnError)) mutants.fail(path);
    return mutants.end();
  }

  function watchErrors() {
    for (const event of ["uncaughtException", "unhandledRejection"]) {
      const usual = process.listenerCount(event) + 1;
      process.on(event, () => {
        // A test that listens too has handled the error.
        if (trial && !trial.ignoresErrors && process.listenerCount(event) <= usual) mutants.fail(trial.files[0].path);
      });
    }
  }

  return class extends Base {
    async onBeforeCollect() {
      const runner = new TrialRunner(this.config);
      const loader = LOADERS.find((name) => this[name]);
      Object.defineProperty(runner, loader, { value: this[loader] });
      runner.__setTraces?.(this._otel);
      mutants.install(global);
      watchErrors();
      watchHooks();
      const socket = connect(address);
      for await (const line of createInterface({ input: socket })) {
        trial = parse(line);
        socket.write(`${stringify(await run(runner, this[loader]))}\n`);
      }
      vi.useRealTimers();
    }

    /** The trials are over, so Vitest's own run of the file loads nothing. */
    importFile() {}
  };
};
