// The runner's side of the protocol in src/ecosystems/warm.ts.
const { connect } = require("node:net");
const { isAbsolute, relative, resolve } = require("node:path");
const { createInterface } = require("node:readline");

// A test may replace any of these.
const { OMS_WARM: address, OMS_ROOT: root } = process.env;
const exit = process.reallyExit.bind(process);
const { parse, stringify } = JSON;

const local = (file) => (isAbsolute(file) ? relative(root, file) : file);

/**
 * Answers trials until OMS has no more, and then ends the process. `ready` is the first message. `run(trial)` gives a
 * result, usually the switch's `end()`. Each of a trial's files also has `path`, which is absolute, and the files in `ready`
 * and in a result may be absolute. If `run` throws, the runner counts as crashed. `close` may end what the runner started.
 */
exports.serve = async function serve(ready, run, close = () => {}) {
  // A runner that a test starts is not ours.
  delete process.env.OMS_WARM;
  const socket = connect(address);
  const send = (message) => socket.write(`${stringify(message)}\n`);
  let code = 0;
  try {
    send({ ...ready, files: ready.files?.map(local) ?? null });
    for await (const line of createInterface({ input: socket })) {
      const trial = parse(line);
      const files = trial.files.map((entry) => ({ ...entry, path: resolve(root, entry.file) }));
      const result = await run({ ...trial, files });
      send({ ...result, tests: result.tests.map((test) => ({ ...test, file: local(test.file) })) });
    }
  } catch (error) {
    process.stderr.write(`${error?.stack ?? error}\n`);
    code = 1;
  }
  try {
    await close();
  } finally {
    exit(code);
  }
};
