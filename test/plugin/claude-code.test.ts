import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { namesOf } from "../../src/plugin/content.ts";
import { claude } from "../../src/plugin/hosts/claude/host.ts";
import { TOOLS } from "../../src/plugin/mcp/server.ts";
import { git, makeRepo, tempFolder } from "../support/repo.ts";
import { writeLogins, writeShims } from "../tools/rehearsal/clis.ts";
import { startEndpoint } from "../tools/rehearsal/endpoint.ts";
import { assertFinished, autoRun, oneLineFix, scriptedModel } from "./auto-run.ts";
import { BROKEN_ADD, bareEnv, cli, view } from "./support.ts";

const callsIn = (root) => (step) => {
  if (step.oms) return { call: `mcp__oms__${step.oms}`, input: step.input };
  if (step.shell) return { call: "Bash", input: { command: step.shell } };
  if (step.write) return { call: "Write", input: { file_path: join(root, step.write), content: step.content } };
  return {
    call: "Agent",
    input: {
      subagent_type: step.agent,
      description: "Review",
      prompt: step.prompt,
      run_in_background: step.background,
    },
  };
};

async function inClaudeCode(script) {
  const [folder, root] = [tempFolder(), makeRepo(BROKEN_ADD)];
  const home = join(folder, "home");
  const model = scriptedModel(script, callsIn(root));
  const endpoint = await startEndpoint(join(folder, "model.sock"), model.respond);
  onTestFinished(endpoint.close);
  writeShims(join(folder, "bin"), join(folder, "model.sock"));
  writeLogins(home, [root]);
  expect(cli(home, ["setup", "--host", "claude"]).status).toBe(0);

  const options = ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__oms", "Bash", "--"];
  const place = { cwd: root, env: { ...bareEnv(home), ENABLE_TOOL_SEARCH: "false" }, extendEnv: false };
  const type = (prompt) =>
    execa(join(folder, "bin/claude"), [...options, prompt], { ...place, stdin: "ignore", timeout: 200_000 });
  await type("/oms:auto Make add() add");

  expect(model.failure).toBeNull();
  expect(model.finished).toBe(true);
  return { root, model, endpoint, type };
}

test("a fix of one line takes the lead 8 requests in the real Claude Code, with its closing message", async () => {
  const { root, model } = await inClaudeCode(oneLineFix());
  expect([view(root, "state.json").stage, model.requests]).toEqual(["done", 8]);
});

test("/oms:auto reaches done in the real Claude Code, past a failed verification and a rejected review", async () => {
  const { root, model, endpoint, type } = await inClaudeCode(autoRun());
  assertFinished(root);
  expect(readFileSync(join(root, "add.js"), "utf8")).toContain("a + b");
  expect(git(root, "status", "--porcelain", "-uall")).toBe(" M add.js\n?? .snow/oms-state/plans/add.md");
  expect(model.briefs).toEqual(Array(3).fill(expect.stringContaining("<goal>\nMake add() add")));

  // A finished session says nothing in a new conversation.
  await type("What next?");
  expect(JSON.stringify(endpoint.turns.findLast((turn) => turn.tools.length > 0).body)).not.toContain("[OMS]");

  // Claude Code found the command, and offers all that the prompts name. Only a terminal gets AskUserQuestion.
  const [first] = endpoint.turns.filter((turn) => turn.tools.length > 0);
  const request = JSON.stringify(first.body);
  expect(request).toContain("<goal>\\nMake add() add\\n</goal>");
  const own = Object.values(claude.tools)
    .flat()
    .filter((name) => name !== "AskUserQuestion");
  expect(first.tools).toEqual(expect.arrayContaining([...own, "Agent", ...Object.keys(TOOLS).map(claude.omsTool)]));
  const listed = [
    ...namesOf("agents").map((name) => `oms_${name}`),
    ...namesOf("skills").map(claude.skillId),
    ...namesOf("commands").map((name) => `oms:${name}`),
  ];
  expect(listed.filter((name) => !request.includes(`- ${name}`))).toEqual([]);
});
