// Loaded into every Node process of a check. When the process is a test runner, this asks it for a report.
// `<id>.started` is written first and `<id>.json` last, so a runner that exits early leaves the first alone.
// The first holds the name of the runner.
const { appendFileSync, copyFileSync, existsSync, mkdirSync, realpathSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { attempt, vitestOptions, watchJest, watchProcess } = require("./canary-hooks.cjs");
const { leaveChildrenAlone, passCensusOn } = require("./children.cjs");
const { MOCHA_PROGRAM, nameOf } = require("./mocha-names.cjs");

const TEST_FILE = /(^|[/._-])(tests?|specs?|check|verify)([/._-]|$)/;
// The checkout has nothing uncommitted, so an option that selects by that would select nothing.
const ALL_TESTS = { all: true };
const folder = process.env.OMS_REPORTS;
const id = process.env.OMS_REPORT_ID ?? `${folder}/${process.pid}-${process.hrtime.bigint()}`;

function insertArguments(words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

function addArguments(...words) {
  insertArguments(words);
  leaveChildrenAlone();
}

function askForJson(runner, ...words) {
  writeFileSync(`${id}.started`, runner);
  addArguments(...words);
}

/** Each use of an option, whether written `--name=value` or `--name value`. */
function usesOf(option) {
  const end = process.argv.indexOf("--");
  return process.argv.slice(0, end < 0 ? undefined : end).flatMap((word, index) => {
    const [name, ...value] = word.split("=");
    if (!option.test(name)) return [];
    return value.length > 0
      ? [{ index, length: 1, value: value.join("=") }]
      : [{ index, length: 2, value: process.argv[index + 1] }];
  });
}

/** Removes an option that the runner would not take beside ours, and returns its value. */
function takeOption(option) {
  const uses = usesOf(option);
  for (const { index, length } of [...uses].reverse()) process.argv.splice(index, length);
  return uses.at(-1)?.value;
}

/** A runner writes one JSON report, so a command that asked for its own gets a copy of ours. */
function shareReport(target) {
  process.on("exit", () => {
    if (!existsSync(`${id}.json`)) return;
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(`${id}.json`, target);
  });
}

function askJest() {
  const ownFile = takeOption(/^--output(F|-f)ile$/);
  if (ownFile) shareReport(resolve(ownFile));
  askForJson("Jest", "--json", `--outputFile=${id}.json`);
  watchJest(() => ALL_TESTS);
}

/** Nx's Jest executor calls Jest as a library, so there is no command line to add to. */
function watchExecutor() {
  watchJest(() => {
    writeFileSync(`${id}.started`, "Jest");
    leaveChildrenAlone();
    return { ...ALL_TESTS, json: true, outputFile: `${id}.json` };
  });
}

/** Turborepo's flags outrank the variables that make it pass the environment on and ignore its cache. */
function freeTurbo() {
  takeOption(/^--(env-mode|cache)$/);
}

function askVitest(modules) {
  // Benchmarks are no tests, and have reporters of their own.
  if (process.argv[2] === "bench") {
    writeFileSync(`${id}.json`, JSON.stringify({ tests: [] }));
    return askForJson("Vitest");
  }
  // The value of --changed is optional.
  for (const { index, length, value } of usesOf(/^--changed$/).reverse())
    process.argv.splice(index, value?.startsWith("-") ? 1 : length);
  const reporters = usesOf(/^--reporters?$/).map(({ value }) => value);
  const plainFile = takeOption(/^--output(F|-f)ile$/);
  const jsonFile = takeOption(/^--output(F|-f)ile\.json$/) ?? (reporters.includes("json") && plainFile);
  if (jsonFile) shareReport(resolve(usesOf(/^(--root|-r)$/).at(-1)?.value ?? ".", jsonFile));
  const builtIn = reporters.filter((name) => name !== "json" && /^[\w-]+$/.test(name));
  askForJson(
    "Vitest",
    ...(plainFile ? builtIn.map((name) => `--outputFile.${name}=${plainFile}`) : []),
    ...(reporters.length > 0 ? [] : ["--reporter=default"]),
    ...(reporters.includes("json") ? [] : ["--reporter=json"]),
    `--outputFile.json=${id}.json`,
    ...vitestOptions(modules),
  );
}

/** No listener may throw, because Mocha would end the run there and still exit 0. */
function watchMocha(root) {
  const { Runner } = require(root);
  const { emit } = Runner.prototype;
  writeFileSync(`${id}.started`, "Mocha");
  watchProcess();
  // Mocha may start itself again with other Node options.
  process.env.OMS_REPORT_ID = id;
  // The serial and the parallel runner share this method, and not `run`.
  Runner.prototype.emit = function (name, ...args) {
    if (name !== "start") return emit.call(this, name, ...args);
    Runner.prototype.emit = emit;
    // Parallel workers need this file for the canary, and leave their own children alone.
    if (!this.isParallelMode?.()) leaveChildrenAlone();
    const tests = [];
    for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
      const record = (test) => tests.push({ file: test.file ?? "", name: nameOf(test), status });
      this.on(event, (test) => attempt(() => record(test)) ?? tests.push({ file: "", name: "unnamed", status }));
    }
    this.prependOnceListener("end", () => attempt(() => writeFileSync(`${id}.json`, JSON.stringify({ tests }))));
    return emit.call(this, name, ...args);
  };
}

/** A plain test script has no report to fall short of, so the project's source ending it is caught as it happens. */
function watchExit() {
  const { exit } = process;
  process.exit = function (code) {
    const caller = String(new Error().stack).split("\n")[2]?.replace(/^.*\(/, "").split(process.env.OMS_ROOT)[1];
    if (!(code ?? process.exitCode) && caller && !caller.includes("node_modules") && !TEST_FILE.test(caller)) {
      writeFileSync(`${id}.started`, "");
    }
    return exit.call(this, code);
  };
}

/** A command may pipe TAP into a formatter, such as tap-spec, whose output names no test that OMS can count. */
function copyTap() {
  const { write } = process.stdout;
  let isTap = false;
  process.stdout.write = function (chunk, ...rest) {
    isTap ||= String(chunk).startsWith("TAP version ");
    if (isTap) appendFileSync(`${id}.piped`, chunk);
    return write.call(this, chunk, ...rest);
  };
}

function attach(program) {
  if (process.env.OMS_NARROW) insertArguments(require("./narrow.cjs").narrow(program));
  if (process.env.OMS_WARM && require("./warm/attach.cjs").attach(program)) return;
  const mocha = program.match(MOCHA_PROGRAM)?.[1];
  // Before version 20, loading node:test prints a warning. It also throws if the reporters in NODE_OPTIONS are incomplete.
  if (!process.env.NODE_TEST_CONTEXT && Number.parseInt(process.versions.node, 10) >= 20)
    attempt(require("./node-reporter.cjs").watchRun);
  if (process.env.NODE_TEST_CONTEXT) {
    watchExit();
    watchProcess();
    leaveChildrenAlone();
  } else if (/\/node_modules\/mocha\/lib\/nodejs\/worker\.c?js$/.test(program)) {
    watchProcess();
    leaveChildrenAlone();
  } else if (mocha) watchMocha(mocha);
  else if (/\/node_modules\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) askJest();
  else if (/\/node_modules\/vitest\/vitest\.mjs$/.test(program)) askVitest(dirname(dirname(program)));
  else if (/\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) {
    addArguments("--tap");
    copyTap();
  } else if (/\/node_modules\/turbo\/bin\/turbo$/.test(program)) freeTurbo();
  else if (/\/node_modules\/nx\/(dist\/)?bin\/run-executor\.js$/.test(program)) watchExecutor();
  else if (/\/node_modules\/(tape|uvu|jasmine)\/bin/.test(program)) {
    watchProcess();
    copyTap();
  } else if (!program.includes("node_modules") && TEST_FILE.test(program.split(process.env.OMS_ROOT)[1] ?? "")) {
    watchExit();
    watchProcess();
    copyTap();
  }
}

/** A launcher may start the runner inside its own process, as babel-node, istanbul and nyc before version 15 do. */
function attachToMain() {
  const { runMain } = Module;
  const first = process.argv[1];
  Module.runMain = function (...args) {
    const program = process.argv[1];
    if (program === first || !existsSync(program ?? "")) return runMain.apply(this, args);
    // The new program may be another launcher, and attaching a warm runner may replace this function.
    Module.runMain = runMain;
    attachToMain();
    return Module.runMain(...args);
  };
  attach(realpathSync(first));
}

if (folder && isMainThread) passCensusOn();
const isNodeRunner = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
if (folder && isMainThread && isNodeRunner && process.env.OMS_NARROW) require("./narrow.cjs").narrowNodeRunner();
if (folder && isMainThread && isNodeRunner && process.env.OMS_WARM) require("./warm/attach.cjs").attachNodeRunner();
else if (folder && isMainThread && existsSync(process.argv[1] ?? "")) attachToMain();
