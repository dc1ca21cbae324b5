import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import snowTools from "../../fixtures/plugin/snow-tools.json" with { type: "json" };
import { packagePath, packageVersion } from "../../src/platform/package.ts";
import { guidance, namesOf, renderContent } from "../../src/plugin/content.ts";
import { HOSTS } from "../../src/plugin/hosts/index.ts";
import { TOOLS } from "../../src/plugin/mcp/server.ts";
import { COMPUTATIONS } from "../../src/plugin/mcp/skill-tools.ts";

/** Snow offers these two only once they are turned on. Claude Code's are held against the real program elsewhere. */
const BUILT_IN = {
  snow: [...snowTools, "filesystem-edit", "codebase-search"],
  claude: [...Object.values(HOSTS.claude.tools).flat(), "Agent"],
};
const TOOL_LIKE =
  /`((?:oms|subagent|team|filesystem|terminal|ace|codebase|ide|websearch|askuser|skill)-[\w-]+|mcp__\w[\w-]*|[A-Z][a-z]+(?:[A-Z][a-z]+)*)`/g;
const SECTIONS =
  "Role Why_This_Matters Success_Criteria Constraints Investigation_Protocol Tool_Usage Failure_Modes_To_Avoid Final_Checklist Final_Response_Contract";

const named = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

describe.each(Object.values(HOSTS))("$name", (host) => {
  const { agents, skills, commands } = renderContent(host);
  const anyValue = new Proxy({}, { get: () => "value" });
  const messages = readdirSync(packagePath("skills/plugin/guidance")).map((file) =>
    guidance(host, file.replace(".md", ""), anyValue),
  );
  const all = [...[...agents, ...skills, ...commands].map(({ body }) => body), ...messages].join("\n");
  const agentIds = agents.map(({ name }) => `oms_${name}`);

  test("has 18 structured agents, 10 skills and 19 commands", () => {
    expect([agents.length, skills.length, commands.length]).toEqual([18, 10, 19]);
    for (const { body } of agents) expect(named(body, /^<\/(\w+)>$/gm).join(" ")).toBe(SECTIONS);
    for (const { description } of [...agents, ...skills, ...commands]) expect(description).not.toBe("");
    for (const { body, hint } of commands) expect(body.includes("$ARGUMENTS")).toBe(hint !== "");
    expect(all).not.toContain("{{");
  });

  test("every tool, action, skill, agent and command that a prompt names exists", () => {
    const tools = [
      ...BUILT_IN[host.name],
      ...Object.keys(TOOLS).map(host.omsTool),
      ...(host.name === "snow" ? agentIds.map((id) => `subagent-${id}`) : []),
    ];
    const skillIds = skills.map(({ name }) => host.skillId(name));
    const strangers = (found, known) =>
      found.length === 0 ? ["none found"] : found.filter((name) => !known.includes(name));
    expect(
      strangers([...named(all, TOOL_LIKE), ...agents.flatMap((agent) => agent.tools)], [...tools, ...skillIds]),
    ).toEqual([]);
    expect(strangers(named(all, /with skill `([^`]+)`/g), skillIds)).toEqual([]);
    expect(strangers(named(all, /\b(oms_[a-z]+)/g), agentIds)).toEqual([]);
    expect(strangers(named(all, /\/oms:(\w+)/g), namesOf("commands"))).toEqual([]);
    expect(
      strangers(
        named(all, /action `([^`]+)`/g),
        Object.values(TOOLS).flatMap(({ schema }) => schema.shape.action?.options ?? []),
      ),
    ).toEqual([]);
    expect(
      strangers(named(all, /mode `([^`]+)`/g), [...Object.keys(COMPUTATIONS), "interview", "trace", "deep-dive"]),
    ).toEqual([]);
  });

  test("an agent has each tool that its prompt tells it to use, and the reviewers cannot edit", () => {
    for (const { name, body, tools } of agents)
      expect([name, named(body, TOOL_LIKE).filter((tool) => !tools.includes(tool))]).toEqual([name, []]);
    for (const { tools, body } of agents.filter(({ name }) => /^(reviewer|critic|architect)$/.test(name))) {
      expect(tools.filter((tool) => [...host.tools.edit, ...host.tools.create].includes(tool))).toEqual([]);
      expect(body).toContain("VERDICT: REJECTED <requestId>");
    }
  });

  test("every command that moves a session leads through the four gates, in order, to done", () => {
    const withSkills = (body) =>
      body +
      skills.filter(({ name }) => body.includes(`with skill \`${host.skillId(name)}\``)).map((skill) => skill.body);
    const moving = commands
      .map(({ name, body }) => ({ name, text: withSkills(body) }))
      .filter(({ text }) => text.includes(host.omsTool("set-stage")) || text.includes("## The gates"));
    expect(moving.map(({ name }) => name)).toEqual([
      "auto",
      "goal",
      "plan",
      "qa",
      "release",
      "resume",
      "team",
      "verify",
    ]);
    const steps = [
      "`submit-gate`, scope `task-complete`",
      "passes task-reconcile",
      "code-quality",
      "oms_reviewer",
      "completion",
      "oms_critic",
      "in `done`",
    ];
    for (const { text } of moving) expect(text).toMatch(new RegExp(steps.join(".*"), "s"));
  });
});

test("the manifest for Claude Code has the package's version, and every agent", () => {
  const manifest = JSON.parse(readFileSync(packagePath(".claude-plugin/plugin.json"), "utf8"));
  expect(manifest.version).toBe(packageVersion());
  expect(manifest.agents).toEqual(namesOf("agents").map((name) => `./dist/claude/agents/oms_${name}.md`));
});

test("the manual names every command and tool", () => {
  const manual = readFileSync(packagePath("docs/plugin.md"), "utf8");
  const names = [
    ...namesOf("commands").map((name) => `/oms:${name}`),
    ...Object.keys(TOOLS).map((name) => `\`${name}\``),
  ];
  expect(names.filter((name) => !manual.includes(name))).toEqual([]);
});
