import { join } from "node:path";
import { expect, test } from "vitest";
import { uncoveredBy } from "../../src/verify/coverage/uncovered.ts";
import { Git } from "../../src/workspace/git.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { commitAll, makeRepo, writeFiles } from "../support/repo.ts";

const json = (value) => JSON.stringify(value);
const passed = (file, name = "works", more = {}) => ({ file, name, status: "passed", ...more });
const census = (...tests) => ({ census: { tests, cutShort: false } });

/** The problems with a change to `changed`, after one check that ran as `run` says. */
async function problems(files, changed, check, run = {}) {
  const repo = makeRepo({ "README.md": "", ...files });
  const git = new Git(join(repo, ".git"));
  const base = await Tree.read(git, "HEAD");
  writeFiles(repo, Object.fromEntries(changed.map((path) => [path, `${files[path] ?? ""}\n\n`])));
  const plan = { checks: [{ name: "test", ...(typeof check === "string" ? { run: check } : check) }] };
  const runs = [{ name: plan.checks[0].name, exit: 0, ended: null, census: null, ...run }];
  return (await uncoveredBy(plan.checks, runs, base, await Tree.read(git, commitAll(repo))))?.problems ?? [];
}

const monorepo = {
  "package.json": json({ workspaces: ["packages/*"], scripts: { test: "vitest" } }),
  "packages/app/package.json": json({ name: "@shop/app" }),
  "packages/app/cart.js": 'import "@shop/money/round";',
  "packages/app/cart.test.js": 'import "./cart.js"; run("tools/seed.py");',
  "packages/money/package.json": json({ name: "@shop/money" }),
  "packages/money/round.js": 'import "../units/index.js";',
  "packages/units/package.json": json({ name: "@shop/units" }),
  "packages/units/index.js": "",
  "packages/admin/package.json": json({ name: "@shop/admin" }),
  "packages/admin/index.js": "",
  "tools/seed.py": "",
};
const appTests = census(passed("packages/app/cart.test.js"));

test("tests cover their own project, what it imports at any depth, and programs that they name", async () => {
  const changed = ["packages/app/cart.js", "packages/app/theme.css", "packages/units/index.js", "tools/seed.py"];
  expect(await problems(monorepo, [...changed, "packages/admin/README.md"], "npm test", appTests)).toEqual([]);
});

test("a folder whose package.json only gives the module type is no project", async () => {
  const files = { ...monorepo, "packages/app/dist/package.json": '{\n  "type": "module"\n}\n' };
  expect(await problems(files, ["packages/app/dist/index.js"], "npm test", appTests)).toEqual([]);
});

test("a project and a language that no test reaches are named with their files", async () => {
  const changed = ["packages/admin/index.js", "packages/admin/page.html", "packages/app/tax.rb"];
  expect(await problems(monorepo, changed, "npm test", appTests)).toEqual([
    "No test check reaches the code in packages/admin/. Not covered: packages/admin/index.js, packages/admin/page.html.",
    "No test check runs .rb files. Not covered: packages/app/tax.rb.",
  ]);
  const covers = ["packages/admin", "**/*.rb"];
  expect(await problems(monorepo, changed, { run: "npm test", covers }, appTests)).toEqual([]);
});

test("a test file of the same name in another project is not taken to have run", async () => {
  const files = { "package.json": "{}", "test/a.js": "works", "web/package.json": "{}", "web/test/a.js": "works" };
  expect(await problems(files, ["web/app.js"], "mocha", census(passed("test/a.js")))).toHaveLength(1);
});

test("with no census, a check covers the projects and languages that its commands lead to", async () => {
  const files = {
    "package.json": json({ scripts: { test: "node check.js" } }),
    "site/package.json": json({ scripts: { test: "jest" } }),
    "api/pyproject.toml": "",
    "jobs/pyproject.toml": "",
  };
  const changed = ["a.js", "site/a.js", "api/a.py", "jobs/a.py"];
  expect(await problems(files, changed, "npm test && (cd api && python3 -m nose)")).toEqual([
    "No test check reaches the code in jobs/. Not covered: jobs/a.py.",
    "No test check reaches the code in site/. Not covered: site/a.js.",
  ]);
  expect(await problems(files, ["jobs/a.py"], { run: "python3 -m nose", cwd: "jobs" })).toEqual([]);
  expect(await problems({}, ["lib/a.lua"], "./run $(git diff --name-only main -- lib)")).toEqual([]);
});

test("runners that name a crate's root, a package or a class are placed in their project", async () => {
  const crates = {
    "Cargo.toml": '[package]\nname = "top"',
    "src/lib.rs": "",
    "cli/Cargo.toml": '[package]\nname = "cli"',
    "cli/src/lib.rs": "",
    "core/Cargo.toml": '[package]\nname = "core-lib"',
    "core/src/lib.rs": "fn adds() {}",
  };
  const inCore = census(passed("src/lib.rs", "tests::adds", { definition: ["fn adds("] }));
  expect(await problems(crates, ["core/src/lib.rs", "cli/src/lib.rs"], "cargo test", inCore)).toEqual([
    expect.stringContaining("Not covered: cli/src/lib.rs."),
  ]);
  const modules = { "go.mod": "module example.com/m", "tools/go.mod": "module example.com/m/tools" };
  expect(await problems(modules, ["a/a.go", "tools/b.go"], "go test ./...", census(passed("example.com/m/a")))).toEqual(
    [expect.stringContaining("Not covered: tools/b.go.")],
  );
  const maven = { "a/pom.xml": "", "a/src/test/java/x/SumTest.java": "", "b/pom.xml": "" };
  expect(await problems(maven, ["a/Sum.java", "b/B.java"], "mvn test", census(passed("x.SumTest")))).toEqual([
    expect.stringContaining("Not covered: b/B.java."),
  ]);
});

test.each([
  ["is no test", { name: "build", run: "npm run build" }, {}],
  ["only builds or lints", "npm test", {}],
  ["ran no test", "jest --passWithNoTests", census()],
  ["ran no test", "jest", census({ ...passed("a.test.js"), status: "skipped" })],
  ["looks only at uncommitted files", "git diff --name-only HEAD -- src | xargs -r ./test-these", {}],
  ["fails with no test passing", "jest", { exit: 1 }],
  ["was ended before it finished", "jest", { exit: null, ended: "timeout", ...census(passed("a.test.js")) }],
])("when the only check %s, anything but documentation is uncovered", async (reason, check, run) => {
  const files = { "package.json": json({ scripts: { test: "npm run lint && tsc", lint: "CI=1 npx eslint ." } }) };
  expect(await problems(files, ["a.js", "rates.json", "docs/a.md"], check, run)).toEqual([
    expect.stringMatching(new RegExp(`^No test ran: the check \\w+ ${reason}.* Not covered: a.js, rates.json.$`)),
  ]);
  expect(await problems(files, ["docs/a.md", "LICENSE"], check, run)).toEqual([]);
});
