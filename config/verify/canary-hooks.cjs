// Puts the canary where each Node test runner runs its tests.
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");

const CANARY = join(__dirname, "canary.cjs");

/** For tests that run in this very process, as under node:test and Mocha. */
function watchProcess() {
  const canary = require(CANARY);
  const chai = moduleChai();
  process.on("exit", () => {
    canary.tryNodeAssert();
    canary.tryLoadedChai();
    if (chai()) canary.tryChai(chai());
  });
}

/** Chai 5 and later is an ES module, so it is in no cache that can be listed. Gives a function that returns it. */
function moduleChai() {
  try {
    const local = Module.createRequire(join(process.cwd(), "package.json"));
    const path = local.resolve("chai");
    if (JSON.parse(readFileSync(join(dirname(path), "package.json"), "utf8")).type !== "module") return () => null;
    if (process.features.require_module) return () => attempt(() => local(path));
    // An older Node cannot load it on the way out.
    let loaded = null;
    setImmediate(async () => {
      loaded = await import(pathToFileURL(path)).catch(() => null);
    });
    return () => loaded;
  } catch {
    return () => null;
  }
}

function attempt(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

/**
 * Adds the canary to Jest's setup files as its configuration is read: the command-line option would replace the
 * project's own. `moreOptions` gives options to add, which also reaches a Jest that Nx calls as a library.
 * A warm runner gives `change`, to treat the configuration in its own way.
 */
function watchJest(moreOptions, change = withCanary) {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const exports = load.call(this, request, ...rest);
    if (request !== "jest-config" || !exports.readConfigs) return exports;
    const readConfigs = (argv, ...args) => {
      const read = exports.readConfigs({ ...argv, ...moreOptions(argv) }, ...args);
      return read.then ? read.then(change) : change(read);
    };
    return { ...exports, __esModule: true, readConfigs };
  };
}

/** Another runner, such as one for ESLint, may not have Jest's globals. */
const isUsualJest = ({ runner, setupFilesAfterEnv }) => setupFilesAfterEnv && /(^|\/)jest-runner(\/|$)/.test(runner);

function withCanary(read) {
  const add = (config) => ({ ...config, setupFilesAfterEnv: [CANARY, ...config.setupFilesAfterEnv] });
  return { ...read, configs: read.configs.map((config) => (isUsualJest(config) ? add(config) : config)) };
}

/** The options that add the canary to Vitest, whose package is in `modules`. None if that folder cannot be written. */
function vitestOptions(modules) {
  // Only a file beside Vitest imports the same Vitest as the tests do.
  const [setup, reporter] = ["setup", "reporter"].map((name) => join(modules, `oms-canary-${name}.mjs`));
  const sources = {
    [setup]: `import { createRequire } from "node:module";
import { afterAll, chai, expect } from "vitest";
const canary = createRequire(import.meta.url)(${JSON.stringify(CANARY)});
afterAll(() => {
  canary.tryExpect(globalThis.expect ?? expect);
  canary.tryChai(chai);
  canary.tryNodeAssert();
});
`,
    // Vitest has no option for a setup file, but a reporter is handed the configuration.
    // Vitest's own report leaves out unhandled errors, though they fail the run, so the reporter adds those too.
    [reporter]: `import { writeFileSync } from "node:fs";
export default class {
  onFinished(_files, errors = []) {
    const tests = errors.map((error) => ({ file: error?.VITEST_TEST_PATH ?? "", name: "", status: "failed" }));
    if (tests.length > 0 && !this.ignoresErrors && process.env.OMS_CANARY)
      writeFileSync(process.env.OMS_CANARY + "/" + process.pid + "-unhandled.json", JSON.stringify({ tests }));
  }
  onTestRunEnd(modules, errors) {
    this.onFinished(modules, errors);
  }
  onInit(vitest) {
    this.ignoresErrors = vitest.config?.dangerouslyIgnoreUnhandledErrors;
    for (const { config } of vitest.projects ?? [])
      if (!config.browser?.enabled && ["threads", "forks", "vmThreads", "vmForks"].includes(config.pool))
        config.setupFiles = [...config.setupFiles, ${JSON.stringify(setup)}];
  }
}
`,
  };
  for (const [path, text] of Object.entries(sources)) {
    // Several packages' runs may start at once, and none may see half a file.
    const draft = `${path}.${process.pid}`;
    if (attempt(() => [writeFileSync(draft, text), renameSync(draft, path)]) === null) return [];
  }
  return [`--reporter=${reporter}`];
}

module.exports = { attempt, isUsualJest, watchProcess, watchJest, vitestOptions };
