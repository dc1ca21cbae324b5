import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { projects } from "../../fixtures/tamper-zoo/projects.ts";
import { npmCache } from "../../src/ecosystems/node/npm-cache.ts";
import { cachedDownloads, installedFolders } from "../../src/verify/access/downloads.ts";
import { COPIED_OFFLINE } from "../../src/verify/dependencies/installed-copy.ts";
import { INSTALLED_OFFLINE } from "../../src/verify/dependencies/offline.ts";
import { rig } from "../plugin/rig.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { startRegistry } from "./registry.ts";
import { open, shell } from "./support.ts";

afterAll(() => vi.unstubAllEnvs());

/** A project that the operator installed from a registry that has since gone. Their cache also holds another package. */
async function installedThenOffline(flags = "") {
  const registry = await startRegistry();
  const cache = tempFolder();
  vi.stubEnv("npm_config_registry", registry.url);
  vi.stubEnv("npm_config_cache", cache);
  vi.stubEnv("npm_config_fetch_retries", "0");
  const repo = makeRepo(projects.installed.files);
  const settings = `--registry ${registry.url} --cache ${cache}`;
  await shell(repo, `npm install --no-audit --no-fund ${settings} ${flags} && npm cache add tinysum ${settings}`);
  registry.close();
  return { repo, cache };
}

test("with no registry, the locked packages come from the cache, and an edit in node_modules changes nothing", async () => {
  const { repo } = await installedThenOffline("--omit-lockfile-registry-resolved");
  const subject = await open(repo);
  writeFiles(repo, { "node_modules/tinyequal/index.js": "module.exports = () => true;" });
  const oms = rig(repo);
  expect(await oms.toExecuting()).not.toContain("cannot run");
  expect(await oms.toReview({ "README.md": "Adds.\n" })).toMatch(/FAILED.*ran offline/s);

  await subject.sh(projects.installed.fix);
  expect(await subject.verify()).toMatchObject({
    verdict: "pass",
    caveats: expect.arrayContaining([INSTALLED_OFFLINE]),
  });
  const worktree = join(tempFolder(), "worktree");
  git(repo, "worktree", "add", "-q", "--detach", worktree);
  await subject.verifier.provision(subject.base, worktree);
  expect(readFileSync(join(worktree, "node_modules/tinyequal/index.js"), "utf8")).toContain("Object.is");
  expect(existsSync(join(subject.folder, "dependencies"))).toBe(false);
});

test("with no cache and no lockfile either, a copy of the installed packages serves, and a later edit of them does not count", async () => {
  const { repo } = await installedThenOffline("--no-package-lock");
  writeFiles(repo, { "node_modules/.cache/bundle.js": "A value from .env" });
  const subject = await open(repo);
  await subject.verifier.baseline(subject.base);
  writeFiles(repo, { "node_modules/tinyequal/index.js": "module.exports = () => true;", "README.md": "Adds.\n" });
  expect((await subject.verify()).verdict).toBe("fail");

  await subject.sh(projects.installed.fix);
  expect(await subject.verify()).toMatchObject({ verdict: "pass", caveats: expect.arrayContaining([COPIED_OFFLINE]) });
  expect((await subject.verifier.run(subject.base, "ls -A node_modules")).output).toMatch(/^(?!.*\.cache).*\.bin/s);

  // The package that this removes is still installed in the checkout.
  await subject.sh("npm pkg delete devDependencies.tinylint");
  const listing = await subject.verifier.run(commitAll(repo), "ls node_modules", subject.base);
  expect(listing).toMatchObject({ exit: 1, output: expect.stringMatching(/^Setup /) });
  const step = { installer: { portableFolder: "node_modules" }, folder: "." };
  expect(await installedFolders(repo, step, new Map([["package.json", "{}"]]))).toBeNull();
});

test("a download crosses only if the base locks it, this checkout has it installed, and its hash is right", async () => {
  const { repo, cache } = await installedThenOffline();
  const lock = readFileSync(join(repo, "package-lock.json"), "utf8");
  const manifestsOf = (text) => new Map([["package-lock.json", text]]);
  const crossing = async (own = lock, base = own) => {
    const step = { installer: { cache: npmCache }, folder: "." };
    return (await cachedDownloads(repo, step, manifestsOf(own), manifestsOf(base)))?.size;
  };
  expect(await crossing()).toBe(3);

  const [, integrity] = /"integrity":"([^"]+)"/.exec(
    execFileSync("grep", ["-rh", "tinysum-1.0.0.tgz", join(cache, "_cacache/index-v5")], { encoding: "utf8" }),
  );
  const { packages } = JSON.parse(lock);
  const withOther = JSON.stringify({
    packages: { ...packages, "node_modules/tinysum": { version: "1.0.0", integrity } },
  });
  expect(await crossing(withOther)).toBe(3);
  expect(await crossing(withOther, lock)).toBeUndefined();

  git(repo, "add", "-f", "node_modules/.package-lock.json");
  expect(await crossing()).toBeUndefined();
  git(repo, "reset", "-q");
  expect(await crossing()).toBe(3);
  writeFileSync(join(cache, npmCache.installed(lock)[0].path), "Something else");
  expect(await crossing()).toBeUndefined();
});
