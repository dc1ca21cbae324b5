// The installed hook commands and server entry, run as Snow runs them, with the payloads that it sent.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import payloads from "../../fixtures/plugin/snow-payloads.json" with { type: "json" };
import { shellWord } from "../../src/platform/text.ts";
import { makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { assertFinished, autoRun, oneLineFix } from "./auto-run.ts";
import { folderOf, QUICK, stopPayload, subAgentPayload } from "./rig.ts";
import { BROKEN_ADD, bareEnv, cli, filesIn, readJson, view } from "./support.ts";

function installed(root) {
  const home = tempFolder();
  expect(cli(home, ["setup"]).status).toBe(0);
  const place = { cwd: root, env: bareEnv(home) };
  return {
    home,
    shell: (command) => spawnSync(command, { ...place, shell: true, encoding: "utf8" }),
    hook(event, payload) {
      const [{ command }] = readJson(home, ".snow/hooks", `${event}.json`)[0].hooks;
      const input = typeof payload === "string" ? payload : JSON.stringify({ ...payload, cwd: root });
      return spawnSync(command, { ...place, shell: true, input, encoding: "utf8", maxBuffer: 10_000 });
    },
    /** With `ownWindow`, the server has a parent process of its own, as it would under a second Snow. */
    async connect(ownWindow = false) {
      const { command, args } = readJson(home, ".snow/settings.json").mcpServers.oms;
      const start = ownWindow
        ? { command: "sh", args: ["-c", `${[command, ...args].map(shellWord).join(" ")}; :`] }
        : { command, args };
      const transport = new StdioClientTransport({ ...start, ...place });
      const client = new Client({ name: "snow", version: "1" });
      await client.connect(transport);
      onTestFinished(() => client.close());
      const call = async (name, input = {}) => (await client.callTool({ name, arguments: input })).content[0].text;
      return { client, call, pid: transport.pid };
    },
  };
}

/** Each step is one request of the lead, and its closing message is one more. */
async function replay(run) {
  const root = makeRepo(BROKEN_ADD);
  const snow = installed(root);
  const { call } = await snow.connect();
  async function useTool(toolName, args, run) {
    const before = snow.hook("beforeToolCall", { ...payloads.beforeToolCall, toolName, args });
    expect([0, 1]).toContain(before.status);
    const content = before.status === 0 ? await run() : before.stderr;
    const result = { ...payloads.afterToolCall.result, content };
    const after = snow.hook("afterToolCall", { ...payloads.afterToolCall, toolName, args, result });
    // Exit code 1 replaces the result, which is how a reviewer's report gets OMS's answer added.
    expect(after.status).toBe(toolName.startsWith("subagent-") ? 1 : 0);
    return after.status === 1 ? after.stderr : content;
  }
  function play({ oms, input, shell, write, content, agent, prompt, says, say }) {
    if (oms) return useTool(`oms-${oms}`, input, () => call(oms, input));
    if (shell)
      return useTool("terminal-execute", { command: shell, workingDirectory: root }, () => snow.shell(shell).stdout);
    if (write)
      return useTool(
        "filesystem-create",
        { filePath: write, content },
        () => writeFiles(root, { [write]: content }) ?? "",
      );
    if (agent) return useTool(`subagent-${agent}`, { prompt }, () => subAgentPayload(agent, says).result.content);
    const { status, stderr } = snow.hook("onStop", stopPayload(say));
    expect(status).toBe(2);
    return stderr;
  }
  let requests = 1;
  for (let step = run.next(); !step.done; requests++) step = run.next(await play(step.value));
  return { root, snow, requests };
}

test("a fix of one line takes the lead 8 requests through Snow's hooks, with its closing message", async () => {
  const { root, snow, requests } = await replay(oneLineFix());
  expect([view(root, "state.json").stage, requests]).toEqual(["done", 8]);
  expect(snow.hook("onStop", stopPayload("Finished.")).status).toBe(0);
});

test("/oms:auto reaches done through Snow's hooks, past a failed verification and a rejected review", async () => {
  const { root, snow } = await replay(autoRun());
  assertFinished(root);
  expect(snow.hook("onStop", stopPayload("Finished.")).status).toBe(0);
  expect(JSON.parse(snow.hook("onUserMessage", payloads.onUserMessage).stdout).additionalContext).toContain(
    "Stage: done",
  );
});

test("lists 12 tools once each", async () => {
  const { client, call } = await installed(folderOf(QUICK)).connect();
  const tools = Object.fromEntries(
    (await client.listTools()).tools.map(({ name, inputSchema }) => [name, inputSchema]),
  );
  expect(Object.keys(tools).sort().join(" ")).toBe(
    "add-task complete-task get-state learn prd resume set-stage set-team snapshot start state stop",
  );
  expect(tools.prd.properties.action.enum).toHaveLength(16);
  expect(Object.keys(tools.prd.properties).join(" ")).toBe(
    "action task stories title acceptanceCriteria priority storyId criterionIndex verified message scope scorecard requestId verdict feedback reviewerAgentId criticTier",
  );
  expect(await call("oms-start", { goal: "Answer" })).toContain("There is no tool oms-start.\nThere are: start,");
  await call("start", { goal: "Answer" });
  expect(await client.callTool({ name: "set-stage", arguments: { stage: "fixing" } })).toMatchObject({ isError: true });
});

test("with no session, the hooks allow everything and nothing is created", async () => {
  const root = folderOf(QUICK);
  const snow = installed(root);
  const before = [filesIn(root), filesIn(snow.home)];
  const destructive = { toolName: "terminal-execute", args: { command: "rm -rf .snow src" } };
  for (const event of ["beforeToolCall", "afterToolCall", "onUserMessage", "onStop"]) {
    for (const payload of [{ ...payloads[event], ...destructive }, "not JSON"]) {
      expect(snow.hook(event, payload)).toMatchObject({ status: 0, stdout: "", stderr: "" });
    }
  }
  const { call } = await snow.connect();
  for (const tool of ["get-state", "stop"]) expect(await call(tool)).toContain("No OMS session");
  expect(await call("add-task", { description: "x" })).toContain("No OMS session");
  expect([filesIn(root), filesIn(snow.home)]).toEqual(before);
  expect(existsSync(join(root, ".snow"))).toBe(false);
});

test("two windows lose no write, and neither stops the other's session unasked", async () => {
  const root = folderOf(QUICK);
  const snow = installed(root);
  const [one, other] = await Promise.all([snow.connect(true), snow.connect(true)]);
  const starts = await Promise.all([one, other].map(({ call }) => call("start", { goal: "Answer" })));
  expect(starts.filter((text) => text.startsWith("Started"))).toHaveLength(1);
  const added = await Promise.all(
    Array.from({ length: 200 }, (_, at) => (at % 2 ? one : other).call("add-task", { description: `${at}` })),
  );
  expect(new Set(added).size).toBe(200);
  expect(new Set(view(root, "state.json").tasks.map(({ description }) => description)).size).toBe(200);

  const visitor = starts[0].startsWith("Started") ? other : one;
  expect(await visitor.call("stop")).toContain("Another window");
  expect(await visitor.call("stop", { force: true })).toContain("has ended");
});

test("a server that is killed while it writes leaves every acknowledged task, and no lock", async () => {
  const root = folderOf(QUICK);
  const snow = installed(root);
  const acknowledged = [];
  for (const killAfter of [1, 4, 9]) {
    const { call, pid } = await snow.connect();
    await call("start", { goal: "Answer" });
    await Promise.allSettled(
      Array.from({ length: 30 }, async (_, at) => {
        expect(await call("add-task", { description: `${killAfter}.${at}` })).toContain("Added");
        acknowledged.push(`${killAfter}.${at}`);
        if (at === killAfter) process.kill(pid, "SIGKILL");
      }),
    );
  }
  expect(snow.hook("onStop", stopPayload("Pausing.")).status).toBe(2);
  expect(acknowledged.length).toBeGreaterThanOrEqual(17);
  expect(view(root, "state.json").tasks.map(({ description }) => description)).toEqual(
    expect.arrayContaining(acknowledged),
  );
});

test("the guard refuses when its view, its payload or its bytecode is damaged, and a reply fits Snow's buffer", async () => {
  const root = folderOf(QUICK);
  const snow = installed(root);
  const { call } = await snow.connect();
  await call("start", { goal: "目".repeat(2000) });
  await call("add-task", { description: "标".repeat(2000) });
  const edit = { toolName: "filesystem-create", args: { filePath: "a" } };
  expect(snow.hook("beforeToolCall", "{").status).toBe(1);
  const cache = join(snow.home, ".oms/plugin/bytecode", `${process.version}-${process.arch}`);
  writeFileSync(cache, readFileSync(cache).subarray(0, 2000));
  expect(snow.hook("beforeToolCall", edit).stderr).toContain("The stage is planning");
  expect(snow.hook("onStop", stopPayload("Pausing."))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Go on."),
  });

  writeFiles(root, { ".snow/oms-state/guard.json": "{" });
  expect(snow.hook("beforeToolCall", edit).stderr).toContain("Call OMS's get-state tool");
  rmSync(join(root, ".snow/oms-state/state.json"));
  await call("get-state");
  expect(view(root, "state.json").stage).toBe("planning");
});
