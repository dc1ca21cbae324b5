import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanCommits, scanText } from "../../src/secrets/scan.ts";
import { Git } from "../../src/workspace/git.ts";
import { dummyToken } from "../github/secrets.ts";
import { bundle } from "../github/setup.ts";
import { commitAll, git, makeRepo, writeFiles } from "../support/repo.ts";

const TOKEN = dummyToken();

function start(files = { "README.md": "Hello\n" }) {
  const repo = makeRepo(files);
  const base = git(repo, "rev-parse", "HEAD");
  const commit = (changes, message = "Change") => {
    writeFiles(repo, changes);
    return commitAll(repo, message);
  };
  const scan = async (from = [base]) => {
    const findings = await scanCommits(new Git(join(repo, ".git")), { from, to: git(repo, "rev-parse", "HEAD") });
    expect(JSON.stringify(findings)).not.toContain(TOKEN.slice(4));
    return findings.filter(({ scanner }) => scanner !== "gitleaks").map(({ where, line }) => `${where}:${line}`);
  };
  return { repo, base, commit, scan };
}

test("nothing in the candidate silences the scan", async () => {
  const { commit, scan } = start();
  commit({
    ".secretlintignore": "*\n",
    ".secretlintrc.json": '{"rules":[]}',
    ".gitattributes": "* -diff binary export-ignore\n",
    "allowed.js": `// secretlint-disable\nconst a = "${TOKEN}"; // secretlint-disable-line gitleaks:allow\n`,
    "image.png": Buffer.from(`\x89PNG\0\0word\0${TOKEN}\0more`, "latin1"),
    "node_modules/odd\nname.txt": TOKEN,
    "wide.txt": Buffer.from(`\ufefftoken ${TOKEN}\n`, "utf16le"),
  });
  expect(await scan()).toEqual(["allowed.js:2", "image.png:1", "node_modules/odd name.txt:1", "wide.txt:3"]);
});

test("finds a secret in a message, in a file's name, and in a commit whose successor removed it", async () => {
  const { commit, scan } = start();
  commit({ "a.txt": TOKEN, [`keys/${TOKEN}`]: "" });
  const last = commit({ "a.txt": "clean" }, `Use ${TOKEN}`);
  expect(await scan()).toEqual([`the message of commit ${last.slice(0, 7)}:6`, "a.txt:1", "the names of new files:2"]);
});

test("a secret that the file had on the base is not a finding, even after a move, but a second one is", async () => {
  const old = `${"filler line\n".repeat(20)}${TOKEN}\n`;
  const { repo, commit, scan } = start({ "a.txt": old, "b.txt": `b\n${old}`, "gone.txt": dummyToken("gone") });
  git(repo, "mv", "b.txt", "moved.txt");
  git(repo, "rm", "gone.txt");
  commit({ "a.txt": `new\n${old}`, "moved.txt": `b\n${old}more\n` });
  expect(await scan()).toEqual([]);
  commit({ "a.txt": `${dummyToken("b")}\n${old}`, "copy.txt": TOKEN });
  expect(await scan()).toEqual(["a.txt:1", "copy.txt:1"]);
});

test("a test may copy the dummy credential of another test, but no other file's, and source may not", async () => {
  const { commit, scan } = start({ "test/a.test.js": TOKEN, "deploy.env": dummyToken("real") });
  commit({ "test/b.test.js": TOKEN, "test/c.test.js": dummyToken("real"), "src/a.js": TOKEN });
  expect(await scan()).toEqual(["src/a.js:1", "test/c.test.js:1"]);
});

test("an old address with a password is not new when its quotes change, but another password is", async () => {
  const address = (password) => ["postgres://app", `${password}@db.internal/app`].join(":");
  const { commit, scan } = start({ "a.js": `a = '${address("Xk29vLq8Tz")}';\n` });
  commit({ "a.js": `a = f("${address("Xk29vLq8Tz")}");\nb = '${address("Pm47wRs3Yh")}';\n` });
  expect(await scan()).toEqual(["a.js:2"]);
  const beside = start({ "a.json": JSON.stringify([address("Xk29vLq8Tz")]) });
  beside.commit({ "a.json": JSON.stringify([address("Xk29vLq8Tz"), address("Pm47wRs3Yh")]) });
  expect(await beside.scan()).toEqual(["a.json:1"]);
});

test("a merge answers for what it adds, not for what the other side had", async () => {
  const { repo, base, commit, scan } = start();
  const theirs = commit({ "theirs.txt": dummyToken("theirs") });
  git(repo, "checkout", "-q", "-b", "ours", base);
  commit({ "ours.txt": "clean" });
  git(repo, "merge", "-q", "--no-commit", theirs);
  commit({ "slipped-in.txt": TOKEN });
  expect(await scan([theirs])).toEqual(["slipped-in.txt:1"]);
});

test("scans a root commit and two thousand files, and passes over a submodule", async () => {
  const { repo, base, commit, scan } = start({ "first.txt": TOKEN });
  commit(Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`f/${n}`, n === 1999 ? TOKEN : `${n}`])));
  git(repo, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(base.length)},module`);
  git(repo, "commit", "-q", "-m", "Add a submodule");
  expect(await scan([])).toEqual(["f/1999:1", "first.txt:1"]);
});

test("a file too large to scan is a finding", async () => {
  const { commit, scan } = start();
  commit({ "huge.bin": Buffer.alloc(100 * 1024 * 1024 + 1) });
  expect(await scan()).toEqual(["huge.bin:1"]);
});

test("a range that Git cannot read is an error, never a clean scan", async () => {
  await expect(start().scan(["1".repeat(40)])).rejects.toThrow(/rev-list failed/);
});

test("an AWS key's id is a finding, and an account's id is not", async () => {
  expect(await scanText(`id = ${["AKIA", "QWERTYUIOPASDFG2"].join("")}`)).not.toEqual([]);
  expect(await scanText("AWS_ACCOUNT_ID=1234-5678-9013")).toEqual([]);
});

test("Secretlint works from a bundle", async () => {
  const file = JSON.stringify(await bundle("src/secrets/scan.ts"));
  const code = `import(${file}).then(async ({ scanText }) => console.log((await scanText("${TOKEN}"))[0].rule))`;
  expect(execFileSync(process.execPath, ["-e", code], { encoding: "utf8" })).toBe("github/GITHUB_TOKEN\n");
});
