// Decides what the children of a Node process get of the census. A program that starts a runner passes it on, and a
// runner keeps it from the tests.
const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const { delimiter } = require("node:path");

const { OMS_NODE_OPTIONS: ours = "", OMS_BIN: wrappers } = process.env;
const withoutWrappers = (path) => path.split(delimiter).filter((folder) => folder !== wrappers);

/** Yarn puts its own `node` first on PATH, and a script may start Node by its path with options of its own. */
function withCensus(env) {
  const { NODE_OPTIONS = "", PATH = "" } = env;
  return {
    ...env,
    NODE_OPTIONS: NODE_OPTIONS.includes(ours) ? NODE_OPTIONS : `${NODE_OPTIONS} ${ours}`.trim(),
    ...(PATH.includes(wrappers) && { PATH: [wrappers, ...withoutWrappers(PATH)].join(delimiter) }),
  };
}

exports.passCensusOn = function passCensusOn() {
  if (process.env.PATH) process.env.PATH = [wrappers, ...withoutWrappers(process.env.PATH)].join(delimiter);
  const restore = (argument) =>
    argument?.env?.OMS_REPORTS ? { ...argument, env: withCensus(argument.env) } : argument;
  const apply = (start, self, args) => Reflect.apply(start, self, args.map(restore));
  for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"])
    childProcess[name] = new Proxy(childProcess[name], { apply });
  syncBuiltinESMExports();
};

/** What the tests themselves start is not ours to count. It keeps the options that the project's scripts set. */
exports.leaveChildrenAlone = function leaveChildrenAlone(env = process.env) {
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? "").replaceAll(ours, "").trim();
  if (env.PATH) env.PATH = withoutWrappers(env.PATH).join(delimiter);
  delete env.OMS_REPORTS;
};
