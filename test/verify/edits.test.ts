import "./run-once.ts";
import { expect, test } from "vitest";
import { makeRepo, writeFiles } from "../support/repo.ts";
import { open, openCheck, useMachine } from "./support.ts";

useMachine();

// A formatter that writes every file on every run, as many do.
const FORMAT = "sed -i 's/ *= */ = /' src/*.ini";
const GENERATE = `{ echo "# made $(date) $(date +%N)"; tr a-z A-Z < schema.txt; } > made.txt`;
const clean = { "src/a.ini": "a = 1\n" };
const dirty = { "src/a.ini": "a=1\n\n\n\nb = 2\n", "src/b.ini": "c = 3\n" };
const generated = { "schema.txt": "id\n", "made.txt": "# made Mon Jan  1 00:00:00 UTC 2001 1\nID\n" };

test.each([
  ["has nothing to fix", FORMAT, clean, "echo 'b = 2' >> src/a.ini", null],
  ["fixes a file that moved", FORMAT, dirty, "git mv src/a.ini src/z.ini", null],
  [
    "stamps a regenerated file",
    `export LC_ALL=C; ${GENERATE}`,
    generated,
    `echo name >> schema.txt; LC_ALL=C; ${GENERATE}`,
    null,
  ],
  ["removes a file", "rm -f src/*.tmp", clean, "echo x > 'src/a é.tmp'", "src/a é.tmp"],
  [
    "hides its edit from Git",
    `${FORMAT}; git update-index --assume-unchanged src/*`,
    clean,
    "echo b=2 >> src/a.ini",
    "src/a.ini",
  ],
  ["only makes a file executable", "chmod +x src/*", clean, "echo x > src/run", null],
])("a step that %s", async (_, command, files, change, blamed) => {
  const subject = await openCheck(command, { files });
  await subject.sh(change);
  const { verdict, problems } = await subject.verify();
  expect(problems).toEqual(blamed ? [expect.stringContaining(`the check test changed ${blamed}, so`)] : []);
  expect(verdict).toBe(blamed ? "fail" : "pass");
});

test("the refusal gives the command and the diff, and the operator can waive a file", async () => {
  const checks = [
    { name: "tidy", run: FORMAT, timeoutSeconds: 60 },
    { name: "test", run: "true", timeoutSeconds: 60 },
  ];
  const subject = await openCheck("", { files: clean, plan: { checks } });
  await subject.sh("echo b=2 >> src/a.ini; mkdir test; echo true > test/new.sh");
  const { problems, excerpt } = await subject.verify();
  expect(problems).toEqual([expect.stringContaining(`Run \`${FORMAT}\` and keep its changes.`)]);
  expect(excerpt).toMatch(/what the check tidy changed[\s\S]*\n-b=2\n\+b = 2\n/);
  expect(await subject.verify({ waived: ["tidy: src/a.ini"] })).toMatchObject({
    verdict: "pass",
    caveats: expect.arrayContaining([expect.stringContaining("waived: src/a.ini")]),
  });
});

test("a generator may change the sealed tree, which lacks the new tests", async () => {
  const subject = await openCheck("ls test > index.txt", { files: { "test/a.sh": "", "index.txt": "a.sh\n" } });
  await subject.sh("touch test/b.sh; ls test > index.txt");
  expect(await subject.verify()).toMatchObject({ verdict: "pass" });
});

test("an install script that regenerates a tracked file is a step too", async () => {
  const scripts = { prepare: "tr a-z A-Z < schema.txt > made.txt", test: "grep -q ID made.txt" };
  const manifest = JSON.stringify({ name: "made", version: "1.0.0", scripts, devDependencies: { tinytest: "1.0.0" } });
  const files = { "package.json": manifest, ".gitignore": "node_modules\n", "schema.txt": "id\n", "made.txt": "ID\n" };
  const subject = await open(makeRepo(files));
  await subject.sh("echo name >> schema.txt");
  expect((await subject.verify()).problems).toEqual([expect.stringContaining("setup changed made.txt")]);
  await subject.sh(scripts.prepare);
  expect(await subject.verify()).toMatchObject({ verdict: "pass" });
});

test("tracked build output may go stale, unless the change edits it or only the change ignores it", async () => {
  const folders = ["dist", "lib", "copy"];
  const repo = makeRepo({ ...clean, ...Object.fromEntries(folders.map((name) => [`${name}/a.ini`, "a = 1\n"])) });
  writeFiles(repo, { ".gitignore": "/lib/\n" });
  const run = folders.map((name) => `cp src/a.ini ${name}/`).join(" && ");
  const subject = await open(repo, {
    plan: { checks: [{ name: "test", run: `${run} && grep -q a src/a.ini`, timeoutSeconds: 60 }] },
  });
  await subject.sh("echo b >> src/a.ini; cp src/a.ini copy/");
  expect(await subject.verify()).toMatchObject({
    verdict: "pass",
    caveats: expect.arrayContaining([expect.stringContaining("does not update: dist/a.ini, lib/a.ini")]),
  });
  await subject.sh("echo c >> dist/a.ini; git checkout -q HEAD^ -- copy; echo copy >> .gitignore");
  expect((await subject.verify()).places.map(({ path }) => path)).toEqual(["copy/a.ini", "dist/a.ini"]);
});
