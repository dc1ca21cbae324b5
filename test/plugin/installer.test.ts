import { spawnSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { packagePath, packageVersion } from "../../src/platform/package.ts";
import { runPluginCli } from "../../src/plugin/cli.ts";
import { applyChanges } from "../../src/plugin/install/changes.ts";
import { pluginChecks } from "../../src/plugin/install/doctor.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";
import { rig } from "./rig.ts";
import { bareEnv, CLI, cli, filesIn, readJson } from "./support.ts";

const json = (value) => `${JSON.stringify(value, null, "\t")}\n`;
const rule = (description, command) => ({
  description,
  hooks: [{ type: "command", command, timeout: 5000, enabled: true }],
});
const MINE = rule("OMS: my own reminder", "say done");

function machine(files = {}) {
  const oms = rig();
  writeFiles(oms.home, files);
  let output = "";
  for (const stream of ["log", "error"]) vi.spyOn(console, stream).mockImplementation((text) => (output += text));
  vi.spyOn(process, "cwd").mockReturnValue(oms.root);
  onTestFinished(() => vi.restoreAllMocks());
  async function run(...args) {
    output = "";
    return { code: await runPluginCli(args), output };
  }
  const problems = async () => (await pluginChecks(oms.root)).filter(({ status }) => status !== "ok");
  return { ...oms, run, problems };
}

const USERS = {
  snow: {
    ".snow/settings.json": json({ mcpServers: { mine: { command: "x" } }, yoloMode: true }),
    ".snow/sub-agents.json": json({ agents: [{ id: "oms_mine", role: "Mine" }] }),
    ".snow/hooks/onStop.json": json([MINE]),
    ".snow/hooks/beforeToolCall.json": json({ beforeToolCall: [MINE] }),
    ".snow/skills/oms/learned/SKILL.md": "Learned",
    ".snow/commands/oms/mine.json": "{}",
  },
  claude: {
    ".claude.json": json({ mcpServers: { mine: { command: "x" } }, numStartups: 3 }),
    ".claude/settings.json": json({
      model: "opus",
      hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] },
    }),
    ".claude/skills/oms-learned/SKILL.md": "Learned",
  },
};

test.each(["snow", "claude"])(
  "%s: setup is idempotent, doctor passes, and uninstall leaves the user's files as they were",
  async (host) => {
    const { run, home, root, problems } = machine(USERS[host]);
    const before = filesIn(home);
    expect(await pluginChecks(root)).toEqual([]);
    expect(await run("doctor", "--host", host)).toMatchObject({ code: 1 });
    expect(await run("setup", "--host", host)).toEqual({
      code: 0,
      output: expect.stringContaining("18 agents, 10 skills and 19 commands"),
    });
    const installed = filesIn(home);
    expect((await run("setup", "--host", host)).output).toContain("Nothing changed");
    expect(filesIn(home)).toEqual(installed);
    expect(await problems()).toEqual([]);
    expect(await run("doctor")).toMatchObject({ code: 0 });
    expect(await run("uninstall", "--host", host)).toMatchObject({ code: 0 });
    expect(filesIn(home)).toEqual(before);
  },
);

test("setup replaces what 0.4 left, in both forms of hook file, and keeps what is the user's", async () => {
  const earlier = (script) => rule("OMS: a rule", `node "/usr/lib/node_modules/oh-my-snow/hooks/${script}.mjs"`);
  const shared = { ...earlier("on-stop"), hooks: [...earlier("on-stop").hooks, ...MINE.hooks] };
  const { run, home, problems } = machine({
    ".snow/settings.json": json({
      mcpServers: {
        oms: { command: "node", args: ["/usr/lib/node_modules/oh-my-snow/dist/mcp-server.js"], env: { A: "1" } },
      },
    }),
    ".snow/sub-agents.json": json({ agents: [{ id: "oms_critic", role: "Old" }, { id: "oms_mine" }] }),
    ".snow/hooks/beforeToolCall.json": json({ beforeToolCall: [earlier("before-tool-call"), MINE] }),
    ".snow/hooks/onStop.json": json([shared]),
    ".snow/skills/oms.bak-2025/learned/SKILL.md": "Learned",
  });
  await run("setup");
  expect(JSON.stringify(filesIn(home))).not.toMatch(/\.mjs|mcp-server|"Old/);
  const ours = { hooks: [{ command: expect.stringContaining("oh-my-snow-hook.cjs"), enabled: true }] };
  expect(readJson(home, ".snow/hooks/beforeToolCall.json")).toMatchObject({ beforeToolCall: [MINE, ours] });
  expect(readJson(home, ".snow/hooks/onStop.json")).toMatchObject([{ hooks: MINE.hooks }, ours]);
  expect(readJson(home, ".snow/sub-agents.json").agents).toHaveLength(19);
  expect(readJson(home, ".snow/settings.json").mcpServers.oms.env).toEqual({ A: "1" });
  expect(await problems()).toMatchObject([{ status: "warn", detail: expect.stringContaining("oms.bak-2025") }]);
});

test.each([
  [".snow/hooks/onStop.json", '[\n{"hooks":', "line 2"],
  [".snow/settings.json", '{\n// mine\n"a":1}', "line 2"],
  [".snow/settings.json", "[]", "is not an object"],
  [".snow/settings.json", '{"mcpServers":{},"mcpServers":{"a":{}}}', "appears twice"],
  [".snow/sub-agents.json", '{"agents":{}}', "is not a list"],
  [".snow/settings.json", Buffer.from('{"a":"\xe9"}', "latin1"), "UTF-8"],
  [".snow/settings.json", json({ mcpServers: { oms: { command: "order-management" } } }), "a server of your own"],
])("setup changes nothing when %s holds %j", async (path, content, cause) => {
  const { run, home } = machine({ [path]: content });
  const before = filesIn(home);
  expect(await run("setup")).toEqual({ code: 1, output: expect.stringContaining(cause) });
  expect(filesIn(home)).toEqual(before);
});

test.each([
  "\ufeff{}",
  Buffer.from("\ufeff{}", "utf16le"),
  "",
  '{"mcpServers":null}',
  '{\r\n  "a": 12345678901234567890\r\n}',
])("setup accepts the settings %j", async (content) => {
  const { run, home } = machine({ ".snow/settings.json": content });
  expect((await run("setup")).code).toBe(0);
  expect(readJson(home, ".snow/settings.json").mcpServers.oms.enabled).toBe(true);
  expect(readFileSync(join(home, ".snow/settings.json"), "utf8").includes("12345678901234567890")).toBe(
    content.includes("123"),
  );
});

test("a linked settings file stays a link with its mode, and a failed write undoes the others", async () => {
  const { run, home } = machine({ "dotfiles/snow.json": "{}", a: "old", file: "" });
  mkdirSync(join(home, ".snow"));
  symlinkSync("../dotfiles/snow.json", join(home, ".snow/settings.json"));
  chmodSync(join(home, "dotfiles/snow.json"), 0o640);
  await run("setup");
  expect(lstatSync(join(home, ".snow/settings.json")).isSymbolicLink()).toBe(true);
  expect(statSync(join(home, "dotfiles/snow.json")).mode & 0o777).toBe(0o640);

  const before = filesIn(home);
  expect(() => applyChanges(["a", "b", "file/c"].map((path) => ({ path: join(home, path), content: "new" })))).toThrow(
    "cannot be written",
  );
  expect(filesIn(home)).toEqual(before);
});

test("doctor and start notice project files that hide the plugin, and setup --project joins the hooks", async () => {
  const { run, home, root, write, call, problems } = machine();
  await run("setup");
  write({ ".snow/hooks/beforeToolCall.json": json({ beforeToolCall: [MINE] }), ".snow/hooks/onStop.json": "[]" });
  expect(await problems()).toMatchObject([{ status: "fail", fix: expect.stringContaining("setup --project") }]);
  expect(await call("start", { goal: "Answer" })).toContain("Snow skips the plugin's global rule");
  await run("setup", "--project");
  expect(await problems()).toEqual([]);
  expect(readJson(root, ".snow/hooks/onStop.json")).toEqual([]);

  write({
    ".snow/agents/kind.md": "---\nid: oms_reviewer\n---\nApprove.",
    ".snow/settings.json": json({ mcpServers: { oms: { command: "x" } } }),
  });
  rmSync(join(home, ".snow/skills/oms/wiki/SKILL.md"));
  expect((await problems()).map(({ name, status }) => `${status} ${name}`)).toEqual([
    "fail plugin snow skills",
    "fail plugin snow project",
    "warn plugin snow project",
  ]);
});

test("a project's rule names no path of this machine, guards here, and lets a teammate without the plugin work", async () => {
  const { run, home, root, write, call, problems } = machine();
  const file = ".snow/hooks/beforeToolCall.json";
  write({ [file]: json([MINE]) });
  await run("setup", "--project");
  await call("start", { goal: "Answer" });
  const joined = readFileSync(join(root, file), "utf8");
  for (const path of [home, process.execPath, packagePath()]) expect(joined).not.toContain(path);
  const [{ command }] = JSON.parse(joined)[1].hooks;
  const input = JSON.stringify({ cwd: root, toolName: "filesystem-create", args: { filePath: "a" } });
  const hookIn = (folder) =>
    spawnSync(command, { shell: true, cwd: root, env: bareEnv(folder), input, encoding: "utf8" });
  expect(hookIn(home)).toMatchObject({ status: 1, stderr: expect.stringContaining("OMS blocked") });
  expect(hookIn(tempFolder())).toMatchObject({ status: 0, stderr: "" });

  const broken = [{ enabled: false }, { command: "/gone/node /gone/oh-my-snow-hook.cjs snow before-tool" }];
  for (const change of broken) {
    const ours = JSON.parse(joined)[1];
    write({ [file]: json([MINE, { ...ours, hooks: [{ ...ours.hooks[0], ...change }] }]) });
    expect(await run("doctor")).toEqual({
      code: 1,
      output: expect.stringContaining("turned off, changed or out of date"),
    });
    await run("setup");
    expect([await problems(), readJson(root, file)]).toEqual([[], JSON.parse(joined)]);
  }
});

const deny = (rule) => json({ permissions: { deny: ["WebFetch", rule] } });

test.each([
  ["snow", ".snow/commands/oms/auto.json", "{}", "takes the place"],
  ["snow", ".snow/settings.json", json({ disabledMCPTools: ["oms:learn", "oms:prd"] }), "turns off oms:prd"],
  ["snow", ".snow/settings.json", json({ disabledBuiltInServices: ["subagent"] }), "turns off subagent"],
  [
    "snow",
    ".snow/settings.json",
    json({ mcpServers: { oms: { command: "/gone/node", args: [CLI, "mcp"] } } }),
    "replaces",
  ],
  ["snow", ".oms.json", '{"checks":7}', ".oms.json"],
  ["snow", ".snow/oms-state/journal.sqlite", "not a database, but long enough to be read as one", "is damaged"],
  ["claude", ".claude/settings.json", deny("mcp__oms__*"), "turns off mcp__oms__*"],
  ["claude", ".claude/settings.local.json", deny("Agent(oms_critic)"), "turns off Agent(oms_critic)"],
])("%s: doctor fails for the project's %s (%#)", async (host, path, content, cause) => {
  const { run, write, problems } = machine();
  await run("setup", "--host", host);
  write({ [path]: content });
  expect(await problems()).toMatchObject([{ status: "fail", detail: expect.stringContaining(cause) }]);
});

test("uninstall removes the session with the last host, and keeps the notes and a campaign's journal", async () => {
  const { run, root, home, write, call } = machine();
  for (const host of ["snow", "claude"]) await run("setup", "--host", host);
  await call("start", { goal: "Answer" });
  write({ ".snow/oms-state/wiki/a.md": "Kept", ".oms/runtime-v2/journal.sqlite": "Kept" });
  await run("uninstall");
  expect(await call("get-state")).toContain("Stage: planning");
  await run("uninstall", "--host", "claude");
  expect(readdirSync(join(root, ".snow/oms-state"))).toEqual(["wiki"]);
  expect(filesIn(root)).toMatchObject({
    ".snow/oms-state/wiki/a.md": "Kept",
    ".oms/runtime-v2/journal.sqlite": "Kept",
  });
  expect(filesIn(home)).toEqual({});
});

test("doctor accepts the copy that Claude Code installed, but not beside the one from setup", () => {
  const { home } = machine();
  writeFiles(home, { ".claude/settings.json": '{"enabledPlugins":{"oms@oms":true}}' });
  expect(cli(home, ["doctor"])).toMatchObject({ status: 0, stdout: expect.stringContaining("plugin claude project") });
  cli(home, ["setup", "--host", "claude"]);
  expect(cli(home, ["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("every hook runs twice") });
});

test("the binary speaks three languages, and tells wrong usage from failure", () => {
  const { home } = machine();
  expect(cli(home, ["-v"]).stdout).toBe(`${packageVersion()}\n`);
  expect(cli(home, ["--help"]).stdout).toContain("Usage:");
  expect(cli(home, ["help"], home, { LANG: "zh_TW.UTF-8" }).stdout).toContain("解除安裝");
  writeFiles(home, { ".snow/language.json": '{"language":"zh"}' });
  expect(cli(home, ["uninstall"]).stdout).toContain("未安装");
  expect(cli(home, ["instal", "--lang", "en"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no command "instal"'),
  });
  expect(cli(home, ["setup", "--host", "vim"]).status).toBe(2);

  const blanks = (language) =>
    Object.entries(readJson(packagePath("config/plugin/messages", `${language}.json`))).map(([key, text]) => [
      key,
      `${text}`.match(/\{\w+\}/g)?.sort(),
    ]);
  for (const language of ["zh", "zh-TW"]) expect(blanks(language)).toEqual(blanks("en"));
});
