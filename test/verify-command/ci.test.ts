import { chmodSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../src/platform/package.ts";
import { commitAll, git, tempFolder, writeFiles } from "../support/repo.ts";
import { BINARY, changed, DOUBLED, PROJECT, settings, start, testFile } from "./support.ts";

const yaml = (path) => parse(readFileSync(packagePath(path), "utf8"));

/** Runs the Action's main step as the runner does, with the values of its expressions given. */
async function actionStep(repo, env) {
  const temp = tempFolder();
  symlinkSync(packagePath(), join(temp, "oms"));
  const [output, summary] = [join(temp, "output"), join(temp, "summary")];
  const step = yaml(".github/actions/verify/action.yml").runs.steps.find(({ id }) => id === "verify");
  const unset = Object.fromEntries(Object.keys(step.env).map((name) => [name, ""]));
  const runner = { RUNNER_TEMP: temp, GITHUB_OUTPUT: output, GITHUB_STEP_SUMMARY: summary };
  const { exitCode, stdout } = await execa("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
    cwd: repo,
    env: { ...unset, ...runner, HOME: join(dirname(repo), "home"), BASE: "main", ...env },
    reject: false,
  });
  const [outputs, page, report] = [output, summary, join(temp, "oms-report.html")].map((file) =>
    readFileSync(file, "utf8"),
  );
  return { exitCode, stdout, outputs, page, report };
}

function pullRequest(files, edits) {
  const repo = changed(files, edits);
  git(repo, "switch", "-qc", "topic");
  commitAll(repo);
  return repo;
}

test("the Action's label accepts the questions of one change, and a later push does not inherit it", async () => {
  const plan = (run) => ({ ".oms.json": settings(run, { proof: "off" }) });
  const repo = pullRequest(plan("true"), plan(":"));
  const asked = await actionStep(repo, {});
  expect([asked.exitCode, asked.outputs]).toEqual([3, "verdict=ask\n"]);
  expect(asked.stdout).toMatch(/^::error file=\.oms\.json,line=1,title=OMS question \(checks_changed\)::/m);
  const LABELS = JSON.stringify(["bug", /label `(.+?)`/.exec(asked.page)[1]], null, 2);
  expect(await actionStep(repo, { LABELS })).toMatchObject({ exitCode: 0, outputs: "verdict=pass\n" });
  writeFiles(repo, { "notes.md": "More\n" });
  commitAll(repo);
  const outdated = await actionStep(repo, { LABELS });
  expect(outdated.exitCode).toBe(3);
  expect(outdated.page).toContain("No accepted id fits these questions.");
  expect(asked.page).not.toContain("No accepted id");
});

test("an install serves the next job, on a new machine of the same image", async () => {
  const repo = pullRequest(
    { ".oms.json": settings("true", { setup: "mkdir vendor; tool >vendor/a" }) },
    { "a.md": "" },
  );
  const tools = tempFolder();
  const job = async (ImageVersion) => {
    rmSync(join(tools, "bin"), { recursive: true, force: true });
    writeFiles(tools, { "bin/tool": "#!/bin/sh\n" });
    chmodSync(join(tools, "bin/tool"), 0o755);
    const { outputs } = await actionStep(repo, { ImageVersion, PATH: `${tools}/bin:${process.env.PATH}` });
    return /^verdict=pass\ninstalls=(\w+)\n$/.exec(outputs)[1];
  };
  const first = await job("1");
  expect(await job("1")).toBe(first);
  expect(await job("2")).not.toBe(first);
});

test("a change's text stays text for GitHub, and every view says that there was no sandbox", async () => {
  const [path, name] = ["test/a,b:c.test.js", "100% <img> [a](b) @all ##[error]x"];
  const { "test/tip.test.js": _, ...files } = PROJECT;
  const repo = pullRequest({ ...files, [path]: testFile([name, 10, 1]) }, DOUBLED);
  const { exitCode, stdout, page, report } = await actionStep(repo, { SANDBOX: "false" });
  expect(exitCode).toBe(1);
  const [, , text, commands] = /^::stop-commands::(\S+)\n(.*)\n::\1::\n(.*)$/s.exec(stdout);
  expect(commands.split("\n")).toEqual([
    expect.stringMatching(
      /^::error file=test\/a%2Cb%3Ac\.test\.js,line=4,title=OMS failure \(failed\)::.*100%25 <img>/,
    ),
    expect.stringMatching(/^::warning title=OMS remark \(no_sandbox\)::/),
  ]);
  const outsideBlocks = page.replace(/^(`{3,})\n.*?\n\1$/gms, "");
  expect(outsideBlocks).toContain("\\<img\\> \\[a\\](b) @\u2060all");
  expect(outsideBlocks).not.toContain("<img>");
  for (const view of [text, page, report]) expect(view).toContain("ran without a sandbox");
});

test("the GitLab job reports an unnoticed line, and tools can make sockets in TMPDIR", async () => {
  const listen = `node -e 'const s = net.createServer().listen(os.tmpdir() + "/${"s".repeat(50)}", () => { fs.statSync(s.address()); s.close() })'`;
  const repo = pullRequest(
    { ...PROJECT, ".oms.json": settings(`${listen} && node --test`) },
    { "tip.js": `${PROJECT["tip.js"]}module.exports.least = 1;\n` },
  );
  const { script, artifacts } = yaml(".gitlab/verify.yml")["oms-verify"];
  const env = { oms: packagePath(), HOME: join(dirname(repo), "home"), CI_MERGE_REQUEST_DIFF_BASE_SHA: "main" };
  const { stderr } = await execa("sh", ["-ec", script.slice(-2).join("\n")], { cwd: repo, env });
  expect(stderr).toMatch(/^PASS .*without a sandbox$/m);
  const entry = (check_name, path, begin) => ({
    ...{ check_name, severity: "minor", location: { path, lines: { begin } } },
    ...{ description: expect.any(String), fingerprint: expect.stringMatching(/^\w{64}$/) },
  });
  expect(JSON.parse(readFileSync(join(repo, artifacts.reports.codequality), "utf8"))).toEqual([
    entry("oms/no_sandbox", ".", 1),
    entry("oms/unnoticed", "tip.js", 2),
  ]);
});

test("--no-sandbox works with no /proc and no namespaces, and is never chosen silently", async () => {
  const repo = changed({ ".oms.json": settings("echo x >left-behind") }, { "a.md": "" });
  const programs = tempFolder();
  writeFiles(programs, { bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n" });
  chmodSync(join(programs, "bwrap"), 0o755);
  const PATH = `${programs}:${process.env.PATH}`;
  const refused = await start(repo, ["--format", "markdown"], { PATH });
  expect([refused.exitCode, refused.stdout]).toEqual([4, expect.stringMatching(/^## OMS: error.*--no-sandbox/s)]);
  const container = ["--dev-bind", "/", "/", "--tmpfs", "/proc", "--setenv", "PATH", PATH];
  const { stdout } = await execa("bwrap", [...container, process.execPath, BINARY, "--no-sandbox", "--json"], {
    cwd: repo,
    env: { HOME: join(dirname(repo), "home") },
  });
  expect(JSON.parse(stdout)).toMatchObject({ verdict: "pass", sandbox: false, checks: [{ passed: true }] });
  expect(git(repo, "status", "--porcelain")).toBe("?? a.md");
});
