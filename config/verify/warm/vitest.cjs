// The warm runner in Vitest's main process. Vitest starts as the project's command tells it to, and where it would run the
// test files it serves trials. A worker stays alive for one test file at a time, in vitest-worker.cjs.
const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:net");
const { dirname, join } = require("node:path");
const { createInterface } = require("node:readline");
const { leaveChildrenAlone } = require("../children.cjs");
const { serve } = require("./serve.cjs");

const POOLS = ["threads", "forks", "vmThreads", "vmForks"];
const address = `/tmp/oms-${randomUUID()}`;
let runnerFile;

exports.attach = function attach(program) {
  // Only a file beside Vitest imports the same Vitest as the tests do.
  const modules = dirname(dirname(program));
  const reporterFile = join(modules, `oms-warm-reporter-${process.pid}.mjs`);
  runnerFile = join(modules, `oms-warm-runner-${process.pid}.mjs`);
  const load = (file) => `createRequire(import.meta.url)(${JSON.stringify(join(__dirname, file))})`;
  const header = 'import { createRequire } from "node:module";';
  try {
    writeFileSync(reporterFile, `${header}\nexport default ${load("vitest.cjs")}.Reporter;\n`);
    writeFileSync(
      runnerFile,
      `${header}
import * as vitest from "vitest";
import { startTests } from "@vitest/runner";
const Base = vitest.TestRunner ?? (await import("vitest/runners")).VitestTestRunner;
const given = { Base, startTests, vi: vitest.vi, global: globalThis, address: ${JSON.stringify(address)} };
export default ${load("vitest-worker.cjs")}(given);
`,
    );
  } catch {
    return false;
  }
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, `--reporter=${reporterFile}`);
  leaveChildrenAlone();
};

/** Vitest has no option for what this needs, but hands itself to each reporter. */
exports.Reporter = class {
  onInit(vitest) {
    const runFiles = vitest.runFiles.bind(vitest);
    vitest.runFiles = async (specs, ...rest) => {
      const configs = [...new Set(specs.map((spec) => projectOf(spec).config))];
      if (!configs.every(canServe)) return runFiles(specs, ...rest);
      for (const config of [vitest.config, ...configs]) isolate(config);
      for (const config of configs) config.runner = runnerFile;
      await serveTrials(vitest, specs, runFiles);
    };
  }
};

// Vitest 1 gives a pair.
const projectOf = (spec) => spec.project ?? spec[0];
const fileOf = (spec) => spec.moduleId ?? spec[1];
const canServe = (config) => !config.runner && !config.browser?.enabled && POOLS.includes(config.pool);

/** A new worker must be a new process or thread. */
function isolate(config) {
  config.isolate = true;
  for (const pool of ["threads", "forks"]) if (config.poolOptions?.[pool]) config.poolOptions[pool].isolate = true;
}

async function serveTrials(vitest, specs, runFiles) {
  const server = createServer().listen(address);
  let worker = null;

  async function startWorker(spec) {
    const connecting = once(server, "connection");
    const finished = runFiles([spec], false);
    const [socket] = (await Promise.race([connecting, finished.then(() => null)])) ?? [];
    if (!socket)
      throw new Error(`No worker started for ${fileOf(spec)}: ${vitest.state.getUnhandledErrors()[0]?.stack}`);
    return { spec, socket, finished, lines: createInterface({ input: socket })[Symbol.asyncIterator]() };
  }

  async function stopWorker() {
    worker?.socket.end();
    await worker?.finished;
    worker = null;
  }

  async function runIn(spec, trial) {
    if (worker?.spec !== spec || trial.reset === "process") await stopWorker();
    worker ??= await startWorker(spec);
    const ignoresErrors = Boolean(vitest.config.dangerouslyIgnoreUnhandledErrors);
    worker.socket.write(`${JSON.stringify({ ...trial, ignoresErrors })}\n`);
    const { value, done } = await worker.lines.next();
    if (done) throw new Error("The worker has died.");
    return JSON.parse(value);
  }

  /** Several of Vitest's projects may run the same file. */
  async function run(trial) {
    const results = [];
    for (const spec of specs) if (fileOf(spec) === trial.files[0].path) results.push(await runIn(spec, trial));
    return {
      tests: results.flatMap(({ tests }) => tests),
      reachedOutside: results.flatMap(({ reachedOutside }) => reachedOutside),
      hits: Math.max(0, ...results.map(({ hits }) => hits)),
      isEndless: results.some(({ isEndless }) => isEndless),
      isMissed: results.every(({ isMissed }) => isMissed),
    };
  }

  await serve({ files: specs.map(fileOf), isolatesFiles: true, resets: "process" }, run, async () => {
    server.close();
    await stopWorker();
    await vitest.close();
  });
}
