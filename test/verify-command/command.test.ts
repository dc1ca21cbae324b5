import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { sha256 } from "../../src/platform/digest.ts";
import { findProgram } from "../../src/platform/programs.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { BINARY, changed, DOUBLED, PROJECT, settings, start, testFile, verify } from "./support.ts";

const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => [
    path,
    statSync(join(folder, path)).isFile() && sha256(readFileSync(join(folder, path))),
  ]);

test("uncommitted and untracked work passes, and no byte of the checkout or its .git changes", async () => {
  const repo = changed(PROJECT, {
    "tip.js": "module.exports = (bill) => Math.max(0, bill / 10);\n",
    "test/refund.test.js": testFile(["no tip on a <b>refund", -10, 0]),
  });
  const before = contentsOf(repo);
  const report = join(tempFolder(), "report.html");
  expect(await verify(repo, "--report", report)).toMatchObject({
    code: 0,
    schema: 1,
    verdict: "pass",
    base: git(repo, "rev-parse", "HEAD"),
    snapshot: true,
    problems: [],
    findings: [],
    not_run: [],
    unseal_needed: [],
    checks: [{ name: "test", passed: true }],
    proof: { red_green: ["no tip on a <b>refund"] },
  });
  expect(contentsOf(repo)).toEqual(before);
  expect(readFileSync(report, "utf8")).toContain("no tip on a &lt;b&gt;refund");
});

test("the text and the report point at a line that no test notices, and at the steps of CI that did not run", async () => {
  const { ".oms.json": _, ...files } = PROJECT;
  const steps = JSON.stringify([{ run: "node --test" }, { run: "npx playwright test" }]);
  const ci = {
    ".github/workflows/ci.yml": `on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: ${steps}\n`,
  };
  const repo = changed(
    { ...files, ...ci, "package.json": '{"scripts": {"test": "node --test"}}' },
    { "tip.js": `${PROJECT["tip.js"]}module.exports.least = () => "<1";\n` },
  );
  const report = join(tempFolder(), "report.html");
  const { exitCode, stdout } = await start(repo, ["--report", report]);
  expect(exitCode).toBe(0);
  for (const view of [stdout, readFileSync(report, "utf8")])
    expect(view).toContain("npx playwright test (it needs a browser)");
  expect(stdout).toContain("Proof:  Unproven: no test went from red to green; the tests miss 1 of 1 changed line.");
  expect(stdout).toContain('Look:   tip.js:2: The tests still pass when `"<1"` becomes `"~<1"`.');
  expect(readFileSync(report, "utf8")).toMatch(/class="marked">\+module.exports.least[^<]*<\/span><span class="note">/);
});

test("a broken test fails at its line, even when the change brings a plan of its own", async () => {
  const { ".oms.json": _, ...files } = PROJECT;
  const repo = changed(
    { ...files, "package.json": '{"scripts": {"test": "node --test"}}' },
    { ...DOUBLED, ".oms.json": settings("true"), ".gitignore": ".oms.json\n" },
  );
  expect(await verify(repo, "--approve")).toMatchObject({
    code: 1,
    proof: null,
    checks: [{ name: "test", passed: false }],
    places: [{ path: "test/tip.test.js", line: 4 }],
  });
});

test("an edited test is an ask that the printed command settles, and a fail when unsealing would not help", async () => {
  const path = "test/it's [a] tip.test.js";
  const { "test/tip.test.js": old, ...files } = PROJECT;
  const repo = changed({ ...files, [path]: old }, { ...DOUBLED, [path]: testFile(["a tenth", 10, 2]) });
  const ask = await verify(repo);
  expect(ask).toMatchObject({ code: 3, verdict: "ask", unseal_needed: [path], places: [{ path, line: 5 }] });
  const pasted = await execa("bash", ["--norc", "-c", ask.command.replace("oms-verify", 'node "$0"'), BINARY], {
    cwd: repo,
    env: { HOME: join(dirname(repo), "home") },
  });
  expect(JSON.parse(pasted.stdout).verdict).toBe("pass");
  const [{ id, ...shown }] = ask.findings;
  expect(shown).toEqual({ kind: "expectation_changed", outcome: "ask", path, line: 5, message: ask.problems[0] });
  expect(await verify(repo, "--accept", id, "--fresh")).toMatchObject({
    code: 0,
    notes: [expect.stringContaining("accepted")],
  });
  writeFiles(repo, { [path]: testFile(["a tenth", 10, 3]) });
  expect(await verify(repo)).toMatchObject({ code: 1, unseal_needed: [], command: null });
});

test("a new sealed file that the old check cannot pass without is an ask too", async () => {
  const plan = settings("diff -r out golden", { protected: ["golden/**"] });
  const repo = changed({ ".oms.json": plan, "out/a": "a", "golden/a": "a" }, { "out/b": "b", "golden/b": "b" });
  expect(await verify(repo, "--approve")).toMatchObject({ code: 3, unseal_needed: ["golden/b"] });
  expect((await verify(repo, "--approve", "--unseal", "golden/*")).code).toBe(0);
});

test("a test that was red is an ask until it is fixed", async () => {
  const repo = changed({ ...PROJECT, "test/red.test.js": testFile(["a refund", -10, 0]) }, { "notes.md": "Text\n" });
  expect(await verify(repo)).toMatchObject({
    code: 3,
    problems: ['"test: a refund" fails on the base, and still fails.'],
    checks: [{ name: "test", passed: false }],
  });
  writeFiles(repo, { "tip.js": "module.exports = (bill) => Math.max(0, bill / 10);\n" });
  expect(await verify(repo)).toMatchObject({ code: 0, proof: { red_green: ["a refund"] } });
});

test("changed checks need --approve, and --require-proof fails a change that no test shows", async () => {
  const repo = changed(PROJECT, { ".oms.json": settings("false") });
  expect(await verify(repo)).toMatchObject({ code: 3, flags_needed: ["--approve"] });
  expect(await verify(repo, "--approve", "--require-proof")).toMatchObject({ code: 0, proof: { level: "not_needed" } });
  writeFiles(repo, { "tip.js": "module.exports = (sum) => sum / 10;\n" });
  expect(await verify(repo, "--approve", "--require-proof")).toMatchObject({ code: 1, proof: { level: "unproven" } });
});

test("no checks is an ask, and a plan that the change cannot have brought is used", async () => {
  const { ".oms.json": plan } = PROJECT;
  const repo = changed({ "notes.md": "" }, { ".oms.json": plan.replace("node --test", "test ! -s notes.md") });
  expect(await verify(repo)).toMatchObject({ code: 3, checks: [] });
  expect((await verify(repo, "HEAD", "--base", "HEAD")).checks).toEqual([{ name: "test", passed: true }]);
  writeFiles(repo, { ".git/info/exclude": ".oms.json\n", "notes.md": "Text\n" });
  expect(await verify(repo)).toMatchObject({
    code: 1,
    caveats: expect.arrayContaining([expect.stringContaining("own .oms.json")]),
  });
});

test("a secret anywhere in the branch's history fails it, and is not printed", async () => {
  const token = `ghp_${sha256("made up").slice(0, 36)}`;
  const repo = changed(PROJECT, { "notes.md": `Notes\n${token}\n` });
  git(repo, "switch", "-qc", "topic");
  commitAll(repo);
  writeFiles(repo, { "notes.md": "Notes\n" });
  commitAll(repo);
  const result = await verify(repo, "topic");
  expect(result).toMatchObject({
    code: 1,
    places: expect.arrayContaining([{ problem: 0, path: "notes.md", line: 2 }]),
  });
  expect(JSON.stringify(result)).not.toContain(token);
});

test("what keeps it from running is exit 4, with one line and one JSON object", async () => {
  const repo = makeRepo(PROJECT);
  const [outside, programs] = [join(tempFolder(), "plain"), tempFolder()];
  mkdirSync(outside);
  for (const name of ["git", "rm"]) symlinkSync(findProgram(name), join(programs, name));
  const broken = makeRepo({ ".oms.json": settings("true", { setup: "echo 'error: no luck'; exit 1" }) });
  const cases = [
    [repo, ["nowhere"], {}, /"nowhere" is not a commit.*spelling/],
    [outside, [], {}, /not in a Git repository/],
    [repo, [], { PATH: programs }, /bubblewrap.*install.*--no-sandbox/],
    [repo, ["--report", "no/such/page.html"], {}, /report cannot be written/],
    [makeRepo({ ".oms.json": '{"chekcs": []}' }), [], {}, /^The base's \.oms\.json has a mistake.*"checks"/],
    [broken, [], {}, /base cannot be checked.*no luck.*\.oms\.json/],
  ];
  for (const [cwd, args, env, message] of cases) {
    const { exitCode, stdout, stderr } = await start(cwd, ["--json", ...args], env);
    expect([exitCode, stderr.split("\n")]).toEqual([4, [expect.stringMatching(message)]]);
    expect(JSON.parse(stdout)).toMatchObject({ schema: 1, verdict: "error", problems: [stderr], proof: null });
  }
  for (const args of [["--what"], ["a", "b"], ["--base", ""], ["--accept", "all"]])
    expect((await start(repo, args)).exitCode).toBe(2);
});

test("Ctrl-C leaves no check running", async () => {
  const marker = `600.${process.pid}`;
  const sleepers = async () => (await execa("pgrep", ["-cxf", `sleep ${marker}`], { reject: false })).stdout;
  const child = start(makeRepo({ ".oms.json": settings(`setsid sleep ${marker} & sleep ${marker}`) }), []);
  await vi.waitFor(async () => expect(await sleepers()).toBe("2"), { timeout: 60_000 });
  child.kill("SIGINT");
  expect((await child).signal).toBe("SIGINT");
  await vi.waitFor(async () => expect(await sleepers()).toBe("0"), { timeout: 60_000 });
});

test("a base that lacks an ignored file is an ask that names the file and the setting", async () => {
  const tip = 'module.exports = (bill) => bill / require("./rate.local.js");\n';
  const files = { ...PROJECT, ".gitignore": "*.local.js\n", "rate.local.js": "module.exports = 10;\n", "tip.js": tip };
  const { code, problems } = await verify(changed(files, { "README.md": "Tips.\n" }));
  expect(code).toBe(3);
  expect(problems[0]).toMatch(/lack rate\.local\.js.*confirmed.*"copy": \["rate\.local\.js"\]/);
});
