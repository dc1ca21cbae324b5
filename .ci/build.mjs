// Bundles each entry point with what it imports, because loading zod, execa and the MCP SDK file by file
// would cost every job and hook several times Node's own start-up.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

// These run on every tool call, poll or job, and Node starts CommonJS faster.
const QUICK = ["oms", "oh-my-snow-hook", "pane"];
// These are run from saved bytecode, in which `import()` does not work.
const COMPILED = ["oh-my-snow-guard", "pane-bundle", "status-bundle"];
const MODULES = readdirSync("src/bin")
  .map((file) => file.replace(/\.ts$/, ""))
  .filter((name) => ![...QUICK, ...COMPILED].includes(name));

// zod's translations are half of its size, and each job would parse them. English is imported by itself.
const withoutZodLocales = {
  name: "without-zod-locales",
  setup: (bundle) => bundle.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: "export {};" })),
};

const bundle = (names, options) =>
  build({
    entryPoints: names.map((name) => `src/bin/${name}.ts`),
    outdir: "dist",
    bundle: true,
    // Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [withoutZodLocales],
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    logLevel: "warning",
    ...options,
  });
const commonJs = {
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "__import_url" },
  banner: { js: '"use strict"; const __import_url = require("node:url").pathToFileURL(__filename).href;' },
};

rmSync("dist", { recursive: true, force: true });
await bundle(MODULES, {
  format: "esm",
  splitting: true,
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
});
await bundle(QUICK, commonJs);
await bundle(COMPILED, { ...commonJs, supported: { "dynamic-import": false } });
await import("../dist/claude-plugin.js");
await import("../dist/save-bytecode.js");
for (const file of ["oms.cjs", "oms-verify.js", "oh-my-snow.js"]) chmodSync(`dist/${file}`, 0o755);
