// Bundles each entry point with what it imports, because loading zod, execa and the MCP SDK file by file
// would cost every job and hook several times Node's own start-up.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

// These run on every tool call or poll, and Node starts CommonJS faster.
const QUICK = ["oms", "oh-my-snow-hook", "oh-my-snow-guard"];
const entries = readdirSync("src/bin")
  .map((file) => file.replace(/\.ts$/, ""))
  .filter((name) => !QUICK.includes(name));

// zod's translations are half of its size, and each job would parse them. English is imported by itself.
const withoutZodLocales = {
  name: "without-zod-locales",
  setup: (bundle) => bundle.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: "export {};" })),
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: entries.map((name) => `src/bin/${name}.ts`),
  outdir: "dist",
  bundle: true,
  splitting: true,
  // Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [withoutZodLocales],
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
  logLevel: "warning",
});

await build({
  entryPoints: QUICK.map((name) => `src/bin/${name}.ts`),
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  format: "cjs",
  define: { "import.meta.url": "__import_url" },
  banner: { js: '"use strict"; const __import_url = require("node:url").pathToFileURL(__filename).href;' },
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
await import("../dist/claude-plugin.js");
for (const file of ["oms.cjs", "oms-verify.js", "oh-my-snow.js"]) chmodSync(`dist/${file}`, 0o755);
