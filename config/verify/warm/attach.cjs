// Turns a test runner's process into a warm runner. census.cjs calls this before the runner's own program starts.

/** For each runner's program, the file whose `attach(program)` takes it over. That returns false to let it run as usual. */
const RUNNERS = [];

/** Whether the process is now a warm runner, which the census must leave alone. */
exports.attach = function attach(program) {
  const file = RUNNERS.find(([pattern]) => pattern.test(program))?.[1];
  return file !== undefined && require(file).attach(program) !== false;
};

/** The process is `node --test`, which has no program. */
exports.attachNodeRunner = function attachNodeRunner() {};
