import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import type { Detected, Ecosystem, Files, FileTree } from "../ecosystem.ts";
import { at, named, type Texts, tomlTable } from "../manifest.ts";
import { underKeys } from "../path-dependencies.ts";
import { byForeignSources, pick } from "../sealed-parts.ts";
import type { Toolchain } from "../toolchain.ts";
import { readCargoOutput } from "./census.ts";
import { dialect } from "./dialect.ts";
import { imports } from "./imports.ts";
import { itemsOf, rustTestFiles, rustTests, withRustTests } from "./inline-tests.ts";
import { compareManifest, withoutNewTests, workspaces } from "./manifest.ts";
import { proof } from "./proof.ts";

const BUILT_IN = /^([-+].*|build|check|clean|doc|fetch|metadata|run|rustc|test|t|tree|xtask|)$/;
const COMPILES = /^cargo( \+\S+)? (build|check|clippy|doc|nextest|test)\b(?!.*--(target-dir|manifest-path))/;

const hasDependencies = (manifests: Texts): boolean =>
  named(manifests, "Cargo.toml").some(([, text]) => /dependencies(\.[\w-]+\]|\]\s*(#.*\s*)*[\w"])/.test(text));

function detectCargo(files: Files): Detected | null {
  if (!files.has("Cargo.toml")) return null;
  const manifest = tomlTable(files.read("Cargo.toml"));
  const clippy =
    files.has("clippy.toml") ||
    files.has(".clippy.toml") ||
    at(manifest, "lints", "clippy") ||
    at(manifest, "workspace", "lints", "clippy");
  return {
    setup: "cargo fetch",
    checks: [
      ...(clippy ? [{ name: "lint", run: "cargo clippy --workspace" }] : []),
      { name: "test", run: "cargo test --workspace --no-fail-fast" },
    ],
  };
}

async function findTestFiles(tree: FileTree, changed: readonly string[]): Promise<string[]> {
  const isRust = (path: string): boolean => path.endsWith(".rs");
  const found: string[] = [];
  for (const [path, text] of await tree.texts(changed.some(isRust) ? tree.paths.filter(isRust) : []))
    found.push(...(await rustTestFiles(path, text)));
  return found;
}

const locateRustup: Toolchain["locate"] = (roots, env) => {
  const besideCargo = roots.filter((root) => basename(root) === ".cargo").map((root) => join(dirname(root), ".rustup"));
  const home = env.RUSTUP_HOME || besideCargo.find(existsSync);
  if (!home) return {};
  return {
    // Unless it is told not to install, rustup writes to its home before it starts anything, and that is read-only.
    env: { RUSTUP_HOME: home, RUSTUP_AUTO_INSTALL: "0" },
    readPaths: [join(home, "toolchains"), join(home, "settings.toml")],
  };
};

const inCargoHome =
  (name: string) =>
  (own: string): string[] => [process.env.CARGO_HOME ? join(process.env.CARGO_HOME, name) : own];

export const rust: Ecosystem = {
  name: "cargo",
  sources: ["*.rs"],
  pathDependencies: { "Cargo.toml": underKeys(tomlTable, /^(path|members)$/) },
  imports,
  syntax: { "*.rs": { grammar: "rust", dialect } },
  paths: {
    projects: ["Cargo.toml"],
    lockfiles: ["Cargo.lock"],
    installConfiguration: [".cargo/config{,.toml}", "rust-toolchain{,.toml}"],
    tests: ["{test,tests,*_tests}.rs"],
    configuration: ["{,.}{clippy,rustfmt}.toml", ".config/nextest.toml"],
    nativeSources: ["*.{c,cc,cpp,h,hpp}"],
  },
  detect: detectCargo,
  commands: {
    programs: ["cargo"],
    programOf: ([program, word = ""]) => (program === "cargo" && !BUILT_IN.test(word) ? `cargo-${word}` : null),
    // Without this, one failing target hides the tests of all that follow it.
    asCheck: (command) => command.replace(/^cargo test\b(?!.*--no-fail-fast)/, "$& --no-fail-fast"),
    staticChecks: ["build", "check", "clippy", "fmt", "doc"].map((word) => `cargo ${word}`),
    projectName(manifest) {
      const name = at(tomlTable(manifest), "package", "name");
      return typeof name === "string" ? name.replaceAll("-", "_") : null;
    },
  },
  install: {
    installers: [
      {
        command: /\bcargo fetch(?: --?[\w=-]+)*/,
        needed: hasDependencies,
        download: () => "cargo fetch",
        hasInertDownload: (manifests) =>
          ![...manifests.keys()].some((path) => /\.cargo\/config|rust-toolchain/.test(path)),
        upgrades: () => ({
          lockfiles: ["Cargo.lock"],
          outdated: "cargo update --dry-run --verbose",
          vulnerable: "cargo audit",
          update: (names) => `cargo update ${names.map((name) => `--package ${name}`).join(" ")}`,
        }),
        relock: (manifests) => (manifests.has("Cargo.lock") ? "cargo fetch" : null),
      },
    ],
    precompile: {
      command: (check, manifests) =>
        COMPILES.test(check) && hasDependencies(manifests)
          ? `sh ${[packagePath("config/verify/cargo/precompile.sh"), check].map(shellWord).join(" ")}`
          : null,
      usualCheck: (manifests) => (manifests.has("Cargo.toml") ? "cargo test --workspace" : null),
      output: "target",
    },
    registryVariables: /^CARGO_(REGISTR.*|HTTP_CAINFO)$/,
    registryFiles: [
      // Offline, Cargo must still know the same registries to find what it fetched.
      {
        path: ".cargo/config.toml",
        lines: /^(?!\s*(target-dir|rustc-wrapper))/,
        sources: inCargoHome("config.toml"),
        // Other tables, such as [env] and [alias], may hold secrets, and checks get this file too.
        select: (text) =>
          stringify(pick(tomlTable(text), ["source", "registries", "registry", "net", "http", "build", "target"])),
        isKept: true,
      },
      { path: ".cargo/credentials.toml", sources: inCargoHome("credentials.toml") },
    ],
    // Cargo refuses a manifest whose targets have no source file.
    needsNewFile: (path, manifests) => path.endsWith(".rs") && named(manifests, "Cargo.toml").length > 0,
  },
  toolchain: {
    probe: "cargo --version",
    missingRunner: /no such command: `|is not installed for the toolchain/,
    variables: ["RUSTUP_TOOLCHAIN"],
    secrets: [".cargo/credentials", ".cargo/credentials.toml"],
    locate: locateRustup,
    checkEnv: ({ network }) => (network ? null : { CARGO_NET_OFFLINE: "true" }),
    workerEnv: ({ work, home }) =>
      existsSync(join(work, "Cargo.toml")) ? { CARGO_HOME: join(home, ".cargo"), CARGO_NET_OFFLINE: "true" } : null,
  },
  census: {
    readOutput: readCargoOutput,
    namesFilesByProject: true,
    runners: { "cargo test": { summary: /^test result: \w+\. [1-9]\d* passed/m } },
  },
  seal: {
    parts: { "Cargo.toml": compareManifest, "Cargo.lock": byForeignSources(/^\s*#|crates\.io-index/) },
    inlineTests: { testsOf: rustTests, rangesOf: itemsOf, withTests: withRustTests },
    withoutNewTests,
    findTestFiles,
    workspaces,
  },
  proof,
};
