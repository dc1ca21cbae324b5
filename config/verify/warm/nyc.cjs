// Keeps nyc's instrumenter out of the processes that it starts, where loading it takes longer than most trials.
// The modules that nyc is told to `require` are still preloaded, since the tests may need them.
const { createRequire } = require("node:module");
const { attempt } = require("../canary-hooks.cjs");

exports.attach = function attach(program) {
  // Before version 15, nyc has no such list.
  const preloads = attempt(() => createRequire(program)("node-preload")) ?? [];
  preloads.push = (...paths) =>
    Array.prototype.push.call(preloads, ...paths.filter((path) => !/\/nyc\/lib\//.test(path)));
  return false;
};
