// A node:test reporter that writes the same report as census.cjs does for Mocha.
const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");

const folder = process.env.OMS_REPORTS;

function resultOf(passed, { file = "", name, nesting, skip, todo, details }, names) {
  // The subtest is reported on its own.
  const failed = !passed && details?.error?.failureType !== "subtestsFailed";
  if (details?.type === "suite" && !failed) return [];
  if (nesting === 0 && file === resolve(name)) {
    // Node passes a file that reported nothing. That is right only for a script of plain assertions.
    const silent = !failed && readFileSync(file, "utf8").includes("node:test");
    return [{ file, name: "", status: failed ? "failed" : silent ? "skipped" : "passed" }];
  }
  const status = skip !== undefined || todo !== undefined ? "skipped" : failed ? "failed" : "passed";
  return [{ file, name: [...names.slice(0, nesting), name].join(" > "), status }];
}

/** Starts a report, and returns the function that takes each event of the run. The event "end" comes last. */
function startReport() {
  const id = `${folder}/${process.pid}-${process.hrtime.bigint()}`;
  const tests = [];
  const names = [];
  if (folder) writeFileSync(`${id}.started`, "node:test");
  return (type, data) => {
    if (type === "test:start") names[data.nesting] = data.name;
    if (type === "test:pass" || type === "test:fail") tests.push(...resultOf(type === "test:pass", data, names));
    // This plan is the whole run's count. Under --test-force-exit, the process may end before the events do.
    const isWhole = type === "end" || (type === "test:plan" && data.nesting === 0 && !data.file);
    if (isWhole && folder) writeFileSync(`${id}.json`, JSON.stringify({ tests }));
  };
}

module.exports = async function* report(events) {
  const record = startReport();
  for await (const { type, data } of events) record(type, data);
  record("end");
  yield "";
};

/** A program that starts the tests with `run()`, as borp does, ignores the reporters in NODE_OPTIONS. */
module.exports.watchRun = () => {
  const nodeTest = require("node:test");
  const { run } = nodeTest;
  nodeTest.run = function (...args) {
    const events = run.apply(this, args);
    const record = startReport();
    for (const type of ["test:start", "test:pass", "test:fail", "test:plan", "end"])
      events.on(type, (data) => record(type, data));
    return events;
  };
};
