import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { findProgram } from "../../src/platform/programs.ts";
import { ADDER, FIX, oneTicket, rehearse } from "../support/campaign.ts";
import { git, tempFolder, writeFiles } from "../support/repo.ts";

const machine = (options) => rehearse(oneTicket([{ run: [FIX] }]), options);

async function expectRefusal(rehearsal, message) {
  await expect(rehearsal.attach()).rejects.toThrow(message);
  expect(rehearsal.client.exitCode).toBe(1);
  expect(rehearsal.client.output).not.toContain("    at ");
  const written = [join(rehearsal.repo, ".oms"), join(rehearsal.repo, ".git/oms-id"), join(rehearsal.home, ".oms")];
  expect(written.filter((path) => existsSync(path))).toEqual([]);
}

test("outside a repository, and in one with no commit", async () => {
  const folder = tempFolder();
  await expectRefusal(machine({ repo: folder }), "is not in a Git repository");
  expect(readdirSync(folder)).toEqual([]);
  git(folder, "init", "-q");
  await expectRefusal(machine({ repo: folder }), "has no commit to start from");
});

test("off Linux", async () => {
  const rehearsal = machine();
  rehearsal.write("mac.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" });');
  rehearsal.env.NODE_OPTIONS = `--require ${join(rehearsal.home, "mac.cjs")}`;
  await expectRefusal(rehearsal, /Campaigns need Linux[\s\S]*VM or a container/);
});

test("with programs missing, one message names them all and how to get them", async () => {
  const rehearsal = machine();
  rehearsal.env.PATH = join(rehearsal.folder, "few");
  mkdirSync(rehearsal.env.PATH);
  for (const name of ["git", "flock"]) symlinkSync(findProgram(name), join(rehearsal.env.PATH, name));
  await expectRefusal(
    rehearsal,
    /tmux, bwrap, socat, claude\.[\s\S]*apt-get install tmux bubblewrap socat && npm install --global @anthropic/,
  );
});

test("a logged-out or API-key login is refused before any work, whatever keys are exported", async () => {
  const rehearsal = machine({ env: { ANTHROPIC_API_KEY: "sk-ant-dummy", OPENAI_API_KEY: "sk-dummy" } });
  rehearsal.write(".claude/.credentials.json", "{}");
  rehearsal.write(".codex/auth.json", '{ "OPENAI_API_KEY": "sk-dummy" }');
  await expectRefusal(
    rehearsal,
    /not logged in to a subscription[\s\S]*billed by use[\s\S]*claude auth login[\s\S]*codex .*login/,
  );
  expect(rehearsal.endpoint.turns).toEqual([]);
});

test("a mistake in .oms.json names the file, the key and the nearest valid one", async () => {
  await expectRefusal(
    machine({ files: { ...ADDER, ".oms.json": '{ "chekcs": [] }' } }),
    /\.oms\.json has a mistake:\s+chekcs: unknown key.*"checks"/,
  );
});

test("exit codes: 0 fine, 1 a failure, 2 wrong usage", async () => {
  const rehearsal = machine();
  const run = async (line) => {
    const { exitCode, stdout, stderr } = await rehearsal.run(line.split(" ").filter(Boolean));
    return `${exitCode} ${stdout}${stderr}`;
  };
  expect(await run("")).toMatch(/^1 .*needs a terminal/);
  expect(await run("status")).toMatch(/^0 No campaign yet/);
  expect(await run("stop")).toMatch(/^0 .*nothing to stop/);
  expect(await run("status --ticket x")).toMatch(/^1 There is no campaign/);
  expect(await run("stauts")).toMatch(/^2 .*unknown command[\s\S]*status/);
  expect(await run("status --json --watch")).toMatch(/^2 /);
  expect(await run("--goal x")).toMatch(/^1 .*needs a terminal/);
  expect(await run("--goal=")).toMatch(/^1 The goal is empty/);
  expect(await run("--goal-file nowhere")).toMatch(/^1 The goal cannot be read from nowhere/);
  for (const line of ["--follow-up", "--goal x status", "--goal x --goal-file y", "--goal two words"])
    expect(await run(line)).toMatch(/^2 /);
  expect(await run("version")).toMatch(/^0 .*\d+\.\d+/);
  expect((await run("--help")).match(/(?<=^ {2})[a-z]+/gm)).toEqual(["status", "doctor", "stop"]);
  expect(await run("help")).toMatch(/`oms setup`.*`oms uninstall`/);
  expect(await rehearsal.status()).toMatchObject({ schema: 1, campaign: null, tickets: [], journal: { events: 0 } });
  expect(git(rehearsal.repo, "status", "--porcelain", "--ignored")).toBe("");
});

test("status starts without the library of schemas, which would be most of what it loads", () => {
  expect(readFileSync(packagePath("dist/status-bundle.cjs"), "utf8").includes("ZodError")).toBe(false);
});

const doctor = async (rehearsal) => {
  const { exitCode, stdout } = await rehearsal.run(["doctor", "--json"]);
  const { checks } = JSON.parse(stdout);
  return { exitCode, ...Object.fromEntries(checks.map((check) => [check.name, check])) };
};

test("doctor passes on a sound machine, offline, and shows the checks", async () => {
  const rehearsal = machine();
  const { exitCode, stdout } = await rehearsal.run(["doctor"]);
  expect(stdout.match(/^(warn|fail).*/gm)).toEqual([
    expect.stringMatching(/^warn +codex models +Codex marks gpt-5\.6-\w+ for replacement by gpt-/),
  ]);
  expect(stdout).toMatch(/claude sandbox +a worker's command runs[\s\S]*codex sandbox +a worker's command runs/);
  expect(stdout).toMatch(
    /sandbox[\s\S]*claude login +subscription[\s\S]*codex settings[\s\S]*dies when its client detaches[\s\S]*Check test: node --test/,
  );
  expect(exitCode).toBe(0);
});

test("doctor gives the plan with its sources, even when a finding fails", async () => {
  const rehearsal = machine();
  const settings = { setup: "true", checks: [{ name: "style", run: "sh s.sh", cwd: "./web/" }] };
  writeFiles(rehearsal.repo, { ".oms.json": JSON.stringify(settings) });
  rehearsal.write("broken/claude", "#!/bin/sh\nexit 1\n", 0o755);
  rehearsal.env.PATH = `${join(rehearsal.home, "broken")}:${rehearsal.env.PATH}`;
  const { exitCode, stdout } = await rehearsal.run(["doctor", "--json"]);
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout).plan).toEqual({
    setup: [{ run: "true", cwd: ".", source: ".oms.json" }],
    checks: [{ name: "style", run: "sh s.sh", cwd: "web", kind: "lint", source: ".oms.json" }],
    left_out: [],
  });
});

test("doctor finds a bubblewrap that cannot start, a tmux that outlives its client, an old CLI and an extra role", async () => {
  const rehearsal = machine({ config: { roles: { "oms.conducter": {} } } });
  const script = (text) => `#!/bin/bash\n${text}\n`;
  rehearsal.write(
    "broken/bwrap",
    script(
      '[ "$1" = --version ] && echo bubblewrap 0.9.0 && exit; echo "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted" >&2; exit 1',
    ),
    0o755,
  );
  rehearsal.write("broken/tmux", script(`exec ${findProgram("tmux")} "\${@/destroy-unattached/focus-events}"`), 0o755);
  rehearsal.write("broken/claude", script("echo '2.0.1 (Claude Code)'"), 0o755);
  rehearsal.env.PATH = `${join(rehearsal.home, "broken")}:${rehearsal.env.PATH}`;
  writeFiles(rehearsal.repo, { ".oms.json": '{ "checks": [] }' });
  const found = await doctor(rehearsal);
  expect(found.exitCode).toBe(1);
  expect(found.sandbox).toMatchObject({ status: "fail", fix: expect.stringMatching(/apparmor/i) });
  expect(found.attendance).toMatchObject({ status: "fail", detail: expect.stringContaining("went on") });
  expect(found.claude).toMatchObject({ status: "fail", detail: expect.stringContaining("older than") });
  expect(found.config).toMatchObject({ status: "warn", detail: expect.stringContaining("oms.conductor") });
  expect(found.checks.status).toBe("warn");
});

test("doctor finds a bubblewrap that starts but allows no sandbox inside it, and a signing key that is missing", async () => {
  const rehearsal = machine({ config: { claude_only: true } });
  const strict = `#!/bin/sh\n[ "$1" = --version ] || set -- --unshare-user --disable-userns "$@"\nexec ${findProgram("bwrap")} "$@"\n`;
  rehearsal.write("strict/bwrap", strict, 0o755);
  rehearsal.env.PATH = `${join(rehearsal.home, "strict")}:${rehearsal.env.PATH}`;
  git(rehearsal.repo, "config", "commit.gpgsign", "true");
  git(rehearsal.repo, "config", "gpg.format", "ssh");
  const found = await doctor(rehearsal);
  expect(found.sandbox.status).toBe("ok");
  expect(found["claude sandbox"]).toMatchObject({ status: "fail", fix: expect.stringContaining("profile oms-bwrap") });
  expect(found.signing).toMatchObject({ status: "fail", detail: expect.stringContaining("names no key") });
});

test("status and doctor report a journal that has been emptied", async () => {
  const rehearsal = machine();
  await rehearsal.begin();
  await rehearsal.detach();
  rehearsal.journal.close();
  writeFiles(rehearsal.repo, { ".oms/runtime-v2/journal.sqlite": "", ".oms/runtime-v2/journal.sqlite-wal": "" });
  expect(await rehearsal.run(["status"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("is damaged") });
  expect((await doctor(rehearsal)).journal).toMatchObject({
    status: "fail",
    detail: expect.stringMatching(/lacks event \d+, which its copy has/),
  });
});

test("Ctrl-Z does not suspend the conductor", async () => {
  const rehearsal = machine();
  await rehearsal.attach();
  rehearsal.client.write("\x1a");
  await rehearsal.until("the hint", () => rehearsal.client.output.includes("To pause the campaign"));
  await rehearsal.giveGoal();
  expect(await rehearsal.screen()).not.toContain("suspended");
});
