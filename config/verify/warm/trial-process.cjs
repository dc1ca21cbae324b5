// Runs trials in a Node process apart from the runner's. Mocha and node:test keep the tests in their own globals and module
// cache, which nothing can reset, so a trial that asks for any reset gets a new process. trial-channel.cjs is the other end.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { createInterface } = require("node:readline");
const mutants = require("./switch.cjs");

/** There is only one, since its tests may hold a port or a file that the next would need. */
let present = null;

function start(command, trial) {
  const { args, env, cwd, preload } = command;
  const child = spawn(process.execPath, args, {
    cwd,
    env: {
      NODE_COMPILE_CACHE: join(tmpdir(), "oms-compile-cache"),
      ...env,
      ...mutants.envOf(trial),
      NODE_OPTIONS: `--require ${JSON.stringify(preload)} ${env.NODE_OPTIONS ?? ""}`,
      NODE_V8_COVERAGE: "",
      OMS_WARM: undefined,
      OMS_TRIAL: "1",
    },
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  const channel = child.stdio[3];
  const reader = createInterface({ input: channel });
  // A process that has died is found out by its exit status.
  for (const emitter of [channel, reader]) emitter.on("error", () => reader.close());
  return { command, channel, answers: reader[Symbol.asyncIterator](), exit: once(child, "exit") };
}

/** Gives the exit status. */
async function endProcess() {
  const { channel, exit = [] } = present ?? {};
  present = null;
  channel?.end();
  return (await exit)[0];
}

/** `command` starts Node with `args`, `env` and `cwd`, and with the file `preload` ahead of the project's code. */
async function runInProcess(trial, command) {
  if (trial.reset !== "nothing" || present?.command !== command) await endProcess();
  present ??= start(command, trial);
  present.channel.write(`${JSON.stringify(trial)}\n`);
  const answer = await present.answers.next().catch(() => ({}));
  const { isWaiting, ...result } = JSON.parse(answer.value ?? '{ "tests": [] }');
  // The exit status has the last word, as it has for the plain command.
  if (!isWaiting && (await endProcess()) !== 0 && !result.tests.some(({ status }) => status === "failed"))
    result.tests.push({ file: trial.files[0].file, name: "", status: "failed" });
  return result;
}

module.exports = { runInProcess, endProcess };
