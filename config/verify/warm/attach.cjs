// Turns a test runner's process into a warm runner. census.cjs calls this before the runner's own program starts.
const { MOCHA_PROGRAM } = require("../mocha-names.cjs");

/** For each runner's program, the file whose `attach(program)` takes it over. That returns false to let it run as usual. */
const RUNNERS = [
  [/\/node_modules\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, "./jest.cjs"],
  [/\/node_modules\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [MOCHA_PROGRAM, "./mocha.cjs"],
  [/\/node_modules\/nyc\/bin\/nyc\.js$/, "./nyc.cjs"],
];

/** The processes that tests start need the switch, and a script may have replaced NODE_OPTIONS. */
function passSwitchOn() {
  const { NODE_OPTIONS = "" } = process.env;
  const option = `--require ${JSON.stringify(require.resolve("./switch.cjs"))}`;
  if (!NODE_OPTIONS.includes(option)) process.env.NODE_OPTIONS = `${option} ${NODE_OPTIONS}`.trim();
}

/** Whether the process is now a warm runner, which the census must leave alone. */
exports.attach = function attach(program) {
  passSwitchOn();
  const file = RUNNERS.find(([pattern]) => pattern.test(program))?.[1];
  return file !== undefined && require(file).attach(program) !== false;
};

/** The process is `node --test`, which has no program. */
exports.attachNodeRunner = function attachNodeRunner() {
  passSwitchOn();
  require("./node-test.cjs").attach();
};
