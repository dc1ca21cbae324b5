import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { open, openCheck } from "./support.ts";

const planOf = (run, setup = null) => ({ plan: { setup, checks: [{ name: "test", run, timeoutSeconds: 60 }] } });

/** A HOME with these programs, and `folders` of it first on PATH. */
function useHome(programs, folders) {
  const home = tempFolder();
  for (const [path, script] of Object.entries(programs)) {
    writeFiles(home, { [path]: `#!/bin/bash\n${script}\n` });
    chmodSync(join(home, path), 0o755);
  }
  vi.stubEnv("HOME", home);
  vi.stubEnv("PATH", [...folders.map((folder) => join(home, folder)), process.env.PATH].join(":"));
  onTestFinished(() => vi.unstubAllEnvs());
  return home;
}

test("Node comes from the version that mise would choose, and one that is not installed is refused", async () => {
  const mise = `test ! -e mise.toml || exit 1
    version=$(sed -n 's/^node //p' .tool-versions); bin=~/.local/share/mise/installs/node/$version/bin
    [ -d $bin ] && installed=true || installed=false
    case $1 in
      bin-paths) ! $installed || echo $bin ;;
      ls) echo '{"node": [{"version": "'$version'", "installed": '$installed'}]}' ;;
    esac`;
  const shims = ".local/share/mise/shims";
  const home = useHome({ "bin/mise": mise, ".local/share/mise/installs/node/99/bin/node": "echo v99" }, [shims]);
  mkdirSync(join(home, shims));
  symlinkSync(join(home, "bin/mise"), join(home, shims, "node"));
  const files = { "mise.toml": '[tools]\nnode = { version = "99" }\n', ".tool-versions": "node 1\n" };
  const { verifier, base, repo } = await openCheck("node | grep v99", { files });
  expect(await verifier.baseline(base)).toMatchObject({ failures: [], cannotStart: null });
  writeFiles(repo, { "mise.local.toml": '[tools]\nnode = "98"\n' });
  expect((await verifier.baseline(base)).cannotStart).toMatch(/node 98.*mise install/);
});

test("asdf's shims find the version that a folder above the checkout pins, in set-up too", async () => {
  const shim = `exec $ASDF_DATA_DIR/installs/nodejs/$(cat .tool-versions ~/.tool-versions 2>&- | sed -n 's/^nodejs //p')/bin/node`;
  const home = useHome({ ".asdf/shims/node": shim, ".asdf/installs/nodejs/99/bin/node": "echo v99" }, [".asdf/shims"]);
  const repo = makeRepo({});
  writeFiles(home, { ".tool-versions": "nodejs 1\n" });
  writeFiles(dirname(repo), { ".tool-versions": "nodejs 99 # for all my projects\r\n" });
  const { verifier, base } = await open(repo, planOf("node | grep v99", "node | grep v99"));
  expect(await verifier.baseline(base)).toMatchObject({ failures: [], cannotStart: null });
});

test("a check has the operator's time zone, and can commit", async () => {
  useHome({}, []);
  vi.stubEnv("TZ", "Asia/Tokyo");
  const { verifier, base } = await openCheck("true");
  const { output } = await verifier.run(
    base,
    "cd /tmp; git init -q; git commit -qm a --allow-empty; git log --format='%an %ai'",
  );
  expect(output).toMatch(/^OMS .* \+0900$/m);
});

test("a check and the formatter read an LFS file, whose status is clean", async () => {
  const repo = makeRepo({ ".gitattributes": "*.bin filter=lfs -text\n" });
  git(repo, "lfs", "install", "--local");
  writeFiles(repo, { "a.bin": "four" });
  const { plan } = planOf('grep four a.bin && test -z "$(git status --porcelain)"');
  const { verifier, base, verify } = await open(repo, { plan: { ...plan, format: "grep four a.bin && echo x > b" } });
  writeFiles(repo, { b: "" });
  expect(git(repo, "diff", "--name-only", base, await verifier.format(commitAll(repo), base))).toBe("b");
  writeFiles(repo, { "key.bin": `token = "${["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_")}"` });
  expect(await verifier.baseline(base)).toMatchObject({ failures: [], cannotStart: null });
  expect((await verify()).problems.join()).toContain("key.bin");
});

test("a dependency by path and a link's target are supplied as copies, without ignored files, and only if the base names them", async () => {
  const repo = makeRepo({ "package.json": JSON.stringify({ dependencies: { lib: "file:../lib" } }) });
  writeFiles(dirname(repo), {
    "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
    "lib/index.js": "module.exports = 1",
    ".gitignore": "*.tfvars\n",
    "lib/prod.tfvars": "",
    "data/a": "",
    "other/package.json": "{}",
  });
  symlinkSync("../data", join(repo, "data"));
  const run = `node -p 'require("lib")' | grep 1 && test -e data/a -a ! -e ../lib/prod.tfvars -a ! -e ../other && touch ../lib/new`;
  const { verifier, base } = await open(repo, planOf(run, "npm install --offline"));
  expect(await verifier.baseline(base)).toMatchObject({ failures: [], cannotStart: null });
  expect(existsSync(join(repo, "../lib/new"))).toBe(false);

  symlinkSync("../other", join(repo, "other"));
  expect((await verifier.run(commitAll(repo), run, base)).exit).toBe(0);
  writeFiles(dirname(repo), { "lib/index.js": "module.exports = 22" });
  const worktree = join(tempFolder(), "oms-x");
  mkdirSync(worktree);
  await verifier.provision(base, worktree, base);
  expect(readFileSync(join(worktree, "node_modules/lib/index.js"), "utf8")).toContain("22");
});

test("a path that cannot be supplied is named when the base fails for want of it", async () => {
  const repo = makeRepo({ "package.json": JSON.stringify({ dependencies: { lib: "file:../home/lib" } }) });
  writeFiles(dirname(repo), { "home/lib/package.json": "{}" });
  const { verifier, base } = await open(repo, planOf("cat ../home/lib/package.json"));
  expect((await verifier.baseline(base)).cannotStart).toMatch(/needs \.\.\/home\/lib.*uses that name.*beside/s);
});

test("a change to a file that the operator's tools run is shown to them, and other settings are not", async () => {
  const { repo, verify } = await openCheck("node --test", {
    files: { "a.test.js": `require("node:test")("a", () => {});` },
  });
  writeFiles(repo, { ".vscode/settings.json": "{}", ".claude/commands/a.md": "Steps" });
  expect((await verify()).verdict).toBe("pass");
  writeFiles(repo, { ".husky/pre-commit": "make lint\n" });
  const { verdict, approval } = await verify();
  expect(verdict).toBe("needs_approval");
  expect(approval.diff).toMatch(/outside any sandbox: \.husky\/pre-commit.*\+make lint/s);
});
