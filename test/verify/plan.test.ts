import { expect, test } from "vitest";
import { manifest } from "../../fixtures/tamper-zoo/projects.ts";
import { describePlan, planWithCheck, readPlan } from "../../src/verify/plan.ts";
import { makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

function planOf(files) {
  const folder = tempFolder();
  writeFiles(folder, files);
  return readPlan(folder);
}

const tested = manifest({ scripts: { test: "vitest" } });
const placeholder = manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } });

test.each([
  [
    "npm, in the order that tests need",
    {
      "package.json": manifest({ scripts: { test: "a", lint: "b", typecheck: "c", build: "d", start: "e" } }),
      "package-lock.json": "{}",
    },
    "npm ci",
    ["npm run build", "npm run typecheck", "npm run lint", "npm test"],
  ],
  ["npm's placeholder as no check", { "package.json": placeholder }, "npm install --no-package-lock", []],
  [
    "npm workspaces",
    { "package.json": manifest({ workspaces: ["packages/*"] }), "packages/a/package.json": tested },
    "npm install --no-package-lock",
    ["npm run test --workspaces --if-present"],
  ],
  [
    "a workspace with the placeholder",
    { "package.json": manifest({ workspaces: ["*"] }), "a/package.json": tested, "b/package.json": placeholder },
    "npm install --no-package-lock",
    ["npm --workspace 'calc' run test"],
  ],
  [
    "pnpm workspaces",
    {
      "package.json": "{}",
      "pnpm-lock.yaml": "",
      "pnpm-workspace.yaml": "packages:\n  - 'apps/*'\n",
      "apps/a/package.json": tested,
    },
    "pnpm install --frozen-lockfile",
    ["pnpm --recursive --if-present run test"],
  ],
  ["Yarn 1", { "package.json": tested, "yarn.lock": "" }, "yarn install --frozen-lockfile", ["yarn test"]],
  [
    "later Yarn",
    { "package.json": tested, "yarn.lock": "", ".yarnrc.yml": "" },
    "yarn install --immutable",
    ["yarn test"],
  ],
  [
    "pytest with ruff",
    { "requirements-dev.txt": "ruff==0.5\n", "tests/test_a.py": "" },
    expect.stringContaining("pip install"),
    ["python3 -m ruff check .", "python3 -m pytest"],
  ],
  [
    "cargo",
    { "Cargo.toml": "[lints.clippy]\nall = 'deny'" },
    "cargo fetch",
    ["cargo clippy --workspace", "cargo test --workspace --no-fail-fast"],
  ],
  ["go", { "go.mod": "module a" }, "go mod download", ["go vet ./...", "go test ./..."]],
  ["make", { Makefile: "test := 1\nall check: a.o\n\t./a\nlint:\n\t./b" }, null, ["make lint", "make check"]],
  [
    "two stacks",
    { "package.json": tested, "Cargo.toml": "" },
    "npm install --no-package-lock && cargo fetch",
    ["npm test", "cargo test --workspace --no-fail-fast"],
  ],
  ["nothing in a broken manifest", { "package.json": "{" }, "npm install --no-package-lock", []],
  ["nothing in an empty folder", {}, null, []],
])("detects %s", async (_, files, setup, runs) => {
  const plan = await planOf(files);
  expect(plan.setup).toEqual(setup);
  expect(plan.checks.map(({ run }) => run)).toEqual(runs);
});

test(".oms.json overrides what it names, and the description shows no variable's value", async () => {
  const settings = {
    setup: null,
    protected: ["golden/**"],
    format: "fmt",
    env: { TOKEN: "hunter2" },
    copy: ["./.env.test"],
    forward_ports: [5432],
    known_failures: ["lint"],
    max_parallel: 5,
  };
  const plan = await planOf({ "package.json": tested, ".oms.json": JSON.stringify(settings) });
  expect(plan).toEqual({
    setup: null,
    checks: [{ name: "test", run: "npm test", timeoutSeconds: 600 }],
    protected: ["golden/**"],
    format: "fmt",
    env: { TOKEN: "hunter2" },
    copy: [".env.test"],
    forwardPorts: [5432],
    knownFailures: ["lint"],
    maxParallel: 5,
  });
  expect(describePlan(plan)).toEqual(
    expect.arrayContaining(["Check test: npm test (at most 600 s)", "Variables: TOKEN"]),
  );
  expect(planWithCheck(plan, "sh t.sh").checks).toEqual([{ name: "test", run: "sh t.sh", timeoutSeconds: 600 }]);
  expect(() => planWithCheck(plan, " ")).toThrow(/must be a command/);
});

test("a word from a fixed set is read in any letter case, and a name keeps its own", async () => {
  const check = { name: "Unit", run: "x", kind: "Lint " };
  const plan = await planOf({ ".oms.json": JSON.stringify({ proof: "REPORT", checks: [check] }) });
  expect(plan).toMatchObject({ proof: "report", checks: [{ name: "Unit", kind: "lint" }] });
});

test.each([
  [{ proof: "Reports" }, /proof/],
  [{ check: [] }, /nearest valid key is "checks"/],
  [{ copy: ["../.ssh/id_rsa"] }, /inside the repository/],
  [{ copy: ["/etc/passwd"] }, /inside the repository/],
  [
    {
      checks: [
        { name: "a", run: "x" },
        { name: "a", run: "y" },
      ],
    },
    /its own name/,
  ],
  [{ checks: [{ name: "a", run: "x", timeout_seconds: 0 }] }, /timeout_seconds/],
  [{ checks: [{ name: "a", run: "x", cwd: "../b" }] }, /inside the repository/],
  [{ forward_ports: [70000] }, /forward_ports/],
  [{ max_parallel: 0 }, /max_parallel/],
])("refuses %j", async (settings, message) => {
  await expect(planOf({ ".oms.json": JSON.stringify(settings) })).rejects.toThrow(message);
});

test("a lockfile or a project that Git ignores does not decide the plan, since a clean copy lacks it", async () => {
  const repo = makeRepo({ "package.json": tested, ".gitignore": "package-lock.json\nscratch\n" });
  writeFiles(repo, { "package-lock.json": "{}", "scratch/package.json": tested });
  expect(await readPlan(repo)).toMatchObject({ setup: "npm install --no-package-lock", checks: [{ run: "npm test" }] });
});
