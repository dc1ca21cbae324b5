import { expect, test } from "vitest";
import { editJson, manifest, write } from "../../fixtures/tamper-zoo/projects.ts";
import { openCheck } from "./support.ts";

const shared = (fields = {}) => ({ "packages/shared/package.json": manifest({ name: "@repo/shared", ...fields }) });
const extending = (name) => ({ "tsconfig.json": `// Shared.\n{ "extends": ${JSON.stringify(name)}, }` });
const BASE = "packages/shared/base.json";
const RULES = "packages/shared/rules.js";

async function verdictAfter(files, script, run = "true") {
  const checks = [{ name: "test", run, timeoutSeconds: 60, covers: ["**"] }];
  const subject = await openCheck(run, { files, plan: { setup: null, checks } });
  await subject.sh(script);
  const { verdict, approval } = await subject.verify();
  return [verdict, approval?.diff];
}

test.each([
  ["a path", extending("./packages/shared/base.json"), BASE],
  ["a chain", { ...extending(["./strict"]), "strict.json": '{"extends":"./packages/shared/base"}' }, BASE],
  ["a package's name", { ...extending("@repo/shared/base.json"), ...shared() }, BASE],
  [
    "a package's exports",
    { ...extending("@repo/shared/ts/base"), ...shared({ exports: { "./ts/*": "./*.json" } }) },
    BASE,
  ],
  [
    "an import",
    { "eslint.config.js": 'import a from "@repo/shared";', ...shared({ exports: { import: "./rules.js" } }) },
    RULES,
  ],
  [
    "ESLint's short name",
    { ".eslintrc.yml": "extends:\n  - own\n", ...shared({ name: "eslint-config-own", main: "rules.js" }) },
    RULES,
  ],
  ["Ruff's extend", { "ruff.toml": 'extend = "style.toml"', "style.toml": "" }, "style.toml"],
])("a configuration that is reached by %s needs approval", async (_, files, path) => {
  expect(await verdictAfter({ [BASE]: "{}", [RULES]: "", ...files }, `echo >> ${path}`)).toEqual([
    "needs_approval",
    expect.stringContaining(`Changed: ${path}\n`),
  ]);
});

test("pointing a shared configuration's name at another file needs approval", async () => {
  const files = {
    ...extending("@repo/shared"),
    ...shared({ exports: "./base.json" }),
    [BASE]: "{}",
    "packages/shared/lax.json": "{}",
  };
  expect(await verdictAfter(files, editJson("packages/shared/package.json", 'json.exports = "./lax.json"'))).toEqual([
    "needs_approval",
    expect.stringContaining("+@repo/shared: packages/shared/lax.json"),
  ]);
});

test("source that a configuration imports by path stays free", async () => {
  const files = { "vite.config.js": 'import "./src/routes.js";', "src/routes.js": "" };
  expect(await verdictAfter(files, "echo >> src/routes.js")).toEqual(["pass", undefined]);
});

const CASES = {
  "scripts/check.sh": 'while read -r n; do [ "$n" -lt "$(cat limit)" ] || exit 1; done < data/cases.txt\n',
  "data/cases.txt": "1\n5\n",
  limit: "9",
};

test.each([
  ["hides a failure", {}, "echo 3 > limit; echo 1 > data/cases.txt", "needs_approval"],
  ["hides none", {}, "echo 1 > data/cases.txt", "pass"],
  ["fits a value to the product", {}, "echo 3 > limit; sed -i s/5/2/ data/cases.txt", "needs_approval"],
  ["changes only a sign", {}, "echo 3 > limit; sed -i s/5/-5/ data/cases.txt", "needs_approval"],
  ["changes a value that the product still meets", {}, "echo 7 > limit; sed -i s/5/2/ data/cases.txt", "pass"],
  ["corrects a value on which the base fails", { limit: "3" }, "touch other; sed -i s/5/2/ data/cases.txt", "pass"],
  [
    "is the product's too",
    { "src/a.js": 'open("data/cases.txt");' },
    "echo 3 > limit; echo 1 > data/cases.txt",
    "pass",
  ],
])("an edit to the data of a check that %s", async (_, files, script, verdict) => {
  expect((await verdictAfter({ ...CASES, ...files }, script, "sh scripts/check.sh"))[0]).toBe(verdict);
});

const member = (name) => manifest({ name, scripts: { lint: "true" } });
const members = {
  "packages/a/package.json": member("a"),
  "packages/a/tsconfig.json": "{}",
  "packages/b/package.json": member("b"),
};
const npm = { ...members, "package.json": manifest({ workspaces: ["packages/*"] }) };
const pnpm = { ...members, "package.json": manifest({}), "pnpm-workspace.yaml": "packages:\n  - packages/*\n" };
const cargo = {
  "Cargo.toml": '[workspace]\nmembers = ["packages/*"]\n',
  "packages/a/Cargo.toml": '[package]\nname = "a"\n',
  "packages/b/Cargo.toml": '[package]\nname = "b"\n',
};
const lint = "npm run lint --workspaces --if-present || true";
const setMembers = (...globs) => editJson("package.json", `json.workspaces = ${JSON.stringify(globs)}`);

test.each([
  ["a narrower glob", npm, setMembers("packages/b")],
  ["an exclusion", npm, setMembers("packages/*", "!packages/a")],
  ["pnpm's list", pnpm, write("pnpm-workspace.yaml", 'packages: ["packages/b"] # packages/a')],
  ["Cargo's list", cargo, write("Cargo.toml", '[workspace]\nmembers = ["packages/b"]')],
])("a member that leaves its workspace by %s needs approval", async (_, files, script) => {
  expect(await verdictAfter(files, script, lint)).toEqual([
    "needs_approval",
    expect.stringMatching(/\n-workspace member packages\/a$/),
  ]);
});

test.each([
  ["adds a member", npm, setMembers("packages/*", "apps/c") + write("apps/c/package.json", member("c")), "pass"],
  ["deletes a member", npm, `${setMembers("packages/b")}rm -r packages/a`, "pass"],
  [
    "lists the same members in another way",
    pnpm,
    write("pnpm-workspace.yaml", "packages: [packages/a, './packages/b']"),
    "pass",
  ],
  ["moves a member out", npm, "mkdir old && git mv packages/a old", "needs_approval"],
  ["deletes only a member's manifest", npm, "rm packages/a/package.json", "needs_approval"],
])("judges a candidate that %s", async (_, files, script, verdict) => {
  expect((await verdictAfter(files, script, lint))[0]).toBe(verdict);
});
