// Node ignores NODE_OPTIONS in an --env-file when the variable is already set, and the census has set it.
const { existsSync, readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { parseEnv } = require("node:util");

/** The options that Node, started with these arguments, would take from its files of variables. */
exports.optionsInFiles = function optionsInFiles(args, cwd) {
  const words = args.flatMap((word) => /^(--env-file[^=]*)=(.*)/.exec(word)?.slice(1) ?? word);
  const files = words.flatMap((word, at) =>
    words[at - 1]?.startsWith("--env-file") ? resolve(String(cwd), word) : [],
  );
  const options = files.filter(existsSync).map((file) => parseEnv?.(readFileSync(file, "utf8")).NODE_OPTIONS);
  return options.filter(Boolean).pop() ?? "";
};

// The wrapper passes the arguments in a variable, since this Node would act on them too.
if (require.main === module) process.stdout.write(exports.optionsInFiles(process.env.OMS_ARGUMENTS.split("\n"), "."));
