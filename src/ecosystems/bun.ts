// Bun as an installer and a test runner. The scripts of its package.json are found with Node's.
import type { Census, Test } from "./census.ts";
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";
import { tomlTable } from "./manifest.ts";
import { usesBun } from "./node/detect.ts";
import { rebuildWith } from "./node/install.ts";
import { byForeignSources, byParts, pick } from "./sealed-parts.ts";

const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
const STATUS: Record<string, Test["status"]> = { pass: "passed", fail: "failed" };

function detectBun(files: Files): Detected | null {
  const hasTests = files.paths.some((path) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(path));
  if (!hasTests || !usesBun(files)) return null;
  return { setup: null, checks: [{ name: "test", run: "bun test" }], isFallback: true };
}

function readBun(lines: readonly string[]): Census | null {
  if (!lines.some((line) => line.startsWith("bun test v"))) return null;
  const tests: Test[] = [];
  let [file, isListing, isRunning] = ["", false, false];
  for (const line of lines) {
    if (line.startsWith("bun test v")) [isListing, isRunning] = [true, true];
    // A long run ends with its skipped and failed tests once more.
    if (/^\d+ tests? (skipped|failed|todo):$/.test(line)) isListing = false;
    if (/^Ran \d+ tests? across/.test(line)) [isListing, isRunning] = [false, false];
    if (!isListing) continue;
    file = line.match(/^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/)?.[1] ?? file;
    const [, result = "", name] = line.match(RESULT) ?? [];
    if (name) tests.push({ file, name, status: STATUS[result] ?? "skipped" });
    if (line === "# Unhandled error between tests") tests.push({ file, name: "", status: "failed" });
  }
  return { tests, cutShort: isRunning };
}

export const bun: Ecosystem = {
  name: "bun",
  sources: ["*.{js,jsx,cjs,mjs,ts,tsx,cts,mts}"],
  paths: { lockfiles: ["bun.{lock,lockb}"], installConfiguration: ["bunfig.toml"] },
  detect: detectBun,
  commands: { programs: ["bun", "bunx"], staticChecks: ["bun build"] },
  install: {
    installers: [
      {
        command: /\bbun (?:install|i|ci)\b(?: --?[\w=-]+)*/,
        download: () => "bun install --ignore-scripts --no-save",
        relock: (manifests) =>
          manifests.has("bun.lock") || manifests.has("bun.lockb")
            ? "bun install --ignore-scripts --lockfile-only"
            : null,
        portableFolder: "node_modules",
        upgrades: () => ({
          lockfiles: ["bun.lock"],
          outdated: "bun outdated",
          vulnerable: "bun audit",
          update: (names) => `bun update --ignore-scripts --lockfile-only ${names.join(" ")}`,
        }),
        rebuild: (manifests) => rebuildWith("bun", manifests),
      },
    ],
    outage: /ConnectionRefused|FailedToOpenSocket/,
    registryVariables: /^BUN_CONFIG_(REGISTRY|TOKEN)$/,
    env: ({ tmp }) => ({ BUN_INSTALL_CACHE_DIR: `${tmp}/bun` }),
  },
  toolchain: { probe: "bun --version", pins: [".bun-version"], secrets: [".bunfig.toml"] },
  census: { readOutput: readBun },
  seal: {
    parts: {
      "bunfig.toml": byParts((text) => {
        const toml = tomlTable(text);
        // A preloaded file also runs before the install scripts.
        return {
          check: { ...toml, install: undefined, preload: undefined },
          install: pick(toml, ["install", "preload"]),
        };
      }),
      "bun.lock": byForeignSources(),
    },
    runnerSettings: { "bunfig.toml": (text) => text },
  },
};
