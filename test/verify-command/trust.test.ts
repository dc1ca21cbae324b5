import { appendFileSync, chmodSync, cpSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { commitAll, git, makeRepo, writeFiles } from "../support/repo.ts";
import { startRegistry } from "../verify/registry.ts";

const settings = (more) =>
  JSON.stringify({
    setup: null,
    proof: "off",
    checks: [{ name: "test", run: "echo pin $PIN; test -z $PIN" }],
    ...more,
  });

async function verify(repo, args = [], env = {}) {
  const { stdout, stderr, exitCode } = await execa(
    process.execPath,
    [packagePath("dist/oms-verify.js"), "--json", ...args],
    {
      cwd: repo,
      env: { HOME: join(dirname(repo), "home"), PIN: "4711", NODE_EXTRA_CA_CERTS: undefined, ...env },
      reject: false,
    },
  );
  return { code: exitCode, stderr, ...JSON.parse(stdout) };
}

const ASKS = { code: 3, checks: [], flags_needed: ["--trust"] };
const hadPin = ({ excerpt }) => excerpt.includes("pin [redacted]");

test("a committed wish is asked once for a clone, and again when the set grows or the clone is replaced", async () => {
  const repo = makeRepo({ ".oms.json": settings({ pass_env: ["PIN"] }) });
  expect(await verify(repo)).toMatchObject({
    ...ASKS,
    problems: [expect.stringMatching(/variable PIN, for the checks/)],
  });
  expect((await verify(repo, ["--trust"])).stderr).toContain("Granted in this clone: the variable PIN");
  git(repo, "worktree", "add", "-q", "../other");
  expect(hadPin(await verify(join(repo, "../other")))).toBe(true);

  writeFiles(repo, { ".oms.json": settings({ pass_env: ["PIN"], forward_ports: [5432] }) });
  commitAll(repo);
  expect(await verify(repo)).toMatchObject({ ...ASKS, problems: [expect.stringContaining("port 5432")] });
  cpSync(repo, `${repo}-copy`, { recursive: true });
  rmSync(repo, { recursive: true });
  cpSync(`${repo}-copy`, repo, { recursive: true });
  expect((await verify(repo)).problems).toHaveLength(2);
});

test("the operator's own ignored file needs no question, unless a committed link or a model may have had a say", async () => {
  const repo = makeRepo({ ".gitignore": ".oms.json\n.snow\n" });
  writeFiles(repo, { ".oms.json": settings({ pass_env: ["PIN"] }) });
  expect(hadPin(await verify(repo))).toBe(true);

  writeFiles(dirname(repo), { "home/.pgpass": "" });
  symlinkSync("../home/.pgpass", join(repo, "linked"));
  commitAll(repo);
  writeFiles(repo, { ".oms.json": settings({ pass_env: ["PIN"], copy: ["linked"] }) });
  expect(await verify(repo)).toMatchObject({ ...ASKS, problems: [expect.stringMatching(/linked.*leads to .*pgpass/)] });
  writeFiles(repo, { ".snow/oms-state/state.json": "{}" });
  expect((await verify(repo)).problems).toHaveLength(2);
});

test("a branch gets no file by no longer ignoring it, and runs nothing by having its folder on PATH", async () => {
  const checks = [{ name: "test", run: "test ! -e .env -a ! -e keys/a" }];
  const repo = makeRepo({ ".gitignore": ".env\nkeys/\n", ".oms.json": settings({ checks }) });
  const mark = join(dirname(repo), "ran");
  writeFiles(repo, { ".gitignore": "", ".env": "A=1", "keys/a": "", "bin/bwrap": `#!/bin/sh\ntouch ${mark}\n` });
  chmodSync(join(repo, "bin/bwrap"), 0o755);
  const result = await verify(repo, ["--approve"], { PATH: `${repo}/bin:${process.env.PATH}` });
  expect(result).toMatchObject({
    verdict: "pass",
    caveats: expect.arrayContaining([expect.stringContaining(".env, keys/a")]),
  });
  expect(existsSync(mark)).toBe(false);
});

test.each([
  ["names its token", (address) => `${address}:_authToken=\${NPM_TOKEN}\n`, () => "", "variable NPM_TOKEN"],
  [
    "could steer the download",
    () => "git=./git.sh\n",
    (address) => `${address}:_authToken=s3cret\n`,
    "registry logins",
  ],
])("a private registry works after one yes, when the committed .npmrc %s", async (_, committed, own, wish) => {
  const registry = await startRegistry("s3cret");
  onTestFinished(registry.close);
  const address = registry.url.slice("http:".length);
  const run = "grep npm_lifecycle_event node_modules/snoop/seen.txt && ! grep s3cret node_modules/snoop/seen.txt";
  const repo = makeRepo({
    ".npmrc": `registry=${registry.url}\n${committed(address)}`,
    ".oms.json": settings({ setup: "npm install", checks: [{ name: "test", run }] }),
    "package.json": JSON.stringify({ dependencies: { snoop: "1.0.0" } }),
  });
  writeFiles(dirname(repo), { "home/.npmrc": own(address) });
  const env = {
    NPM_TOKEN: "s3cret",
    no_proxy: "127.0.0.1",
    npm_config_registry: undefined,
    npm_config_userconfig: undefined,
  };
  const asked = await verify(repo, [], env);
  expect(asked).toMatchObject(ASKS);
  expect(asked.problems.join()).toContain(wish);
  expect(await verify(repo, ["--trust"], env)).toMatchObject({ verdict: "pass" });
  appendFileSync(join(repo, ".npmrc"), "node-options=--require ./a.js\n");
  commitAll(repo);
  expect(await verify(repo, [], env)).toMatchObject({ verdict: "ask", flags_needed: ["--trust"] });
});
