// The warm runner for Mocha. Mocha reads its options and finds its files as usual, and is stopped before it loads them.
// Trials start that same Mocha again, with none of the scripts and wrappers that led here.
const { join, resolve } = require("node:path");
const { leaveChildrenAlone } = require("../children.cjs");
const { MOCHA_PROGRAM } = require("../mocha-names.cjs");
const { serve } = require("./serve.cjs");
const { endProcess, runInProcess } = require("./trial-process.cjs");

exports.attach = function attach(program) {
  const Mocha = require(program.match(MOCHA_PROGRAM)[1]);
  // These are noted now, since a module that Mocha is told to `require` may change them.
  const command = {
    args: [...process.execArgv, ...process.argv.slice(1)],
    env: { ...process.env },
    cwd: process.cwd(),
    preload: join(__dirname, "mocha-trial.cjs"),
  };
  leaveChildrenAlone(command.env);
  let optionalFiles = [];

  async function run(trial) {
    const { optionalFiles: learned, ...result } = await runInProcess({ ...trial, optionalFiles }, command);
    optionalFiles = learned ?? optionalFiles;
    return result;
  }

  // Which of the two comes first depends on the version, and on --parallel. Where Mocha starts itself again with other
  // Node options, only the inner process gets this far.
  const { prototype } = Mocha.Mocha ?? Mocha;
  prototype.run = prototype.loadFilesAsync = function () {
    const files = this.files.map((file) => resolve(file));
    return serve({ files, isolatesFiles: false, resets: "process" }, run, endProcess);
  };
};
