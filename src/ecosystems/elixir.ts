import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Census, countedTests, type Test } from "./census.ts";
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";
import { moduleImport } from "./imports.ts";
import { named } from "./manifest.ts";
import { byPattern } from "./path-dependencies.ts";
import { byLines, byParts, listed } from "./sealed-parts.ts";

const GET_TOOLS = "mix local.hex --force --if-missing && mix local.rebar --force --if-missing";
/** A package from Hex, with nothing but a literal version and harmless options. */
const PACKAGE = /^\{:\w+, "[\w.<>=~ -]+"(, (only: (:\w+|\[[:\w, ]+\])|(runtime|optional): (true|false)))*\},?$/;
const HAS_PACKAGES = /\{:\w+,\s*("[\d<>=~]|git(hub)?:)/;
const SUMMARY = /^Finished in [\d.]+ seconds.*\n+((?:\d{1,6} \w+, )*\d{1,6} failures?.*)/gm;
const FAILURE = /^ +\d+\) (?:test|doctest|property|feature) (.+) \(([\w.]+)\)\n +(\S+):\d+$/gm;
const TEST = /^[ \t]*(?:test|property) "((?:\\.|[^"\\])*)"/gm;

function detectElixir(files: Files): Detected | null {
  if (!files.has("mix.exs")) return null;
  const needsHex = files.has("mix.lock") || HAS_PACKAGES.test(files.read("mix.exs"));
  return { setup: needsHex ? `${GET_TOOLS} && mix deps.get` : null, checks: [{ name: "test", run: "mix test" }] };
}

/** ExUnit names only the tests that fail. The rest are counted. */
function readExUnit(lines: readonly string[]): Census | null {
  const text = lines.join("\n");
  const summary = [...text.matchAll(SUMMARY)].map(([, line]) => line).join(", ");
  if (!summary) return null;
  // A number in brackets is no part of the total.
  const counts = [...summary.replace(/\(.*?\)/g, "").matchAll(/(\d+) (\w+)/g)];
  const sum = (kind: RegExp): number =>
    counts.reduce((total, [, count, name = ""]) => total + (kind.test(name) ? Number(count) : 0), 0);
  const failures = [...text.matchAll(FAILURE)].map(
    ([, title, module, file = ""]): Test => ({ file, name: `${module} > ${title}`, status: "failed" }),
  );
  const tests = countedTests(sum(/tests?$|^propert|^feature/), sum(/^(excluded|skipped|invalid)$/), failures);
  return { tests, cutShort: false };
}

export const elixir: Ecosystem = {
  name: "elixir",
  sources: ["*.{ex,exs,heex}"],
  pathDependencies: { "mix.exs": byPattern(/\bpath:\s*"([^"]+)/g) },
  imports: {
    endings: [".ex"],
    // There is no grammar. `MyApp.Cart` is by custom in my_app/cart.ex.
    read: async (_, text) =>
      [...text.matchAll(/^[ \t]*(?:alias|import|use|require) +([A-Z][\w.]*)/gm)].map(([, name = ""]) =>
        moduleImport(name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase()),
      ),
  },
  paths: {
    projects: ["mix.exs"],
    lockfiles: ["mix.lock"],
    installConfiguration: ["mix.exs"],
    dependencyOutputs: ["_build"],
    configuration: [".{formatter,credo,dialyzer_ignore}.exs", "config/test.exs", "coveralls.json"],
  },
  detect: detectElixir,
  commands: {
    programs: ["mix", "elixir"],
    staticChecks: ["compile", "format", "credo", "dialyzer", "sobelow", "deps.unlock"].map((task) => `mix ${task}`),
  },
  install: {
    installers: [
      {
        command: /(?:mix local\.\w+(?: --[\w-]+)* && )*\bmix deps\.get(?: --[\w-]+)*/,
        relock: (manifests) => (named(manifests, "mix.lock").length > 0 ? `${GET_TOOLS} && mix deps.get` : null),
        upgrades: () => ({
          lockfiles: ["mix.lock"],
          outdated: `${GET_TOOLS} && mix hex.outdated`,
          vulnerable: `${GET_TOOLS} && mix hex.audit`,
          update: (names) => `${GET_TOOLS} && mix deps.update ${names.join(" ") || "--all"}`,
        }),
        // Some packages download a native library as they compile.
        finish: "MIX_ENV=test mix deps.compile",
      },
    ],
    outage: /:nxdomain|:econnrefused/,
    registryVariables: /^HEX_(MIRROR|CACERTS_PATH|BUILDS_URL)$/,
  },
  toolchain: {
    probe: "elixir --version",
    secrets: [".hex/hex.config"],
    // asdf would keep Hex inside its own installation, which is read-only here.
    checkEnv: ({ home, network }) => ({ MIX_HOME: join(home, ".mix"), ...(network ? {} : { HEX_OFFLINE: "1" }) }),
    workerEnv: ({ home }) =>
      existsSync(join(home, ".mix/archives")) ? { MIX_HOME: join(home, ".mix"), HEX_HOME: join(home, ".hex") } : null,
  },
  census: {
    readOutput: readExUnit,
    countTests: (source, except) =>
      [...source.matchAll(TEST)].filter(([, title = ""]) => ![...except].some((name) => name.endsWith(title))).length,
  },
  seal: {
    parts: {
      "mix.exs": byLines({ free: PACKAGE, tools: /:(credo|dialyxir|excoveralls)\b/ }),
      "mix.lock": byParts((text) => ({
        install: listed(text.split("\n").filter((line) => /\{:(git|path),/.test(line))),
      })),
    },
  },
};
