// A node:test reporter that writes the same report as census.cjs does for Mocha.
const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");

const folder = process.env.OMS_REPORTS;
const id = `${folder}/${process.pid}-${process.hrtime.bigint()}`;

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

module.exports = async function* report(events) {
  const tests = [];
  const names = [];
  const write = () => folder && writeFileSync(`${id}.json`, JSON.stringify({ tests }));
  if (folder) writeFileSync(`${id}.started`, "node:test");
  for await (const { type, data } of events) {
    if (type === "test:start") names[data.nesting] = data.name;
    if (type === "test:pass" || type === "test:fail") tests.push(...resultOf(type === "test:pass", data, names));
    // This is the whole run's count. Under --test-force-exit, the process may end before the events do.
    if (type === "test:plan" && data.nesting === 0 && !data.file) write();
  }
  write();
  yield "";
};
