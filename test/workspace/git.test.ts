import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { compareVersion, findProgram } from "../../src/platform/programs.ts";
import { checkOut } from "../../src/workspace/checkout.ts";
import { commitTree } from "../../src/workspace/commit.ts";
import { Editable } from "../../src/workspace/editable.ts";
import { Git } from "../../src/workspace/git.ts";
import { allow, formatSettings, parseListing, REFUSED } from "../../src/workspace/git-settings.ts";
import { makeGitView } from "../../src/workspace/git-view.ts";
import { mergeCommits } from "../../src/workspace/merge.ts";
import { commitCheckout, moveBranch, uncommittedFiles } from "../../src/workspace/operator.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { signsCommits } from "../../src/workspace/signing.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const NEW_GIT = process.env.NEW_GIT ?? join(homedir(), ".cache/oms-tests/git/bin");
const gitOf = (repo) => new Git(join(repo, ".git"));
const read = (...parts) => readFileSync(join(...parts), "utf8");
const repositoryOf = (repo) => ({ ...findRepository(repo), home: tempFolder() });

function configure(repo, settings) {
  for (const [key, value] of Object.entries(settings)) git(repo, "config", key, value);
}

function script(folder, path, body) {
  writeFiles(folder, { [path]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, path), 0o755);
  return join(folder, path);
}

/** A repository with a script, `tool`, that leaves a mark when it runs. */
function trapped(files = {}) {
  const mark = join(tempFolder(), "ran");
  const repo = makeRepo({ "a.txt": "a\n", ...files });
  script(repo, "tool", `echo "$0 $*" >> ${mark}; cat`);
  commitAll(repo);
  return { repo, runs: () => (existsSync(mark) ? read(mark) : "") };
}

async function worktreeAt(repository, commit, name = "x") {
  const worktree = new Worktree(repository, name);
  await worktree.link(commit);
  await worktree.fill(commit);
  return worktree;
}

/** Two commits on HEAD that both change a.txt. */
function rivals(repo) {
  return ["ours", "theirs"].map((side) => {
    writeFiles(repo, { "a.txt": `${side}\n` });
    const commit = commitAll(repo);
    git(repo, "reset", "-q", "--hard", "HEAD^");
    return commit;
  });
}

afterEach(() => vi.unstubAllEnvs());

test("the second Git is one that takes hooks from its configuration", async () => {
  expect(findProgram("git", NEW_GIT), "Run `.ci/setup --tests`, or set NEW_GIT.").not.toBeNull();
  vi.stubEnv("PATH", `${NEW_GIT}:${process.env.PATH}`);
  expect(compareVersion(await gitOf(makeRepo({})).text(["version"]), "2.54")).toBeGreaterThan(-1);
});

describe.each([
  ["the system's Git", dirname(findProgram("git"))],
  ["the newest Git", NEW_GIT],
])("with %s", (_, bin) => {
  beforeEach(() => vi.stubEnv("PATH", `${bin}:${process.env.PATH}`));

  test("no hook, monitor, driver or submodule runs a file of the working tree", async () => {
    const { repo, runs } = trapped({
      ".gitattributes": "*.txt diff=d merge=m\n",
      ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ./lib\nignore = none\n',
      "lib/b.txt": "",
    });
    const [tool, lib] = [join(repo, "tool"), join(repo, "lib")];
    git(repo, "rm", "-rq", "--cached", "lib");
    git(lib, "init", "-q");
    writeFiles(lib, { ".gitattributes": "b.txt filter=f\n", "c.txt": "" });
    commitAll(lib);
    commitAll(repo);
    const [ours, theirs] = rivals(repo);
    git(repo, "pack-refs", "--all");
    script(repo, "bin/git", `exec ${tool} git`);
    script(repo, "hooks/post-index-change", `exec ${tool} hook`);
    const events = ["post-index-change", "reference-transaction", "post-checkout", "post-merge"];
    const hooks = events.map((event, at) => `[hook "h${at}"]\nevent = ${event}\ncommand = ${tool}\n`).join("");
    writeFiles(repo, { "shared.cfg": hooks, "a.txt": "edited\n", "lib/c.txt": "edited" });
    writeFiles(dirname(repo), { "global.cfg": hooks });
    for (const folder of [repo, lib])
      configure(folder, {
        "include.path": join(repo, "shared.cfg"),
        "core.hooksPath": join(repo, "hooks"),
        ...Object.fromEntries(
          ["core.fsmonitor", "diff.external", "diff.d.textconv", "merge.m.driver", "core.pager"].map((key) => [
            key,
            tool,
          ]),
        ),
      });
    configure(lib, { "filter.f.clean": tool });
    vi.stubEnv("GIT_CONFIG_GLOBAL", join(dirname(repo), "global.cfg"));
    vi.stubEnv("GIT_EXTERNAL_DIFF", tool);
    vi.stubEnv("PATH", `bin:${repo}/bin:${process.env.PATH}`);

    const repository = repositoryOf(repo);
    // Git must read the file to know whether it is edited, and for that it wants the submodule's filter.
    writeFiles(lib, { "b.txt": "" });
    await expect(uncommittedFiles(repository)).rejects.toThrow("filter.f.clean");
    writeFiles(lib, { ".gitattributes": "" });
    expect(await uncommittedFiles(repository)).toEqual(expect.arrayContaining(["a.txt", "lib"]));
    const commit = await commitCheckout(repository, []);
    expect(await gitOf(repo).text(["diff", "main", commit, "--", "a.txt"], { workTree: repo })).toContain("+edited");
    await moveBranch(repository, "oms/x", null, commit);
    await expect(moveBranch(repository, "main", null, commit)).rejects.toThrow("is checked out");
    await checkOut(await Tree.read(gitOf(repo), commit), tempFolder(), repo);
    expect((await mergeCommits(new Worktree(repository, "m"), ours, theirs)).conflicts).toEqual(["a.txt"]);
    expect(runs()).toBe("");
  });

  test("a filter, helper or signer that names a file of the working tree is refused, with the reason", async () => {
    const { repo, runs } = trapped({ ".gitattributes": "a.txt filter=f\n" });
    const hashed = () => gitOf(repo).text(["hash-object", "a.txt"], { workTree: repo });
    for (const kind of ["clean", "process"]) {
      configure(repo, { [`filter.f.${kind}`]: "./tool" });
      await expect(hashed()).rejects.toThrow(/no program that a change could edit.*filter\.f\./);
    }
    // This name shows no path, so only the empty folder keeps it from running.
    configure(repo, { "filter.f.process": "sh tool" });
    await expect(hashed()).rejects.toThrow("hash-object failed");

    const tool = join(repo, "tool");
    configure(repo, { "credential.helper": tool, "core.askPass": tool, "gpg.program": tool, "commit.gpgSign": "true" });
    vi.stubEnv("GIT_SSH_COMMAND", `sh ${tool}`);
    await expect(gitOf(repo).text(["ls-remote", "ssh://localhost/x"])).rejects.toThrow("GIT_SSH_COMMAND");
    await expect(gitOf(repo).text(["credential", "fill"], { input: "url=https://localhost\n" })).rejects.toThrow();
    await expect(signsCommits(gitOf(repo))).rejects.toThrow("gpg.program");
    const request = { tree: "HEAD^{tree}", parents: [], message: "M", atMs: 1e12, sign: true };
    await expect(commitTree(gitOf(repo), request)).rejects.toThrow("gpg.program");
    expect(runs()).toBe("");
  });

  test("the operator's own filter, merge driver, helper, SSH command and signing key work", async () => {
    const repo = makeRepo({ ".gitattributes": "*.key filter=rot\n*.bin filter=lfs\na.txt merge=both\n", "a.txt": "" });
    const outside = tempFolder();
    // As git-crypt does, it finds its key through the Git directory. Its other half is a setting that OMS does not know.
    script(repo, ".git/rot", 'tr "$(cat "$(git rev-parse --git-dir)/key")" "$(git config rot.to)"');
    writeFiles(repo, { ".git/key": "a-z", "old.key": "old", "old.bin": "large" });
    configure(repo, { "rot.to": "n-za-m", "filter.rot.clean": ".git/rot", "filter.rot.smudge": ".git/rot" });
    git(repo, "lfs", "install", "--local", "--skip-repo");
    commitAll(repo);
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(outside, "id")]);
    const [ours, theirs] = rivals(repo);
    configure(repo, {
      "merge.both.driver": "cat %B >> %A",
      "credential.helper": "!printf 'username=me\\npassword=\"a #b\"\\n'; :",
      "core.sshCommand": script(outside, "ssh", 'for last; do :; done; eval "git $(echo "$last" | cut -c5-)"'),
      "gpg.format": "ssh",
      "user.signingKey": join(outside, "id"),
    });

    const repository = repositoryOf(repo);
    const worktree = await worktreeAt(repository, "HEAD");
    expect([read(worktree.path, "old.key"), read(worktree.path, "old.bin")]).toEqual(["old", "large"]);
    expect(git(worktree.path, "rev-parse", "--absolute-git-dir")).toBe(worktree.git.gitDir);
    writeFiles(worktree.path, { "new.key": "new" });
    expect(git(repo, "show", `${await worktree.snapshot("HEAD", 50)}:new.key`)).toBe("arj");
    const { tree } = await mergeCommits(new Worktree(repository, "m"), ours, theirs);
    expect(git(repo, "show", `${tree}:a.txt`)).toBe("ours\ntheirs");
    const signed = await commitTree(gitOf(repo), { tree, parents: [], message: "M", atMs: 1e12, sign: true });
    expect(git(repo, "cat-file", "commit", signed)).toContain("SSH SIGNATURE");
    for (const options of [{}, { workTree: repo }]) {
      const input = "url=https://localhost\n";
      expect(await gitOf(repo).text(["credential", "fill"], { ...options, input })).toContain('password="a #b"');
      expect(await gitOf(repo).text(["ls-remote", `ssh://localhost${repo}`], options)).toContain("refs/heads/main");
    }
  });

  test("a model's Git directory holds the history of its commit, and no other object", async () => {
    const repo = makeRepo({ "a.txt": "first\n" });
    git(repo, "tag", "-am", "One", "v1");
    writeFiles(repo, { "a.txt": "first\nsecond\n" });
    const base = commitAll(repo);
    const [ours, theirs] = rivals(repo);
    git(repo, "tag", "-am", "Elsewhere", "v2", theirs);
    git(repo, "branch", "ours", ours);
    writeFiles(repo, { "a.txt": "stashed\n" });
    git(repo, "stash", "-q");
    git(repo, "gc", "-q");
    const repository = repositoryOf(repo);
    const packs = [];
    for (const [commit, tags] of [
      [base, ["v1"]],
      [theirs, ["v1", "v2"]],
      [ours, ["v1"]],
      [base, ["v1"]],
    ]) {
      const worktree = await worktreeAt(repository, commit, `w${packs.length}`);
      const view = join(repository.home, `view${packs.length}`);
      expect(await makeGitView(repository, worktree, view, [])).toEqual([view]);
      const held = git(worktree.path, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)");
      const reached = git(repo, "rev-list", "--objects", "--no-object-names", commit, ...tags);
      expect(held.split("\n").sort()).toEqual(reached.split("\n").sort());
      for (const command of [["describe"], ["blame", "a.txt"], ["log", "-p", "--no-decorate"]])
        expect(git(worktree.path, ...command)).toBe(git(repo, command[0], commit, ...command.slice(1)));
      const folder = join(view, "objects", "pack");
      packs.push(readdirSync(folder).map((name) => statSync(join(folder, name)).ino));
    }
    // The base was packed once.
    expect(packs.reduce((all, next) => all.filter((inode) => next.includes(inode)))).not.toEqual([]);
  });

  test.each(["--depth=1", "--filter=blob:none", "--filter=tree:0"])(
    "a clone with %s gives a model what it has",
    async (flag) => {
      const origin = makeRepo({ "a.txt": "old\n" });
      writeFiles(origin, { "a.txt": "new\n" });
      commitAll(origin);
      configure(origin, { "uploadpack.allowFilter": "true" });
      const repo = join(tempFolder(), "clone");
      git(origin, "clone", "-q", "--no-checkout", flag, `file://${origin}`, repo);
      const repository = repositoryOf(repo);
      const worktree = await worktreeAt(repository, "HEAD");
      await makeGitView(repository, worktree, join(repository.home, "view"), []);
      expect(git(worktree.path, "show", "HEAD:a.txt")).toBe("new");
      expect(git(worktree.path, "log", "--format=%H")).toBe(git(repo, "log", "--format=%H"));
      expect(git(worktree.path, "cat-file", "--batch-all-objects", "--batch")).not.toMatch(/^old$/m);
    },
  );
});

test("a command names a file of the working tree by any kind of path, or through a link", () => {
  const [repo, outside] = [join(tempFolder(), "my repo"), tempFolder()];
  for (const path of ["tools/x.sh", ".git/own.sh", "deep/inner/.git/own.sh"]) script(repo, path, "");
  symlinkSync(join(repo, "tools/x.sh"), join(outside, "linked"));
  symlinkSync("/bin/cat", join(repo, "cat"));
  vi.stubEnv("PROJECT", repo);
  const isNamed = (command) => new Editable([repo], []).isNamedBy(command, outside);
  const named = [
    ...["sh tools/x.sh", "./tools/x.sh %f", "linked", `${outside}/linked`, `'${repo}/cat'`, `cd "${repo}" && make`],
    ...['"$(git rev-parse --show-toplevel)"/tools/x.sh', '"$PROJECT/later.sh"', "$GIT_DIR/../tools/x.sh"],
    ...["!node --require=./tools/x.sh", ".git/../tools/x.sh", `${repo.replace(" ", "\\ ")}/cat -v`],
  ];
  const free = ['"git-crypt" clean', "git-lfs clean -- %f", ".git/own.sh", `"${repo}/.git/own.sh"`, "jq . | /bin/cat"];
  free.push("deep/inner/.git/own.sh");
  expect([...named, ...free].filter(isNamed)).toEqual(named);
});

test("only listed settings and variables pass, and a file of the working tree gives no program and no server", () => {
  const repo = tempFolder();
  const [own, shared, next] = [`${repo}/.git/config`, `${repo}/shared.cfg`, "/elsewhere/next.cfg"];
  const listed = [
    [own, "future.command", "x"],
    [own, "protocol.ext.allow", "always"],
    [own, "remote.origin.uploadpack", "x"],
    [own, "lfs.customtransfer.t.path", `${repo}/agent`],
    [own, "http.proxy", "mine"],
    [shared, "http.proxy", "theirs"],
    [shared, "core.autocrlf", "input"],
    [shared, "filter.f.clean", "cat"],
    [shared, "include.path", next],
    [next, "core.sshcommand", "ssh"],
  ].map(([file, key, value]) => ({ scope: "local", file, key, value }));
  const given = { PATH: `.:${repo}/bin::/bin`, PYTHONPATH: `/a:${repo}`, GIT_FUTURE: "x", GIT_SSH: "./ssh", LANG: "C" };
  const { settings, env } = allow(listed, given, new Editable([repo], []));
  expect(env).toEqual({ PATH: "/bin", GIT_SSH: REFUSED, LANG: "C" });
  expect(Object.fromEntries(settings)).toEqual({
    "lfs.customtransfer.t.path": REFUSED,
    "http.proxy": "mine",
    "core.autocrlf": "input",
    "filter.f.clean": REFUSED,
    "core.sshcommand": REFUSED,
  });
});

test("Git reads back the settings that OMS writes, whatever they hold", () => {
  const settings = [
    ['url.https://a.b/"c\\d].insteadof', ' x\n[hook "h"]\tcommand = "y" # \\'],
    ["core.filemode", null],
    ["credential.helper", ""],
  ];
  const folder = tempFolder();
  writeFiles(folder, { config: formatSettings(settings) });
  const listing = git(folder, "config", "--file=config", "--list", "-z", "--show-scope", "--show-origin");
  expect(parseListing(listing).map(({ key, value }) => [key, value])).toEqual(settings);
});

test("nothing else in src/ starts Git", () => {
  const files = readdirSync(packagePath("src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const starters = files.filter((file) => /\b(exec|spawn)\w*\(\s*["'`]git\b/.test(read(packagePath("src", file))));
  expect(starters.sort()).toEqual(["workspace/git-config.ts", "workspace/git.ts"]);
});
