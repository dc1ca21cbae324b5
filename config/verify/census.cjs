// Loaded into every Node process of a check. When the process is a test runner, this asks it for a report.
// `<id>.started` is written first and `<id>.json` last, so a runner that exits early leaves the first alone.
const { existsSync, realpathSync, writeFileSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const TEST_FILE = /(^|[/._-])(tests?|specs?|check|verify)([/._-]|$)/;
const folder = process.env.OMS_REPORTS;
const id = process.env.OMS_REPORT_ID ?? `${folder}/${process.pid}-${process.hrtime.bigint()}`;

/** What the tests themselves start is not ours to count, and must behave as it does anywhere else. */
function leaveChildrenAlone() {
  process.env.NODE_OPTIONS = process.env.OMS_NODE_OPTIONS ?? "";
  delete process.env.OMS_REPORTS;
}

function addArguments(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
  leaveChildrenAlone();
}

function askForJson(...words) {
  writeFileSync(`${id}.started`, "");
  addArguments(...words);
}

function watchMocha(root) {
  const { Runner } = require(root);
  const { run } = Runner.prototype;
  writeFileSync(`${id}.started`, "");
  // Mocha may start itself again with other Node options.
  process.env.OMS_REPORT_ID = id;
  Runner.prototype.run = function (...args) {
    Runner.prototype.run = run;
    leaveChildrenAlone();
    const tests = [];
    for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
      this.on(event, (test) => tests.push({ file: test.file ?? "", name: test.titlePath().join(" > "), status }));
    }
    this.prependOnceListener("end", () => writeFileSync(`${id}.json`, JSON.stringify({ tests })));
    return run.apply(this, args);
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

function attach(program) {
  const mocha = program.match(/^(.*\/node_modules\/mocha)\/(bin\/|lib\/cli\/cli)/)?.[1];
  const hasReporter = process.argv.some((word) => word.startsWith("--reporter"));
  if (process.env.NODE_TEST_CONTEXT) {
    watchExit();
    leaveChildrenAlone();
  } else if (mocha) watchMocha(mocha);
  else if (/\/node_modules\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) {
    askForJson("--json", `--outputFile=${id}.json`);
  } else if (/\/node_modules\/vitest\/vitest\.mjs$/.test(program)) {
    askForJson(...(hasReporter ? [] : ["--reporter=default"]), "--reporter=json", `--outputFile.json=${id}.json`);
  } else if (/\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) addArguments("--tap");
  else if (!program.includes("node_modules") && TEST_FILE.test(program.split(process.env.OMS_ROOT)[1] ?? ""))
    watchExit();
}

if (folder && isMainThread && existsSync(process.argv[1] ?? "")) attach(realpathSync(process.argv[1]));
