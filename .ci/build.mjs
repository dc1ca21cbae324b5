// Bundles each entry point with what it imports, because loading zod, execa and the MCP SDK file by file
// would cost every job and hook several times Node's own start-up.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

const HOOKS = ["oh-my-snow-hook", "oh-my-snow-guard"];
const entries = readdirSync("src/bin")
  .map((file) => file.replace(/\.ts$/, ""))
  .filter((name) => !HOOKS.includes(name));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: entries.map((name) => `src/bin/${name}.ts`),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["better-sqlite3", "node-pty"],
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
  logLevel: "warning",
});
for (const name of entries) chmodSync(`dist/${name}.js`, 0o755);

// The plugin's guard runs before every tool call, and Node starts CommonJS faster.
await build({
  entryPoints: HOOKS.map((name) => `src/bin/${name}.ts`),
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
