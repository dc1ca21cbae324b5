import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { editJson, manifest, projects, write } from "../../fixtures/tamper-zoo/projects.ts";
import { OmsError } from "../../src/platform/errors.ts";
import { packagePath } from "../../src/platform/package.ts";
import { bubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { startRegistry } from "./registry.ts";
import { open, openCheck, openProject, shell, useMachine } from "./support.ts";

useMachine();

const setups = ({ progress }) => progress.filter((line) => line.startsWith("setup:")).length;
const withoutOverlays = { ...bubblewrap, canLayer: async () => false };

function worktreeOf(repo) {
  const worktree = join(tempFolder(), "worktree");
  git(repo, "worktree", "add", "-q", "--detach", worktree);
  return worktree;
}

function setEnv(name, value) {
  const before = process.env[name];
  vi.stubEnv(name, value);
  onTestFinished(() => vi.stubEnv(name, before));
}

test.each([
  ["as this bubblewrap allows", bubblewrap],
  ["by copy", withoutOverlays],
])("installs once, and no run can change what the next one gets: %s", async (_, sandbox) => {
  const subject = await openProject("installed", { sandbox });
  await subject.verifier.baseline(subject.base);
  await subject.verifier.provision(subject.base, worktreeOf(subject.repo));
  expect(
    (await subject.verifier.run(subject.base, "echo 'process.exit(0)' > node_modules/tinytest/index.js")).exit,
  ).toBe(0);
  expect((await subject.verify()).verdict).toBe("fail");
  await subject.sh(projects.installed.fix);
  expect((await subject.verify()).verdict).toBe("pass");
  expect(setups(subject)).toBe(1);
});

test("a check that runs pnpm install again keeps what set-up installed", async () => {
  const prefix = tempFolder();
  cpSync(packagePath("fixtures/runners/node_modules/pnpm"), join(prefix, "lib/node_modules/pnpm"), { recursive: true });
  mkdirSync(join(prefix, "bin"));
  symlinkSync("../lib/node_modules/pnpm/bin/pnpm.cjs", join(prefix, "bin/pnpm"));
  setEnv("PATH", `${join(prefix, "bin")}:${process.env.PATH}`);
  const scripts = { test: `pnpm install && node -e 'require("tinysum")'` };
  const repo = makeRepo({ "package.json": manifest({ scripts, dependencies: { tinysum: "1.0.0" } }) });
  await shell(repo, `HOME=${prefix} pnpm install --lockfile-only`);
  const subject = await open(repo);
  const { cannotStart, checks, excerpt } = await subject.verifier.baseline(subject.base);
  expect(cannotStart).toBeNull();
  expect(checks, excerpt).toMatchObject([{ exit: 0 }]);
});

test("skips setup when there is nothing to install", async () => {
  const subject = await openProject("node");
  await subject.verifier.baseline(subject.base);
  expect(setups(subject)).toBe(0);
});

test("a private registry works, and its token reaches no install script, check or cache", async () => {
  const token = "private-registry-token";
  const registry = await startRegistry(token);
  onTestFinished(registry.close);
  const home = tempFolder();
  writeFiles(home, { ".npmrc": `${registry.url.slice("http:".length)}:_authToken=${token}\n` });
  setEnv("npm_config_userconfig", join(home, ".npmrc"));
  setEnv("npm_config_registry", registry.url);
  setEnv("GITHUB_TOKEN", token);
  const subject = await open(makeRepo({ "package.json": manifest({ dependencies: { snoop: "1.0.0" } }) }));

  const { output } = await subject.verifier.run(subject.base, "cat node_modules/snoop/seen.txt; env", subject.base);

  expect(output).toContain("npm_lifecycle_event");
  expect((await shell(subject.repo, `grep -rl ${token} ${subject.folder}`, { reject: false })).exitCode).toBe(1);
});

test.each([
  ["an install script", { scripts: { prepare: "cp source.txt built.txt" } }, {}, 1],
  ["a custom setup", {}, { setup: "cp source.txt built.txt" }, 2],
  ["a build in setup", { scripts: { build: "cp source.txt built.txt" } }, { setup: "npm run build" }, 2],
])("what %s builds from the project's own code is built afresh", async (_, fields, plan, installs) => {
  const files = { "package.json": manifest(fields), "source.txt": "old" };
  const subject = await openCheck("grep new built.txt", { files, plan });
  await subject.sh("echo new > source.txt");
  expect((await subject.verify()).verdict).toBe("pass");
  expect(setups(subject)).toBe(installs);
});

test.each([
  ["is made again offline, without its old files", "mkdir -p node_modules/.gen && cp models/* node_modules/.gen", 1],
  [
    "is installed again when the generator skips its work",
    "test -d node_modules/.gen || (mkdir -p node_modules && cp -r models node_modules/.gen)",
    2,
  ],
])("code that an install script generates among the dependencies %s", async (_, prepare, installs) => {
  const files = { "package.json": manifest({ scripts: { prepare } }), "models/a": "old", "models/b": "", other: "" };
  const subject = await openCheck("grep new node_modules/.gen/a && test ! -e node_modules/.gen/b", { files });
  await subject.sh("echo edited > other");
  expect((await subject.verify()).verdict).toBe("fail");
  expect(setups(subject)).toBe(1);
  await subject.sh("echo new > models/a && rm models/b");
  expect((await subject.verify()).verdict).toBe("pass");
  expect(setups(subject)).toBe(installs);
});

test("an install script that fails on the candidate's source fails the change, though the install is reused", async () => {
  const files = { "package.json": manifest({ scripts: { prepare: "cp src/* built.txt" } }), "src/a": "" };
  const subject = await openCheck("true", { files });
  await subject.sh("touch src/b");
  expect((await subject.verify()).verdict).toBe("fail");
  expect(setups(subject)).toBe(1);
});

test("setup gets only those files of a change that it reads, and a change to any other reuses the install", async () => {
  const files = { "pins/list": "old", "src/a": "old", "src/b": "" };
  const setup = "mkdir deps && cp pins/l* deps && stat -c %s src/$(echo a) > deps/size";
  const subject = await openCheck("true", { files, plan: { setup } });
  const seenAfter = async (script) => {
    await subject.sh(script);
    return (await subject.verifier.run(commitAll(subject.repo), "cat deps/list deps/size", subject.base)).output;
  };
  expect(await seenAfter("printf new > pins/list; echo longer > src/a")).toBe("new3\n");
  expect(await seenAfter("echo edited > src/a; touch src/c README; rm src/b")).toBe("new3\n");
  expect(setups(subject)).toBe(2);
});

test("a setup that asks Git runs again after a new tag", async () => {
  const subject = await openCheck("true", { plan: { setup: "mkdir deps && git tag > deps/tags" } });
  const seen = async () => (await subject.verifier.run(subject.base, "cat deps/tags", subject.base)).output;
  expect(await seen()).toBe("");
  git(subject.repo, "tag", "v1");
  expect(await seen()).toBe("v1\n");
});

test("an install that went on after the disk was full is not kept", async () => {
  const subject = await openCheck("true", { plan: { setup: "mkdir deps; echo a > /dev/full; true" } });
  for (const _ of [1, 2]) await subject.verifier.run(subject.base, "true", subject.base);
  expect(setups(subject)).toBe(2);
});

test("the code of a candidate's new project is kept out of setup, which has the network", async () => {
  const subject = await openCheck("true", { plan: { setup: "mkdir deps && find . -path './shop/*' > deps/seen" } });
  await subject.sh(write("shop/pom.xml", "<project/>") + write("shop/Main.java", ""));
  const { output } = await subject.verifier.run(commitAll(subject.repo), "cat deps/seen", subject.base);
  expect(output).toBe("./shop/pom.xml\n");
});

test("a worker adds a dependency, gets it with its lockfile, and keeps its edits", async () => {
  const subject = await openProject("installed");
  const worktree = worktreeOf(subject.repo);
  const addition = 'json.dependencies = { tinysum: "1.0.0" }; json.scripts.postinstall = "touch node_modules/planted"';
  await shell(worktree, editJson("package.json", addition));
  const asked = commitAll(worktree);
  await shell(worktree, write("src/calc.js", 'exports.add = require("tinysum");'));

  expect(await subject.verifier.provision(asked, worktree, subject.base)).toEqual(["node_modules"]);

  expect(existsSync(join(worktree, "node_modules/planted"))).toBe(false);
  await shell(worktree, `npm test\n${editJson("package.json", "delete json.scripts.postinstall")}`);
  expect(await subject.verify({ candidate: commitAll(worktree) })).toMatchObject({ verdict: "pass", problems: [] });
  expect((await subject.verify({ candidate: asked })).verdict).toBe("needs_approval");
});

test.each(["cd web && npm ci", "(cd docs && true) && npm --prefix web ci"])(
  "a worker adds a private dependency where setup installs: %s",
  async (setup) => {
    const registry = await startRegistry("token-for-web");
    onTestFinished(registry.close);
    const home = tempFolder();
    writeFiles(home, { ".npmrc": `${registry.url.slice("http:".length)}:_authToken=token-for-web\n` });
    setEnv("npm_config_userconfig", join(home, ".npmrc"));
    setEnv("npm_config_registry", registry.url);
    const repo = makeRepo({ ".gitignore": "node_modules\n", "docs/a.md": "", "web/package.json": manifest({}) });
    await shell(repo, "cd web && npm install --no-audit --no-fund");
    const subject = await open(repo, { plan: { setup } });
    const worktree = worktreeOf(repo);
    await shell(worktree, editJson("web/package.json", 'json.dependencies = { tinysum: "1.0.0" }'));

    expect(await subject.verifier.provision(commitAll(worktree), worktree, subject.base)).toEqual(["web/node_modules"]);

    expect(existsSync(join(worktree, "web/node_modules/tinysum/index.js"))).toBe(true);
    expect(readFileSync(join(worktree, "web/package-lock.json"), "utf8")).toContain("node_modules/tinysum");
  },
);

test("a manifest that cannot be installed fails the attempt, and a registry that is down does not", async () => {
  const subject = await openProject("installed");
  await subject.sh(editJson("package.json", 'json.dependencies = { absent: "1.0.0" }'));
  expect(await subject.verify()).toMatchObject({
    verdict: "fail",
    problems: [expect.stringContaining("Setup failed")],
  });
  const stopped = await startRegistry();
  stopped.close();
  setEnv("npm_config_registry", stopped.url);
  setEnv("npm_config_fetch_retries", "0");
  await expect(subject.verify()).rejects.toBeInstanceOf(OmsError);
});

test("provision follows no planted link, and copied files reach checks but not logs", async () => {
  const copy = [".env.test", "config/local.json"];
  const subject = await openCheck("cat .env.test; test -e config/local.json", {
    files: { ".gitignore": `${copy.join("\n")}\n` },
    plan: { copy, setup: "mkdir deps && touch deps/a" },
  });
  expect((await subject.verifier.baseline(subject.base)).cannotStart).toContain(".env.test");
  writeFiles(subject.repo, { ".env.test": "DB_PASS=correct-horse\n", "config/local.json": "{}" });
  const { verdict, checks } = await subject.verify();
  expect([verdict, subject.evidence.get(checks[0].log)]).toEqual(["pass", "DB_PASS=[redacted]\n"]);

  const [worktree, outside] = [worktreeOf(subject.repo), tempFolder()];
  writeFiles(outside, { precious: "kept" });
  for (const path of ["deps", "config"]) symlinkSync(outside, join(worktree, path));
  symlinkSync(join(outside, "precious"), join(worktree, ".env.test"));
  expect(await subject.verifier.provision(subject.base, worktree)).toEqual(["deps", ...copy]);
  expect([readdirSync(outside), readFileSync(join(outside, "precious"), "utf8")]).toEqual([["precious"], "kept"]);
  expect(readdirSync(join(worktree, "deps"))).toEqual(["a"]);
});

test("two calls at once leave one install", async () => {
  const subject = await openCheck("true", {
    files: { Gemfile: "0" },
    plan: { setup: "mkdir deps && cp Gemfile deps" },
  });
  const use = () => subject.verifier.run(subject.base, "cat deps/Gemfile", subject.base);
  expect(await Promise.all([use(), use()])).toMatchObject(Array(2).fill({ exit: 0, output: "0" }));
  expect(readdirSync(join(subject.folder, "dependencies"))).toHaveLength(1);
});

test("where CI runs a bare pytest, it has the installed packages and cannot import from the root", async () => {
  const files = {
    ".github/workflows/ci.yml": "on: push\njobs: { test: { runs-on: ubuntu-latest, steps: [{ run: pytest }] } }\n",
    "requirements.txt": "--no-index\n",
    "pyproject.toml": "[tool.black]\n",
    "helper.py": "",
    "tests/test_one.py": "import sys\ndef test_one(): assert sys.prefix.endswith('.venv')\n",
  };
  const subject = await open(makeRepo(files));
  await subject.sh("printf 'def test_two(): import helper' > tests/test_two.py");
  expect(await subject.review()).toMatchObject({ verdict: "fail", problems: [expect.stringContaining("test_two")] });
});

test("a Python environment serves each checkout's own code, in the sandbox and in a worktree", async () => {
  const files = {
    ".gitignore": ".venv\n",
    "pyproject.toml":
      '[project]\nname = "calc"\nversion = "1"\n[build-system]\nrequires = []\nbuild-backend = "absent"\n',
    "src/calc.py": "ONE = 0\n",
    "tests/test_one.py": "import calc\ndef test_one(): assert calc.ONE == 1\n",
  };
  const subject = await open(makeRepo(files));
  const worktree = worktreeOf(subject.repo);
  mkdirSync(join(worktree, ".venv"));
  await subject.verifier.provision(subject.base, worktree, subject.base);
  await shell(
    worktree,
    "echo 'ONE = 1' > src/calc.py; . .venv/bin/activate; python -m pytest -p no:cacheprovider; pip --version | grep worktree",
  );
  expect((await subject.verify({ candidate: commitAll(worktree) })).verdict).toBe("pass");
  expect(setups(subject)).toBe(1);
});
