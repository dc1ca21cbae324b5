// Decides what the children of a Node process get of the census. A program that starts a runner passes it on, and a
// runner keeps it from the tests.
const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const { delimiter } = require("node:path");
const { optionsInFiles } = require("./env-file.cjs");

const { OMS_NODE_OPTIONS: ours = "", OMS_BIN: wrappers, OMS_DEFERRED: deferred = "" } = process.env;
/** The project gives the variable a default, so only Node itself may see our part. src/verify/census/deferred.ts says why. */
const isDeferred = deferred.includes("NODE_OPTIONS");
const RUNNER = /(^|[\s/])(--test|(jest|vitest|_?mocha)(\.[cm]?js)?)(\s|$)/;
/** What a runner needs in order to report, as this process got it. */
const CENSUS = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("OMS_")));
const withoutWrappers = (path) => path.split(delimiter).filter((folder) => folder !== wrappers);

function addOptions(env) {
  if (!env.NODE_OPTIONS?.includes(ours)) env.NODE_OPTIONS = `${env.NODE_OPTIONS ?? ""} ${ours}`.trim();
}

function removeOptions(env) {
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? "").replaceAll(ours, "").trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

/** Yarn puts its own `node` first on PATH, and a script may start Node by its path with options of its own. */
function withCensus({ env: given, cwd }, words, getsOptions) {
  const env = { ...given };
  if (words[0] === process.execPath && [ours, undefined].includes(env.NODE_OPTIONS))
    env.NODE_OPTIONS = optionsInFiles(words, cwd ?? ".");
  if (getsOptions) addOptions(env);
  if (env.PATH?.includes(wrappers)) env.PATH = [wrappers, ...withoutWrappers(env.PATH)].join(delimiter);
  return env;
}

function startWithCensus(start, self, args) {
  const words = [args[0], ...(Array.isArray(args[1]) ? args[1] : [])].map(String);
  const getsOptions = !isDeferred || start.name === "fork" || words.some((word) => word.includes(process.execPath));
  const restore = (argument) => {
    // A script may start a runner with a few variables of its own choice, and none of ours.
    const startsRunner = argument?.env && process.env.OMS_REPORTS && RUNNER.test(words.join(" "));
    const env = startsRunner ? { ...CENSUS, ...argument.env } : argument?.env;
    return env?.OMS_REPORTS ? { ...argument, env: withCensus({ ...argument, env }, words, getsOptions) } : argument;
  };
  // A child that is given no environment takes this process's.
  const lends = isDeferred && getsOptions && process.env.OMS_REPORTS && !process.env.NODE_OPTIONS?.includes(ours);
  if (lends) addOptions(process.env);
  try {
    return Reflect.apply(start, self, args.map(restore));
  } finally {
    if (lends) removeOptions(process.env);
  }
}

exports.passCensusOn = function passCensusOn() {
  if (process.env.PATH) process.env.PATH = [wrappers, ...withoutWrappers(process.env.PATH)].join(delimiter);
  // Node's own runner starts its children in a way that cannot be wrapped.
  if (isDeferred && !process.execArgv.includes("--test")) removeOptions(process.env);
  for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"])
    childProcess[name] = new Proxy(childProcess[name], { apply: startWithCensus });
  syncBuiltinESMExports();
};

/** What the tests themselves start is not ours to count. It keeps the options that the project's scripts set. */
exports.leaveChildrenAlone = function leaveChildrenAlone(env = process.env) {
  removeOptions(env);
  if (env.PATH) env.PATH = withoutWrappers(env.PATH).join(delimiter);
  delete env.OMS_REPORTS;
};
