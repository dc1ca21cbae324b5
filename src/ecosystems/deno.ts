import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { Census, Test } from "./census.ts";
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";
import { at, jsoncTable, table } from "./manifest.ts";
import { underKeys } from "./path-dependencies.ts";
import { byParts, listed, type Parts, pick } from "./sealed-parts.ts";

const CACHE = ".cache/deno";
const RESULT = /^(?:(\S+) => )?( *)(.+?) \.\.\. (ok|FAILED|ignored|cancelled)( \(due to .*?\))? \(\w+\)$/;
const STATUS: Record<string, Test["status"]> = { ok: "passed", ignored: "skipped" };

function detectDeno(files: Files): Detected | null {
  const name = ["deno.json", "deno.jsonc"].find(files.has);
  if (!name) return null;
  const task = at(jsoncTable(files.read(name)), "tasks", "test");
  const hasTests = files.paths.some((path) => /(^|[/_.])test\.[cm]?[jt]sx?$/.test(path));
  const usesTask = task !== undefined && !JSON.stringify(task).includes("--watch");
  return {
    setup: `deno install${files.has("deno.lock") ? " --frozen" : ""}`,
    checks: usesTask || hasTests ? [{ name: "test", run: usesTask ? "deno task test" : "deno test -A" }] : [],
    // A Node project may have the file only to publish to JSR.
    isFallback: files.has("package.json"),
  };
}

function readDeno(lines: readonly string[]): Census | null {
  const tests: Test[] = [];
  let [file, isRunning, seen] = ["", false, false];
  /** The test, and the steps inside it, that have started. */
  const parents: string[] = [];
  for (const line of lines) {
    const started = line.match(/^running \d+ tests? from (\S+)$/)?.[1];
    const broken = line.match(/^Uncaught error from (\S+) FAILED$/)?.[1];
    const [, own, indent = "", title, result = "", bySteps] = line.match(RESULT) ?? [];
    if (started) file = started;
    if (started || broken || own) [isRunning, seen] = [true, true];
    if (/^(ok|FAILED) \| \d+ passed/.test(line)) isRunning = false;
    if (broken) tests.push({ file: posix.normalize(broken), name: "", status: "failed" });
    const [, depth = "", parent] = line.match(/^( *)(.+) \.\.\.$/) ?? [];
    if (parent) parents[depth.length / 2] = parent;
    if (!title || !isRunning) continue;
    const name = [...parents.slice(0, indent.length / 2), ...title.split(" ... ")].join(" > ");
    // A test fails with its steps, which are reported on their own.
    tests.push({ file: posix.normalize(own ?? file), name, status: bySteps ? "passed" : (STATUS[result] ?? "failed") });
  }
  return seen ? { tests, cutShort: isRunning } : null;
}

const settingsParts: Parts = (text, { words }) => {
  const json = jsoncTable(text);
  const imports = Object.entries(table(json.imports)).map(([name, target]) => `${name}: ${target}`);
  const used = words.has("deno") ? ["tasks", "test", "lint", "fmt", "exclude", "compilerOptions", "workspace"] : [];
  return {
    check: pick(json, used),
    install: {
      ...listed(imports.filter((line) => !/: (jsr:|npm:|\.\/)/.test(line))),
      ...pick(json, ["importMap", "scopes", "links", "patch", "allowScripts"]),
    },
  };
};

export const deno: Ecosystem = {
  name: "deno",
  sources: ["*.{js,jsx,mjs,ts,tsx,mts}"],
  pathDependencies: {
    "{deno.json,deno.jsonc,import_map.json}": underKeys(
      (text) => table(jsoncTable(text)),
      /^(imports|links|workspace)$/,
    ),
  },
  paths: {
    projects: ["deno.{json,jsonc}"],
    manifests: ["import_map.json", "/{,dev_,test_}deps.ts"],
    lockfiles: ["deno.lock"],
  },
  detect: detectDeno,
  commands: { programs: ["deno"], staticChecks: ["lint", "fmt", "check", "doc"].map((verb) => `deno ${verb}`) },
  install: {
    installers: [
      {
        command: /\bdeno install(?: --?[\w=-]+)*(?=\s*(?:$|&&|;|\)))/,
        download: () => "deno install",
        relock: (manifests) => (manifests.has("deno.lock") ? "deno install --frozen=false" : null),
        upgrades: () => ({
          lockfiles: ["deno.lock"],
          outdated: "deno outdated",
          vulnerable: "deno audit",
          update: (names) => `deno outdated --update ${names.join(" ")}`,
        }),
        usualCheck: () => "deno test",
      },
    ],
    // A test may import by URL what no manifest names.
    prefetch: (check) => (/^deno test\b/.test(check) ? check.replace("deno test", "deno test --no-run") : null),
    outage: /dns error|error sending request/,
    registryVariables: /^(JSR_URL|DENO_(AUTH_TOKENS|CERT|TLS_CA_STORE))$/,
  },
  toolchain: {
    probe: "deno --version",
    checkEnv: () => ({ DENO_NO_UPDATE_CHECK: "1" }),
    workerEnv: ({ home }) => (existsSync(join(home, CACHE)) ? { DENO_DIR: join(home, CACHE) } : null),
  },
  census: { readOutput: readDeno },
  seal: { parts: { "deno.{json,jsonc}": byParts(settingsParts) } },
};
