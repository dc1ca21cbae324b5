// The warm runner for `node --test`. Node's own runner first goes through its files with a program that does nothing in
// place of each, which shows how it would start them. A trial then starts one file in just that way.
const { ChildProcess } = require("node:child_process");
const { join, resolve } = require("node:path");
const { leaveChildrenAlone } = require("../children.cjs");
const { serve } = require("./serve.cjs");
const { endProcess, runInProcess } = require("./trial-process.cjs");

const preload = join(__dirname, "node-test-trial.cjs");

exports.attach = function attach() {
  leaveChildrenAlone();
  const commands = new Map();
  // Node's runner has taken its own reference to `child_process.spawn` by now.
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const { args, cwd, envPairs } = options;
    const env = Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
    if (!env.NODE_TEST_CONTEXT || env.OMS_TRIAL) return spawn.call(this, options);
    commands.set(resolve(cwd ?? ".", args.at(-1)), { args: args.slice(1), cwd, env, preload });
    return spawn.call(this, { ...options, file: "/bin/sh", args: ["sh", "-c", ":"] });
  };

  const { exit } = process;
  let isServing = false;
  function startServing() {
    // With isolation turned off, Node starts no process, and the tests take the plain path.
    if (isServing || commands.size === 0) return;
    isServing = true;
    const run = (trial) => runInProcess(trial, commands.get(trial.files[0].path));
    serve({ files: [...commands.keys()], isolatesFiles: true, resets: "process" }, run, endProcess);
  }
  process.once("beforeExit", startServing);
  // Node calls this under --test-force-exit.
  process.exit = (code) => (commands.size > 0 ? startServing() : exit(code));
};
