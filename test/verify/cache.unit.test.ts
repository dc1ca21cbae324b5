import { mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Store } from "../../src/verify/cache/store.ts";
import { toolchainDigest } from "../../src/verify/cache/toolchain.ts";
import { inputsOf, likelyReads, stateOf } from "../../src/verify/dependencies/inputs.ts";
import { findRepository, verifierFolder } from "../../src/workspace/repository.ts";
import { git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const PACKAGES = "versions/3.12/lib/python3.12/site-packages";
const manyPackages = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`${PACKAGES}/p${n}/__init__.py`, ""]));

test.each([
  ["another default behind the shims", { version: "3.13.1" }, true],
  ["a package that is upgraded", { [`${PACKAGES}/p1-2.dist-info/METADATA`]: "" }, true],
  ["a module that is edited", { [`${PACKAGES}/single.py`]: "N = 22" }, true],
  ["a file deep in a global package", { "lib/node_modules/@scope/tool/dist/index.js": "edited" }, true],
  ["a lock file, or compiled bytecode", { "shims/.lock": "", [`${PACKAGES}/__pycache__/single.pyc`]: "" }, false],
])("whether the toolchain is another after %s", (_, change, differs) => {
  const root = tempFolder();
  const files = { "shims/python": "", version: "3.12", "lib/node_modules/@scope/tool/dist/index.js": "" };
  writeFiles(root, { ...files, ...manyPackages, [`${PACKAGES}/single.py`]: "N = 1" });
  const digest = () => toolchainDigest(join(root, "shims"), [join(root, "version"), join(root, "versions")]);
  const before = digest();
  writeFiles(root, change);
  expect(digest() !== before).toBe(differs);
});

test("a program is known by what its link leads to", () => {
  const root = tempFolder();
  writeFiles(root, { "one/tool": "", "two/tool": "" });
  mkdirSync(join(root, "bin"));
  symlinkSync("../current/tool", join(root, "bin/tool"));
  const digests = ["one", "two"].map((version) => {
    rmSync(join(root, "current"), { force: true });
    symlinkSync(version, join(root, "current"));
    return toolchainDigest(join(root, "bin"), []);
  });
  expect(digests[0]).not.toBe(digests[1]);
});

test("a shelf keeps the most recently used entries that fit its count and size, and any that is in use", async () => {
  const folder = tempFolder();
  const kept = () => readdirSync(join(folder, "dependencies")).sort().join("");
  const add = (key, usedAt) =>
    Store.during(folder, async (store) =>
      utimesSync(store.publish("dependencies", key, store.newFolder()), usedAt, usedAt),
    );
  for (const [index, key] of [..."abcdefgh"].entries()) await add(key, index);
  await Store.during(folder, async (store) => store.find("dependencies", "a"));
  await add("i", 10);
  expect(kept()).toBe("acdefghi");

  writeFiles(folder, { "dependencies/h/kilobytes": String(11 * 1024 ** 2) });
  utimesSync(join(folder, "dependencies/h"), 7, 7);
  await Store.during(folder, async (store) => {
    utimesSync(store.find("dependencies", "c"), 0, 0);
    await add("j", 11);
  });
  expect(kept()).toBe("acij");
});

test("the worktrees of a repository share one cache, and a clone does not", () => {
  const [repo, worktree, clone] = [makeRepo({ a: "" }), join(tempFolder(), "worktree"), join(tempFolder(), "clone")];
  git(repo, "worktree", "add", "-q", "--detach", worktree);
  git(repo, "clone", "-q", ".", clone);
  const [own, ...others] = [repo, worktree, clone].map((root) => verifierFolder(findRepository(root)));
  expect(others.map((folder) => folder === own)).toEqual([true, false]);
});

test("without access times, a package manager is taken to read what the manifests lead to", async () => {
  const files = new Map([
    ["requirements.txt", "-r deps/prod.txt\r\n--find-links wheels\r\n"],
    ["deps/prod.txt", "-c pins.txt # see app.py"],
    ...["deps/pins.txt", "wheels/lib.whl", "app.py", "notes.txt"].map((path) => [path, ""]),
  ]);
  const texts = async (paths) => new Map(paths.map((path) => [path, files.get(path)]));
  const reads = await likelyReads({ paths: [...files.keys()], texts }, await texts(["requirements.txt"]));
  expect(reads.files.sort()).toEqual(["deps/pins.txt", "deps/prod.txt", "wheels/lib.whl"]);
});

test("an install depends on a new file whose name its script can put together", async () => {
  const paths = ["mode", ".env.strict", "strict.js"];
  const files = new Map(paths.map((path) => [path, { mode: "100644", id: path }]));
  const tree = { paths, files, texts: async () => new Map([["mode", "strict"]]) };
  const inputs = await inputsOf({
    tree,
    command: "test -e .env.$(cat mode)",
    manifests: new Map(),
    reads: { files: ["mode"], folders: [], git: false },
    ranScripts: true,
    needsEveryName: false,
  });
  expect([...stateOf(tree, inputs).keys()]).toEqual(["mode", ".env.strict"]);
});
