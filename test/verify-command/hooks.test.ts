import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { shellWord } from "../../src/platform/text.ts";
import { bareEnv } from "../plugin/support.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { writeLogins, writeShims } from "../tools/rehearsal/clis.ts";
import { startEndpoint } from "../tools/rehearsal/endpoint.ts";
import { BINARY, changed, settings, start } from "./support.ts";

const COMMAND = `${shellWord(process.execPath)} ${shellWord(BINARY)}`;
const RATE = {
  ".oms.json": settings("grep -q 10 rate || { echo 'the rate is wrong'; exit 1; }", { proof: "off" }),
  rate: "10\n",
};

const AGENTS = {
  claude: {
    file: ".claude/settings.json",
    args: ["-p", "--allowedTools", "Bash", "--"],
    shell: (command) => ({ call: "Bash", input: { command } }),
  },
  codex: {
    file: ".codex/hooks.json",
    args: ["exec", "--dangerously-bypass-hook-trust", "-s", "workspace-write", "-c", "analytics.enabled=false"],
    shell: (cmd) => ({ call: "exec_command", input: { cmd } }),
  },
};

test.each(Object.keys(AGENTS))("the real %s is sent back once with the failure, and may then stop", async (name) => {
  const { file, args, shell } = AGENTS[name];
  const [folder, repo] = [tempFolder(), makeRepo(RATE)];
  const home = join(folder, "home");
  const replies = [shell("echo 20 >rate"), { text: "Done." }, { text: "I cannot fix it." }];
  const heard = [];
  const endpoint = await startEndpoint(join(folder, "model.sock"), ({ tools, messages }) => {
    if (tools.length === 0) return { text: "A title" };
    heard.push(messages.map(({ text }) => text).join("\n"));
    return replies[heard.length - 1] ?? { text: "Sent back again." };
  });
  onTestFinished(endpoint.close);
  writeShims(join(folder, "bin"), join(folder, "model.sock"));
  writeLogins(home, [repo]);
  const hooks = { Stop: [{ hooks: [{ type: "command", command: `${COMMAND} --hook stop`, timeout: 600 }] }] };
  writeFiles(home, { [file]: JSON.stringify({ hooks }) });
  const place = { cwd: repo, env: bareEnv(home), extendEnv: false, stdin: "ignore", timeout: 300_000 };
  const { stdout } = await execa(join(folder, "bin", name), [...args, "Raise the rate"], place);
  expect(heard.map((text) => text.includes("the rate is wrong"))).toEqual([false, false, true]);
  expect(stdout).toContain("I cannot fix it.");
});

test("a Stop hook skips an unchanged tree, judges the session's commits, and keeps questions from the agent", async () => {
  const repo = makeRepo(RATE);
  const transcript_path = join(tempFolder(), "transcript");
  writeFileSync(transcript_path, "");
  const stop = async () => {
    const { exitCode, stdout } = await start(
      repo,
      ["--hook", "stop"],
      {},
      JSON.stringify({ cwd: repo, transcript_path }),
    );
    expect(exitCode).toBe(0);
    return stdout && JSON.parse(stdout);
  };
  expect(await stop()).toBe("");
  writeFiles(repo, { rate: "20\n" });
  const later = { GIT_COMMITTER_DATE: new Date(Date.now() + 60_000).toISOString() };
  await execa("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qam", "Raise"], {
    cwd: repo,
    env: later,
  });
  expect(await stop()).toEqual({ decision: "block", reason: expect.stringContaining("the rate is wrong") });
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining("fails verification") });
  writeFiles(repo, { rate: "10\n", ".oms.json": settings("true") });
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining("needs your decision") });
  expect(await stop()).toBe("");
  // Exit code 2 would send the agent back.
  for (const more of [[], ["--json"]])
    expect((await start(repo, ["--hook", "stop", ...more], {}, "x")).exitCode).toBe(4);
});

test("as Git's pre-push hook, it judges the commits that are pushed and not the working tree", async () => {
  const repo = changed(RATE, { ".git/hooks/pre-push": `#!/bin/sh\nexec ${COMMAND} --hook pre-push "$@"\n` });
  chmodSync(join(repo, ".git/hooks/pre-push"), 0o755);
  const remote = tempFolder();
  git(remote, "init", "-q", "--bare");
  const push = (...refs) =>
    execa("git", ["push", remote, ...refs], {
      cwd: repo,
      env: { HOME: join(dirname(repo), "home") },
      reject: false,
      all: true,
    });
  expect((await push("main", "main:refs/tags/v1")).exitCode).toBe(0);
  const pushed = git(repo, "rev-parse", "main");
  writeFiles(repo, { rate: "20\n" });
  commitAll(repo);
  writeFiles(repo, { "notes.md": "" });
  commitAll(repo);
  writeFiles(repo, { rate: "10\n" });
  expect(await push("main")).toMatchObject({ exitCode: 1, all: expect.stringMatching(/rate is wrong.*FAIL/s) });
  expect(git(remote, "rev-parse", "main")).toBe(pushed);
  expect((await push(":refs/tags/v1")).exitCode).toBe(0);
  writeFiles(repo, { ".oms.json": settings("true") });
  commitAll(repo);
  const { all } = await push("main");
  expect(all).toContain(`ASK  ${git(repo, "rev-parse", "--short=7", "main")} against`);
  expect(all).toContain('No answer is stored, so if the change is what you meant, run "git push --no-verify".');
});
