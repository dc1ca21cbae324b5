// The warm runner for Mocha. It stands in for Mocha's program, and starts that again for each trial, with none of the
// scripts and wrappers that led here.
const Module = require("node:module");
const { join } = require("node:path");
const { leaveChildrenAlone } = require("../children.cjs");
const { serve } = require("./serve.cjs");
const { runInProcess } = require("./trial-process.cjs");

const preload = join(__dirname, "mocha-trial.cjs");

exports.attach = function attach() {
  leaveChildrenAlone();
  // Each trial tells the next how Mocha was finally started, and which files only define tests.
  let learned = { args: [...process.execArgv, ...process.argv.slice(1)], optionalFiles: [] };
  Module.runMain = () =>
    serve({ files: null, isolatesFiles: false, resets: "process" }, async (trial) => {
      const { args, optionalFiles } = learned;
      const { lesson, ...result } = await runInProcess(
        { ...trial, optionalFiles },
        { args, env: process.env, preload },
      );
      if (lesson) learned = lesson;
      return result;
    });
};
