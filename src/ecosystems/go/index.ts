import { existsSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import type { Census, Test } from "../census.ts";
import type { Detected, Ecosystem, Files } from "../ecosystem.ts";
import { fromSyntax, literalOf } from "../imports.ts";
import { jsonTable } from "../manifest.ts";
import { byPattern } from "../path-dependencies.ts";
import { byParts, listed } from "../sealed-parts.ts";
import { dialect } from "./dialect.ts";
import { proof } from "./proof.ts";

/** What the go command reads in its installation, besides `bin`. */
const GOROOT_PARTS = ["pkg", "src", "api", "go.env", "VERSION"];

function detectGo(files: Files): Detected | null {
  if (!files.has("go.mod")) return null;
  return {
    setup: "go mod download",
    excludesNested: true,
    checks: [
      { name: "lint", run: "go vet ./..." },
      { name: "test", run: "go test ./..." },
    ],
  };
}

export function readGoOutput(output: readonly string[]): Census | null {
  const lines = output.map((line) =>
    /^\{"(Time|Action)":/.test(line) ? String(jsonTable(line).Output ?? "").trimEnd() : line,
  );
  const tests: Test[] = [];
  const untested: string[] = [];
  let pending: Omit<Test, "file">[] = [];
  let [seen, cutShort, concluded] = [false, false, false];
  const verbose = lines.some((line) => /^(=== RUN|PASS$)/.test(line));
  for (const line of lines) {
    const [, result, name] = line.match(/--- (PASS|FAIL|SKIP): (\S+) \(\d/) ?? [];
    if (name)
      pending.push({
        name: name.replaceAll("/", " > "),
        status: result === "PASS" ? "passed" : result === "FAIL" ? "failed" : "skipped",
      });
    if (line === "PASS") concluded = true;
    // With -cover, Go gives such a package's coverage in place of the remark.
    const bare = line.match(/^(?:\? +)?\t(\S+)\t(?:\[no test files\]|\tcoverage: )/)?.[1];
    if (bare) untested.push(bare);
    const [, verdict, file] = line.match(/^(ok {2}|FAIL)\t(\S+)(?:\t| \[)/) ?? [];
    if (!file) continue;
    const failed = pending.filter((test) => test.status === "failed").map((test) => test.name);
    // A test fails with its subtests, which are reported on their own.
    const isParent = (test: string): boolean => failed.some((other) => other.startsWith(`${test} > `));
    for (const test of pending) tests.push({ file, ...test, ...(isParent(test.name) ? { status: "passed" } : {}) });
    if (verdict === "FAIL" && failed.length === 0) tests.push({ file, name: "", status: "failed" });
    cutShort ||= verbose && verdict !== "FAIL" && !concluded;
    [pending, seen, concluded] = [[], true, false];
  }
  return untested.length > 0 || seen ? { tests, cutShort, untested } : null;
}

export const go: Ecosystem = {
  name: "go",
  sources: ["*.go"],
  pathDependencies: { "go.{mod,work}": byPattern(/(?:=>|^\s*(?:use)?)\s*"?(\.{0,2}\/[^\s"]+)/gm) },
  imports: {
    endings: ["/*.go"],
    read: fromSyntax("go", ({ type, children }) =>
      type === "import_spec" ? [{ name: literalOf(children.at(-1)), places: [] }] : [],
    ),
  },
  syntax: { "*.go": { grammar: "go", dialect } },
  paths: {
    projects: ["go.mod"],
    manifests: ["go.work"],
    lockfiles: ["go.sum", "go.work.sum"],
    configuration: [".golangci.*"],
    nativeSources: ["*.{c,h}"],
  },
  detect: detectGo,
  commands: {
    programs: ["go", "gotestsum"],
    // Benchmarks are slow, and decide nothing.
    asCheck: (command) =>
      command.startsWith("go test ") ? command.replace(/ -bench(mem|(time)?[= ]\S+)/g, "") : command,
    staticChecks: ["go build", "go vet", "gofmt", "golangci-lint", "staticcheck"],
    projectName: (manifest) => manifest.match(/^module\s+"?([^\s"]+)/m)?.[1] ?? null,
  },
  install: {
    installers: [
      {
        command: /\bgo mod download\b/,
        download: () => "go mod download",
        hasInertDownload: () => true,
        namesExactVersions: true,
        relock: () => "go mod download all",
        upgrades: () => ({
          lockfiles: ["go.sum"],
          outdated: "go list -mod=mod -m -u -f '{{if .Update}}{{.}}{{end}}' all",
          vulnerable: "govulncheck ./...",
          update: (names) =>
            `go get ${names.map((name) => `${name}@upgrade`).join(" ") || "-u -t ./..."} && go mod download all`,
        }),
        lockfile: "go.sum",
      },
    ],
    // Go's build cache is keyed by content, and by flags such as -race.
    precompile: {
      command: (check) =>
        /^go (test|vet|build)\b/.test(check) && !/\s--?exec\b/.test(check)
          ? `bash ${[packagePath("config/verify/go/precompile.sh"), check.replace(/^go test/, "$& -exec true")].map(shellWord).join(" ")}`
          : null,
      usualCheck: (manifests) => (manifests.has("go.mod") ? "go test ./..." : null),
    },
    registryVariables: /^GO(PROXY|PRIVATE|NOSUMDB|SUMDB|NOPROXY)$/,
    env: () => ({ GOFLAGS: "-modcacherw" }),
  },
  toolchain: {
    probe: "go version",
    pins: [".go-version"],
    variables: ["GOTOOLCHAIN"],
    folderVariables: ["GOROOT"],
    locate: (roots) => ({
      readPaths: roots
        .filter((root) => existsSync(join(root, "pkg/tool")))
        .flatMap((root) => GOROOT_PARTS.map((name) => join(root, name))),
    }),
    checkEnv: ({ network }) => (network ? null : { GOPROXY: "off" }),
    workerEnv: ({ work, home }) =>
      existsSync(join(work, "go.mod"))
        ? { GOMODCACHE: join(home, "go/pkg/mod"), GOCACHE: join(home, ".cache/go-build") }
        : null,
  },
  census: {
    env: ({ append }) => ({ GOFLAGS: append("GOFLAGS", "-v -count=1") }),
    readOutput: readGoOutput,
    runners: { "go test": { summary: /^ok {2}\t\S+\t(?!.*no tests to run)/m } },
  },
  seal: {
    parts: {
      "go.{mod,work}": byParts((text) => ({ install: listed(text.split("\n").filter((line) => line.includes("=>"))) })),
    },
  },
  proof,
};
