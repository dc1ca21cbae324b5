// Node ignores NODE_OPTIONS in an --env-file when the variable is already set, and the census has set it.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");
const { parseEnv } = require("node:util");

function optionsInFiles() {
  const words = process.execArgv.flatMap((word) => word.match(/^(--env-file[^=]*)=(.*)/)?.slice(1) ?? word);
  const files = words.filter((word, at) => words[at - 1]?.startsWith("--env-file") && existsSync(word));
  return files.map((file) => parseEnv?.(readFileSync(file, "utf8")).NODE_OPTIONS).findLast(Boolean);
}

/** If the process lacks options that it would have had without the census, it runs again with them, and then exits. */
exports.restartWithEnvFile = function restartWithEnvFile() {
  const { NODE_OPTIONS, OMS_NODE_OPTIONS } = process.env;
  const options = NODE_OPTIONS === OMS_NODE_OPTIONS && optionsInFiles();
  if (!options) return;
  const env = { ...process.env, NODE_OPTIONS: `${options} ${OMS_NODE_OPTIONS}` };
  const words = [...process.execArgv, ...process.argv.slice(1)];
  process.exit(spawnSync(process.execPath, words, { env, stdio: "inherit" }).status ?? 1);
};
