import { expect, test } from "vitest";
import { stringify } from "yaml";
import { describeSources, explainPlan } from "../../src/verify/plan.ts";
import { evaluate } from "../../src/verify/planning/expressions.ts";
import { rowsOf } from "../../src/verify/planning/matrix.ts";
import { droppedSteps } from "../../src/verify/seal/ci-steps.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

function explain(files) {
  const folder = tempFolder();
  writeFiles(folder, files);
  return explainPlan(folder);
}

const checksOf = (files) =>
  explain(files).steps.checks.map(({ name, run, cwd }) => `${name} ${cwd === "." ? "" : `in ${cwd} `}= ${run}`);
const pkg = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest });
const CI = ".github/workflows/ci.yml";
const job = (steps, rest = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)),
  ...rest,
});
const workflow = (jobs, rest = {}) => stringify({ on: ["push"], jobs, ...rest });
const steps = (...list) => ({ [CI]: workflow({ main: job(list) }) });
const value = (expression) => `\${{ ${expression} }}`;
const NODE = { "package.json": pkg({ test: "jest", unit: "jest unit", other: "jest other" }) };
const USUAL = ["test = npm test"];
const UNIT = ["test = npm run unit"];
const GO = (folder) => ({ [`${folder}go.mod`]: "module a", [`${folder}a_test.go`]: "" });

test.each([
  ["CI's command before the manifest's", steps("npm ci", "npm run unit"), UNIT],
  ["a file saved on Windows", { [CI]: `\uFEFF${steps("echo a\nnpm run unit\n")[CI].replaceAll("\n", "\r\n")}` }, UNIT],
  ["the manifest's when the workflow is broken", { [CI]: "jobs: [" }, USUAL],
  [
    "the manifest's when the workflow holds itself",
    { [CI]: "on: push\njobs: &a\n  a: {steps: [{run: ls}], b: *a}" },
    USUAL,
  ],
  [
    "a spare script when the usual one needs a browser",
    { "package.json": pkg({ test: "jest && cypress run", unit: "jest" }) },
    UNIT,
  ],
  ["no scheduled workflow", { [CI]: workflow({ a: job(["npm run unit"]) }, { on: { schedule: [] } }) }, USUAL],
  ["no workflow for tags", { [CI]: workflow({ a: job(["npm run unit"]) }, { on: { push: { tags: ["v*"] } } }) }, USUAL],
  ["no Windows job", { [CI]: workflow({ a: job(["npm run unit"], { "runs-on": "windows-latest" }) }) }, USUAL],
  [
    "no step whose condition fails",
    steps({ run: "npm run other", if: "runner.os == 'Windows'" }, "npm run unit"),
    UNIT,
  ],
  ["no step that may fail", steps("npm run other || true", { run: "npm run unit", "continue-on-error": true }), USUAL],
  [
    "a step's variables",
    steps({ run: "npm run unit | tee log", env: { TZ: "UTC", FORCE_COLOR: 1 } }),
    ["test = TZ=UTC npm run unit"],
  ],
  [
    "a variable that the census shares, by adding to it",
    steps({ run: "npm test", env: { NODE_OPTIONS: "--no-warnings" } }),
    ['test = NODE_OPTIONS="$NODE_OPTIONS "--no-warnings npm test'],
  ],
  [
    "the Linux row of a matrix",
    {
      [CI]: workflow({
        a: job([`npm run ${value("matrix.script")}`], {
          "runs-on": value("matrix.os"),
          strategy: {
            matrix: {
              include: [
                { os: "macos-14", script: "other" },
                { os: "ubuntu-24.04", script: "unit" },
              ],
            },
          },
        }),
      }),
    },
    UNIT,
  ],
  [
    "every row of a matrix that has a command of its own",
    {
      [CI]: workflow({
        a: job([`npm run ${value("matrix.part")}`], { strategy: { matrix: { part: ["unit", "other"] } } }),
      }),
    },
    [...UNIT, "test-2 = npm run other"],
  ],
  [
    "every row of a matrix that has variables of its own",
    {
      [CI]: workflow({
        a: job([{ run: "npm test", env: { MODE: value("matrix.mode"), NODE_VERSION: value("matrix.node") } }], {
          strategy: { matrix: { mode: [1, 2], node: [20, 22] } },
        }),
      }),
    },
    ["test = MODE=1 npm test", "test-2 = MODE=2 npm test"],
  ],
  [
    "a variable that only sounds like CI's own, since a change may start to read it",
    steps({ run: "npm test", env: { API_VERSION: 2, GO_VERSION: 3, NODE_PATH: "src" } }),
    ["test = API_VERSION=2 NODE_PATH=src npm test"],
  ],
  [
    "a variable that names a place in the checkout",
    steps({ run: "npm test", env: { RULES: `${value("github.workspace")}/my rules` } }),
    [`test = RULES="$PWD"'/my rules' npm test`],
  ],
  [
    "a program of the project that is only asked for its version",
    { "bin/calc": "#!/usr/bin/env node", ...steps("node --version", "bin/calc --version", "npm test") },
    ["check = bin/calc --version", ...USUAL],
  ],
  [
    "a pipeline as strictly as its shell does",
    {
      "a.js": "0",
      [CI]: workflow(
        { a: job(["node a.js | sort", { run: "node a.js | uniq", shell: "sh" }, "npm test"]) },
        { defaults: { run: { shell: "bash" } } },
      ),
    },
    ["check = set -e; set -o pipefail; node a.js | sort", "check-2 = set -e; node a.js | uniq", ...USUAL],
  ],
  [
    "a composite action",
    {
      ...steps({ uses: "./.github/actions/t", with: { script: "unit" } }),
      ".github/actions/t/action.yml": stringify({ runs: { steps: [{ run: `npm run ${value("inputs.script")}` }] } }),
    },
    UNIT,
  ],
  [
    "a reusable workflow",
    {
      [CI]: workflow({ a: { uses: "./.github/workflows/t.yml" } }),
      ".github/workflows/t.yml": workflow(
        { b: job([`npm run ${value("inputs.script")}`]) },
        { on: { workflow_call: { inputs: { script: { default: "unit" } } } } },
      ),
    },
    UNIT,
  ],
  [
    "every job, and the ordinary one by the plain name",
    { [CI]: workflow({ e2e: job(["npm run other"]), main: job(["npm run unit"]) }) },
    ["test-2 = npm run other", ...UNIT],
  ],
  [
    "the manifest's tests beside special ones",
    { [CI]: workflow({ e2e: job(["npm run other"]) }) },
    ["test-2 = npm run other", ...USUAL],
  ],
  [
    "a script again with other arguments",
    steps("npm test", "npm test -- --config b.js"),
    [...USUAL, "test-2 = npm test -- --config b.js"],
  ],
  [
    "a step that runs on a push alone",
    {
      [CI]: workflow(
        { a: job([{ run: "npm run unit", if: "github.event_name == 'push'" }]) },
        { on: ["pull_request", "push"] },
      ),
    },
    UNIT,
  ],
  [
    "a target whose commands cannot be read",
    { Makefile: "all: a.ok\n", ...steps("make all", "npm test") },
    ["all = make all", ...USUAL],
  ],
  ["one run of the same tests", steps("npm test", "npx jest --coverage"), USUAL],
  ["no edit that only names a test file", steps("perl -i -pe 's/a b/c/' tests/a.test.js", "npm run unit"), UNIT],
  [
    "GitLab's extends, anchors and references",
    {
      ".gitlab-ci.yml":
        ".a: &a\n  variables: {TZ: UTC}\n.b:\n  <<: *a\n.c:\n  script: [npm run unit]\n" +
        "one:\n  extends: .b\n  script:\n    - !reference [.c, script]\ntwo:\n  when: manual\n  script: npm run other\n",
    },
    ["test = TZ=UTC npm run unit"],
  ],
])("takes %s", (_, files, expected) => {
  expect(checksOf({ ...NODE, ...files })).toEqual(expected);
});

test.each([
  ["publishes or deploys", "npm run ship", { ship: "jest ship && npm publish" }],
  ["publishes or deploys", "npm run ship", { ship: "jest ship", postship: "sh scripts/deploy.sh" }],
  ["uploads results", "npm run cover", { cover: "c8 jest | codecov" }],
  ["watches files and never ends", "npm run dev", { dev: "jest --watchAll" }],
  ["uses containers", "make test", {}],
  ["uses sudo", "./t.sh", {}],
  ["needs a secret", { run: "npm run live", env: { KEY: value("secrets.KEY") } }, { live: "jest live" }],
  ["uses a value that only CI has", `npm test -- ${value("steps.a.outputs.b")}`, {}],
  ["needs a browser", "npm run ui", { ui: "playwright test" }],
  ["needs no-such-linter, which neither this machine nor the set-up provides", "no-such-linter .", {}],
  ["rewrites files", "npm run format", { format: "prettier --write ." }],
])("leaves out a step that %s: %j", (reason, step, scripts) => {
  const { steps: found } = explain({
    "package.json": pkg({ test: "jest", ...scripts }),
    Makefile: "UP = docker compose up\ntest: db\n\tnpx jest all\ndb:\n\t@$(UP)\n",
    "t.sh": "#!/bin/sh\nsudo true\nnpx jest all\n",
    ...steps(step),
  });
  expect(found.checks.map(({ run }) => run)).toEqual(["npm test"]);
  const [source, leftOut] = describeSources(found);
  expect(source).toBe("From package.json: setup, test");
  expect(leftOut).toMatch(new RegExp(`^Left out, since it ${reason}: .*ci.yml, job main`));
});

test.each(["Perform the checks", "release", "docs", "nightly deploy"])(
  "a job named %s is run like any other",
  (name) => {
    const files = {
      "package.json": pkg({ test: "jest", lint: "eslint ." }),
      [CI]: workflow({ a: job(["npm test", "npm run lint"], { name }) }),
    };
    expect(checksOf(files)).toEqual([...USUAL, "lint = npm run lint"]);
  },
);

test.each([
  ["npm run house:rules", "house:rules = npm run house:rules"],
  ["npm run release:check", "release:check = npm run release:check"],
  ["npm run audit", "audit = npm run audit"],
  ["make deploy", "deploy = make deploy"],
  ["timeout 60 ./tools/rules.sh", "rules = timeout 60 ./tools/rules.sh"],
  ["cd tools && node rules.js", "check in tools = node rules.js"],
  ["! grep -r debugger src", "check = set -e; ! grep -r debugger src"],
  ["grep -r debugger src && exit 1", "check = set -e; grep -r debugger src && exit 1"],
  ["for a in 1 2; do node tools/rules.js $a; done", "check = set -e; for a in 1 2; do node tools/rules.js $a; done"],
])("the project's own step %s is a check, whatever it is called", (step, expected) => {
  const own = "node tools/rules.js";
  const { plan, steps: found } = explain({
    "package.json": pkg({ test: "jest", "house:rules": own, "release:check": own, audit: own }),
    Makefile: `deploy:\n\t${own}\n`,
    "tools/rules.sh": own,
    "tools/rules.js": "0",
    ...steps("npm ci", "echo start", step, "npm test"),
  });
  expect(found.checks.map(({ name, run, cwd }) => `${name} ${cwd === "." ? "" : `in ${cwd} `}= ${run}`)).toEqual([
    expected,
    ...USUAL,
  ]);
  expect([plan.checks[0].kind, plan.notRun]).toEqual(["lint", undefined]);
});

test.each([
  "status=0\n./rules.sh || status=$?\nexit $status",
  'for one in *.sh; do sh "$one" || failed=1; done\nif [[ -n $failed ]]; then exit 1; fi',
  "set +e\n./rules.sh\ncode=$?\necho done\nexit $((code))",
  "./rules.sh &\nwait",
  "./rules.sh &\npid=$!\nsleep 1\nkill $pid",
  "./rules.sh > out.txt || true\ntest ! -s out.txt",
  'count=$(grep -r TODO src | wc -l)\n[ "$count" -eq 0 ]',
  'before=$(cat a)\n./rules.sh\ntest "$before" = "$(cat a)"',
  "grep -r TODO src && exit 1 || true",
])("statements that depend on each other are one check: %j", (step) => {
  const { plan } = explain({ ...NODE, "rules.sh": "true", ...steps(`npm ci\n${step}\nnpm test`) });
  expect([plan.checks.map(({ run }) => run), plan.notRun]).toEqual([[`set -e; ${step}`, "npm test"], undefined]);
});

test.each([
  ['set +e\n./rules.sh\ncode=$?\necho "code=$code" >> $GITHUB_OUTPUT', ["rules = ./rules.sh", ...USUAL]],
  ['./rules.sh || failed=1\necho "failed=$failed" >> $GITHUB_OUTPUT', USUAL],
  ["files=$(git diff --name-only origin/main)\n./rules.sh $files", USUAL],
  [
    "npm run style || s=1\nnpm run unit || s=1\nexit $s",
    ["test = set -e; npm run style || s=1\nnpm run unit || s=1\nexit $s"],
  ],
])("the step %j gives no check that cannot fail, cannot pass or runs the tests twice", (step, expected) => {
  const files = { "package.json": pkg({ test: "jest", unit: "jest unit", style: "eslint ." }), "rules.sh": "true" };
  expect(checksOf({ ...files, ...steps(step) })).toEqual(expected);
});

test("when statements that depend on each other cannot run, they are named, and the others among them run", () => {
  const step = "./rules.sh || failed=1\nnpm run unit\nsudo true\nexit $failed";
  const { plan } = explain({ ...NODE, "rules.sh": "true", ...steps(step) });
  expect(plan.checks.map(({ run }) => run)).toEqual(["npm run unit"]);
  expect(plan.notRun).toContainEqual({ step: expect.stringContaining("./rules.sh"), reason: "uses sudo" });
});

test.each(['bash "$GITHUB_WORKSPACE/rules.sh"', `${value("github.workspace")}/rules.sh`])(
  "a script that is named from CI's checkout is a check: %s",
  (step) => {
    const { plan } = explain({ ...NODE, "rules.sh": "true", ...steps(step, "npm test") });
    expect(plan.checks[0].run).toMatch(/^export GITHUB_WORKSPACE="\$PWD"; .*\$GITHUB_WORKSPACE\/rules.sh/);
  },
);

test("every step of CI that is no check is carried with the plan, with its reason", () => {
  const main = job([
    { uses: "actions/checkout@v4" },
    { uses: "someone/oms/.github/actions/verify@v1" },
    { uses: "someone/spelling@v1" },
    { run: "print(1)", shell: "python" },
    { run: "npm run other", if: "runner.os == 'Windows'" },
    "npm run unit || true",
    "git config core.autocrlf false",
    "test -f out.js",
    "all() { npm run unit; }",
    "npm test",
    "npx jest --coverage",
  ]);
  const jobs = { main, win: job([], { "runs-on": "windows-latest" }), far: { uses: "a/b/c.yml@v1" } };
  const { plan } = explain({ ...NODE, [CI]: workflow(jobs), ".github/workflows/d.yml": "jobs: [", Jenkinsfile: "" });
  expect(plan.notRun.map(({ step, reason }) => `${step}: ${reason}`)).toEqual([
    "npm run other: has a condition that a change does not meet on Linux",
    "npm run unit || true: is allowed to fail",
    "all() { npm run unit; }: prepares the shell of the steps after it",
    "npx jest --coverage: repeats a check with other options",
    "someone/spelling@v1: is defined in another repository",
    "print(1): is written for python",
    "git config core.autocrlf false: is neither a check that OMS knows nor a script of the project",
    "test -f out.js: follows a step that is left out",
    "job win: runs only on Windows or macOS",
    "a/b/c.yml@v1: is defined in another repository",
    ".github/workflows/d.yml: is not a workflow that OMS can read",
    "Jenkinsfile: belongs to a CI system that OMS does not read",
  ]);
});

test("a step of CI that the checks of .oms.json do not run is named", () => {
  const settings = JSON.stringify({ setup: null, checks: [{ name: "test", run: "npm run unit && true" }] });
  const { plan } = explain({ ...NODE, ".oms.json": settings, ...steps("npm run unit", "npm run other") });
  expect(plan.notRun).toEqual([{ step: "npm run other", reason: "is not among the checks of .oms.json" }]);
});

test.each([
  ["removes a check", steps("npm test"), ["./rules.sh"]],
  [
    "lets a check fail",
    steps("./rules.sh || true", { run: "npm test", "continue-on-error": true }),
    ["./rules.sh", "npm test"],
  ],
  [
    "stops the workflow",
    { [CI]: workflow({ main: job(["./rules.sh", "npm test"]) }, { on: "workflow_dispatch" }) },
    ["./rules.sh", "npm test"],
  ],
  [
    "moves and adds steps",
    { ".github/workflows/b.yml": workflow({ b: job(["npm test", "npm run lint\n./rules.sh"]) }) },
    [],
  ],
])("a change to CI that %s drops %j", async (_, files, dropped) => {
  const treeOf = (own) => ({ paths: Object.keys(own), texts: async () => new Map(Object.entries(own)) });
  const base = treeOf(steps("npm ci", "echo a", "./rules.sh", "npm test"));
  const changes = await droppedSteps(base, treeOf(files), [CI], ["./rules.sh"]);
  expect(changes.map(({ lines }) => lines[0].replace(/.*: /, ""))).toEqual(dropped);
});

test("a step that is left out shows its command, however many variables the workflow sets", () => {
  const env = { BUILD_NOTE: "a long note ".repeat(12), MODE: "x" };
  const { steps: found } = explain({ ...NODE, [CI]: workflow({ main: job(["npm publish"]) }, { env }) });
  expect(describeSources(found).at(-1)).toContain("publishes or deploys: npm publish (");
});

test("a test that may not work is kept when there is no other, and a harmful one never", () => {
  const services = { [CI]: workflow({ a: job(["npm run unit"], { services: { db: {} } }) }) };
  expect(checksOf({ ...NODE, ...services })).toEqual(USUAL);
  expect(checksOf({ "package.json": pkg({ unit: "playwright test" }), ...services })).toEqual(UNIT);
  expect(checksOf({ "package.json": pkg({ test: "docker compose run app jest", build: "tsc && gh-pages" }) })).toEqual(
    [],
  );
});

test("a dependency's program that CI has put on PATH is started through the package manager", () => {
  const files = { "package.json": pkg({ test: "jest" }, { devDependencies: { oxlint: "1" } }) };
  expect(checksOf({ ...files, ...steps("oxlint src", "npm test") })).toEqual(["lint = npx oxlint src", ...USUAL]);
  expect(checksOf({ ...NODE, ...steps("oxlint src", "npm test") })).toEqual(USUAL);
});

test("the set-up stays standard, with the options that CI needs", () => {
  const { plan } = explain({
    ...NODE,
    "package-lock.json": "{}",
    ...steps("npm install --silent --legacy-peer-deps", "npm test"),
  });
  expect(plan.setup).toBe("npm ci --legacy-peer-deps");
});

test.each([
  [
    "a runner, started as the set-up provides",
    {
      "pyproject.toml": "[project]\nname='a'",
      "tests/test_a.py": "",
      ...steps("coverage run -m pytest tests --cov a"),
    },
    ["test = python3 -m pytest tests"],
  ],
  [
    "pytest, with no more on its import path than CI gives it",
    { "pyproject.toml": "[project]\nname='a'", "tests/test_a.py": "", ...steps("uv run pytest -q") },
    ["test = pytest -q"],
  ],
  [
    "Cargo, going on after a failure",
    { "Cargo.toml": "", ...steps("cargo build", "cargo test --all-features") },
    ["test = cargo test --no-fail-fast --all-features"],
  ],
  [
    "Go, without benchmarks",
    { ...GO(""), ...steps("go test -race -bench . ./...") },
    ["lint = go vet ./...", "test = go test -race ./..."],
  ],
  [
    "Maven, as the manifest has it",
    { "pom.xml": "<project/>", ...steps("mvn -Pci verify") },
    ["test = mvn -B --fail-at-end test"],
  ],
  ["a justfile", { justfile: "test *args:\n  ./t {{args}}\n" }, ["test = just test"]],
  ["a Taskfile", { "Taskfile.yml": "tasks:\n  test:\n    cmds: [./t]\n" }, ["test = task test"]],
  [
    "projects in subfolders",
    {
      "apps/web/package.json": NODE["package.json"],
      "apps/web/a.js": "",
      "api/pyproject.toml": "",
      "api/tests/test_a.py": "",
    },
    ["apps/web:test in apps/web = npm test", "api:test in api = python3 -m pytest"],
  ],
  [
    "a project under a root that holds only settings",
    { "pyproject.toml": "[tool.black]", "api/pyproject.toml": "", "api/tests/test_a.py": "" },
    ["api:test in api = python3 -m pytest"],
  ],
  [
    "several Go modules, and no example",
    { ...GO(""), ...GO("exp/"), ...GO("examples/a/") },
    [
      "lint = go vet ./...",
      "test = go test ./...",
      "exp:lint in exp = go vet ./...",
      "exp:test in exp = go test ./...",
    ],
  ],
  [
    "no member of a workspace, and no documentation site",
    {
      "package.json": pkg({ test: "jest" }, { workspaces: ["p/*"] }),
      ...Object.fromEntries(
        ["p/a", "docs"].flatMap((folder) => [
          [`${folder}/package.json`, NODE["package.json"]],
          [`${folder}/a.js`, ""],
          [`${folder}/package-lock.json`, "{}"],
        ]),
      ),
    },
    USUAL,
  ],
  [
    "CI's working directory",
    {
      "web/package.json": NODE["package.json"],
      [CI]: workflow({ a: job(["npm run unit"]) }, { defaults: { run: { "working-directory": "./web/" } } }),
    },
    ["web:test in web = npm run unit"],
  ],
  [
    "GitLab's default before_script",
    {
      "web/package.json": NODE["package.json"],
      ".gitlab-ci.yml": "default:\n  before_script: [cd web, npm ci]\na:\n  script: npm run unit\n",
    },
    ["web:test in web = npm run unit"],
  ],
])("plans %s", (_, files, expected) => {
  expect(checksOf(files)).toEqual(expected);
});

test("a root command that enters a project installs it, and is its only test", () => {
  const { plan } = explain({
    "package.json": pkg({ test: "cd web && npm test" }),
    "web/package.json": NODE["package.json"],
    "web/package-lock.json": "{}",
    "web/a.js": "",
  });
  expect(plan).toMatchObject({
    setup: "npm install --no-package-lock && (cd web && npm ci)",
    checks: [{ run: "npm test" }],
  });
});

test.each([
  ["matrix.os == 'Linux' && 'a' || 'b'", "a"],
  ["!matrix.missing", true],
  ["startsWith(matrix.os, 'win') && steps.a.b", false],
  ["steps.a.b == 'c'", undefined],
  ["format('{0}-x', matrix['os'])", "linux-x"],
])("evaluates %s", (expression, expected) => {
  expect(evaluate(expression, { matrix: { os: "linux" } })).toBe(expected);
});

test("a matrix has exclusions and inclusions, and its stable row comes first", () => {
  const matrix = { v: ["nightly", "old", "stable"], exclude: [{ v: "old" }], include: [{ v: "stable", all: true }] };
  expect(rowsOf(matrix)).toEqual([{ v: "stable", all: true }, { v: "nightly" }]);
});

test("a check gets the app's variables but not CI's download folders, and RUSTFLAGS is named", () => {
  const cache = `${value("github.workspace")}/.cache`;
  const env = {
    ...{ GITHUB_CLIENT_ID: "id", GITHUB_TOKEN: value("secrets.GITHUB_TOKEN"), GIT_AUTHOR_NAME: "A", GIT_DEPTH: 1 },
    ...{ GOMODCACHE: cache, GRADLE_USER_HOME: cache, MAVEN_OPTS: `-Xmx1g -Dmaven.repo.local=${cache}` },
    ...{ RUSTC_WRAPPER: "sccache", RUSTFLAGS: "-D warnings" },
  };
  const { checks, leftOut } = explain({ ...NODE, ...steps({ run: "npm test", env }) }).steps;
  expect(checks.map(({ run }) => run)).toEqual(["GITHUB_CLIENT_ID=id GIT_AUTHOR_NAME=A MAVEN_OPTS=-Xmx1g npm test"]);
  expect(leftOut).toMatchObject([{ run: "the variable RUSTFLAGS", reason: expect.stringContaining(".oms.json") }]);
});

test("a check gets an empty variable, and one that only looks like CI's own", () => {
  const env = { SKIP_SLOW: "", CI_STRICT: 1, DOCKER_PASSWORD: value("secrets.DOCKER") };
  expect(checksOf({ ...NODE, ...steps({ run: "npm test", env }) })).toEqual(["test = SKIP_SLOW= CI_STRICT=1 npm test"]);
});

test.each([
  ["is run before the tests", ["cp .env.example .env", "npm test"], ["prepare = cp .env.example .env", ...USUAL]],
  ["may write a file", ["echo A=1 > .env", "npm test"], ["prepare = echo A=1 > .env", ...USUAL]],
  ["is left out after the tests", ["npm test", "mkdir reports"], USUAL],
  ["is left out if it leaves the checkout", ["cp .env.example ~/.env", "mkdir /opt/a", "npm test"], USUAL],
  ["is left out after a step that was", ["curl -O https://example.com/a", "cp a b", "npm test"], USUAL],
])("a step that only prepares files %s", (_, list, expected) => {
  expect(checksOf({ ...NODE, ".env.example": "", ...steps(...list) })).toEqual(expected);
});

test.each([
  ["export ROOT=$(pwd)/lib\nnpm test", 'ROOT="$PWD"/lib npm test'],
  ["export PYTHONPATH=$PYTHONPATH:$(pwd)\nnpm test", 'PYTHONPATH="$PYTHONPATH:":"$PWD" npm test'],
  [['echo "ROOT=$PWD" >> "$GITHUB_ENV"', "npm test"], 'ROOT="$PWD" npm test'],
  ["export STRICT=1 && echo $STRICT\nkept=1\nnpm test", "STRICT=1 npm test"],
  [["echo STRICT=1 | tee -a $GITHUB_ENV", "npm test"], "STRICT=1 npm test"],
  [['{\n  echo A=1\n  echo "B=$(pwd)"\n} >> "$GITHUB_ENV"', "npm test"], 'A=1 B="$PWD" npm test'],
  ["declare -x STRICT=1\nnpm test", "STRICT=1 npm test"],
  [["echo MODE=loose >> $GITHUB_ENV", { run: "npm test", env: { MODE: "strict" } }], "MODE=strict npm test"],
  ["shopt -s globstar\nnpm test -- test/**/*.js", "shopt -s globstar\nnpm test -- test/**/*.js"],
])("a check gets what an earlier command of CI has set: %j", (given, run) => {
  const { checks, leftOut } = explain({ ...NODE, ...steps(...[given].flat()) }).steps;
  expect([checks.map((check) => check.run), leftOut]).toEqual([[run], []]);
});

test.each([
  { run: "echo MODE=loose >> $GITHUB_ENV", if: "contains(github.event.pull_request.labels.*.name, 'quick')" },
  { run: `echo TOKEN=${value("secrets.TOKEN")} >> $GITHUB_ENV` },
  { run: "test -e quick && echo MODE=loose | tee -a $GITHUB_ENV" },
])("a variable that may not be passed on, or not plainly, is named and changes no check: $run", (step) => {
  const { checks, leftOut } = explain({ ...NODE, ...steps(step, "npm run unit") }).steps;
  expect([checks.map(({ run }) => run), leftOut.length]).toEqual([["npm run unit"], 1]);
});

test("each row of a matrix has the variables that its own steps passed on", () => {
  const list = [`echo MODE=${value("matrix.mode")} >> $GITHUB_ENV`, "npm test"];
  const files = { ...NODE, [CI]: workflow({ a: job(list, { strategy: { matrix: { mode: ["a", "b"] } } }) }) };
  expect(explain(files).steps.checks.map(({ run }) => run)).toEqual(["MODE=a npm test", "MODE=b npm test"]);
});

test("a step that calls a function of its own is one check", () => {
  const step = 'rc=0\ncheck() { "$@" || rc=1; }\ncheck npm run unit\nexit $rc';
  expect(checksOf({ ...NODE, ...steps(step) })).toEqual([`test = set -e; ${step}`]);
});

test("a script that a step runs through a function of its own is a check", () => {
  const definition = 'run() { echo "::group::$*"; "$@"; }';
  const files = { ...NODE, "rules.sh": "true", ...steps("npm test", `${definition}\nrun ./rules.sh`) };
  expect(explain(files).steps.checks.map(({ run }) => run)).toContain(`${definition}\nrun ./rules.sh`);
});

test("a variable that a step exports from a command is named", () => {
  const { leftOut } = explain({ ...NODE, ...steps("export DAY=$(date +%d)\nnpm test") }).steps;
  expect(leftOut).toContainEqual(expect.objectContaining({ run: "the variable DAY" }));
});

test("a variable whose value only CI has is named, and its step still runs", () => {
  const { checks, leftOut } = explain({
    ...NODE,
    ...steps({ run: "npm test", env: { SEED: value("github.run_id") } }),
  }).steps;
  expect(checks.map(({ run }) => run)).toEqual(["npm test"]);
  expect(leftOut).toMatchObject([{ run: "the variable SEED", reason: "uses a value that only CI has" }]);
});

test.each([
  ["only fails the job when a CI condition is met", [{ if: "steps.a.outputs.b", run: "exit 1" }]],
  ["only fails the job when a CI condition is met", [{ if: "env.BAD", run: "echo Bad && exit 1" }]],
  [
    "needs the history of a pull request",
    ["if [ $(git diff origin/main --name-only -- dist | wc -l) -gt 0 ]; then exit 1; fi"],
  ],
  ["needs the history of a pull request", ["git diff --exit-code HEAD^ -- dist"]],
  ["follows a step that is left out", [{ uses: "./" }, "test -f made-by-the-action"]],
])("an assertion that could never pass here is left out, as it %s", (reason, list) => {
  const { steps: found } = explain({ ...NODE, ...steps("npm test", ...list) });
  expect(found.checks.map(({ run }) => run)).toEqual(["npm test"]);
  expect(found.leftOut.at(-1).reason).toBe(reason);
});
