import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderHouseRules } from "../../src/jobs/house-rules.ts";
import { readPlan } from "../../src/verify/plan.ts";
import { checkOut } from "../../src/workspace/checkout.ts";
import { treeOf } from "../../src/workspace/commit.ts";
import { Git } from "../../src/workspace/git.ts";
import { readInstructions } from "../../src/workspace/instructions.ts";
import { commitCheckout } from "../../src/workspace/operator.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { commitForDelivery } from "../../src/workspace/sign-off.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const gitOf = (repo) => new Git(join(repo, ".git"));
const read = (...parts) => readFileSync(join(...parts), "utf8");

async function worktreeOf(repo) {
  const worktree = new Worktree({ ...findRepository(repo), home: tempFolder() }, "x");
  await worktree.link("HEAD");
  await worktree.fill("HEAD");
  return worktree;
}

async function checkoutOf(repo, commit) {
  const folder = tempFolder();
  await checkOut(await Tree.read(gitOf(repo), commit), folder, repo);
  return folder;
}

function lfsRepo(files, ...flags) {
  const repo = makeRepo({ ".gitattributes": "*.bin filter=lfs -text\n" });
  git(repo, "lfs", "install", "--local", ...flags);
  writeFiles(repo, files);
  commitAll(repo);
  return repo;
}

test("an LFS file is read, and is stored whole when it has outgrown the operator's", async () => {
  const repo = lfsRepo({ "a.bin": "small" });
  const worktree = await worktreeOf(repo);
  expect(read(worktree.path, "a.bin")).toBe("small");
  const large = "x".repeat(200_000);
  writeFiles(worktree.path, { "a.bin": large });
  const commit = git(repo, "commit-tree", "-m", "M", await worktree.snapshot("HEAD", 50));
  expect(git(repo, "show", `${commit}:a.bin`)).toContain("size 200000");
  expect(read(await checkoutOf(repo, commit), "a.bin")).toBe(large);
});

test("an LFS file that cannot be had is an error, unless the operator skips downloads", async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`;
  const files = { "here.bin": "here", "absent.bin": pointer };
  await expect(checkoutOf(lfsRepo(files), "HEAD")).rejects.toThrow("git lfs pull");
  const folder = await checkoutOf(lfsRepo(files, "--skip-smudge"), "HEAD");
  expect([read(folder, "here.bin"), read(folder, "absent.bin")]).toEqual(["here", pointer]);
});

test("uncommitted changes include what only the index holds", async () => {
  const repo = makeRepo({ ".gitignore": "*.log\n", "dropped.txt": "" });
  const link = (digit) => git(repo, "update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},lib`);
  link("1");
  git(repo, "commit", "-qm", "Add lib");
  link("2");
  writeFiles(repo, { "forced.log": "staged", "other.log": "", ".env": "", "gone.log": "" });
  git(repo, "add", "-f", "forced.log", ".env", "gone.log");
  writeFiles(repo, { "forced.log": "edited since", ".git/info/exclude": "dropped.txt\n" });
  git(repo, "rm", "-q", "--cached", "dropped.txt");
  rmSync(join(repo, "gone.log"));
  const commit = await commitCheckout(findRepository(repo), [".env"]);
  expect(git(repo, "diff", "--name-status", "HEAD", commit)).toBe("D\tdropped.txt\nA\tforced.log\nM\tlib");
  expect(git(repo, "show", `${commit}:forced.log`)).toBe("edited since");
});

test.each([
  ["the setting", "true", [], true],
  ["the history", null, ["Ann", "Bo"], true],
  ["a setting against the history", "false", ["Ann", "Bo"], false],
  ["bots alone", null, ["renovate[bot]", "renovate[bot]"], false],
  ["nothing", null, [], false],
])("sign-off, given %s", async (_, setting, signers, expected) => {
  const repo = makeRepo({});
  const settings = { "user.name": "Op", "user.email": "op@example.com", "format.signOff": setting };
  for (const [key, value] of Object.entries(settings)) if (value) git(repo, "config", key, value);
  for (const name of signers)
    git(repo, "commit", "-qs", "--allow-empty", "-m", "M", `--author=${name} <a@example.com>`);
  const request = { tree: await treeOf(gitOf(repo), "HEAD"), parents: ["HEAD"], message: "Title\n", atMs: 1e12 };
  const trailers = git(repo, "log", "-1", "--format=%(trailers)", await commitForDelivery(gitOf(repo), request));
  expect(trailers).toBe(expected ? "Signed-off-by: Op <op@example.com>" : "");
});

test(".worktreeinclude brings ignored files that it matches, and enters an ignored folder only when led there", async () => {
  const repo = makeRepo({
    ".gitignore": ".env*\nnode_modules/\nbuild/\ncerts/\ndata/\n.cache/\n",
    ".worktreeinclude":
      "\ufeff# Mine\r\n.env* \r\n!.env.prod\r\ncerts/\r\ndata/*.csv\r\n**/.cache/a\r\nnode_modules\r\nnotes\r\n",
    "app/a.js": "",
  });
  const wanted = [".cache/a", ".env", "app/.env.test", "certs/deep/a.pem", "data/a.csv"];
  const others = [".env.prod", "build/.env", "build/a", "data/a.txt", "node_modules/x/.env", "notes", ".cache/b"];
  writeFiles(repo, Object.fromEntries([...wanted, ...others].map((path) => [path, "x"])));
  expect((await readPlan(repo)).copy).toEqual(wanted);
});

test("instructions: nested, imported, rules and local ones, from the commit and with no secret", async () => {
  const repo = makeRepo({
    ".gitignore": ".env\n*.local.md\n",
    "AGENTS.md": "See @docs/style.md. Not `@docs/code.md`, @.env, @../up.md or me@docs/code.md. Nor @diary.local.md",
    "docs/style.md": "Style, and @more.md",
    "docs/more.md": "More, and @style.md",
    "docs/code.md": "Quoted",
    ".claude/rules/deep/api.md": "Rule",
    "pkg/CLAUDE.md": "Nested",
    "test/fixtures/AGENTS.md": "A fixture",
  });
  symlinkSync("AGENTS.md", join(repo, "CLAUDE.md"));
  const commit = commitAll(repo);
  const local = {
    "CLAUDE.local.md": "Local, and @mine.local.md",
    "diary.local.md": "Diary",
    "mine.local.md": "Mine",
    ".claude/rules/b.local.md": "Local rule",
  };
  writeFiles(repo, { ...local, ".env": "SECRET", "pkg/CLAUDE.md": "Edited", "../up.md": "Outside" });
  const found = await readInstructions(findRepository(repo), commit);
  expect(found.map(({ folder, text }) => `${folder} ${text.slice(0, 10)}`)).toEqual([
    ...[". Rule", ". See @docs/", ". Style, and", ". More, and ", ". Local rule", ". Local, and", ". Mine"],
    "pkg Nested",
  ]);
});

test("instructions that do not fit are named", () => {
  const files = ["a", "b", "c"].map((folder) => ({ path: `${folder}/AGENTS.md`, folder, text: "x".repeat(90_000) }));
  expect(renderHouseRules(files)).toMatch(/applies under b\/.*did not fit.*c\/AGENTS\.md/s);
});

test("a bare repository is refused with the way round, and its worktree is accepted", () => {
  const folder = tempFolder();
  git(folder, "clone", "-q", "--bare", makeRepo({}), ".bare");
  writeFiles(folder, { ".git": "gitdir: ./.bare\n" });
  git(folder, "worktree", "add", "-q", "main", "main");
  for (const start of [folder, join(folder, ".bare/refs")])
    expect(() => findRepository(start)).toThrow("git worktree add");
  expect(findRepository(join(folder, "main")).commonDir).toBe(join(folder, ".bare"));
});
