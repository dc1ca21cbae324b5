import { homedir } from "node:os";
import { join } from "node:path";
import defaults from "../../../../config/plugin/defaults.json" with { type: "json" };
import { readIfPresent } from "../../../platform/files.ts";
import { findProgram } from "../../../platform/programs.ts";
import { withFrontMatter } from "../../content.ts";
import { type Change, ownFile } from "../../install/changes.ts";
import {
  hookCommand,
  mentionsPlugin,
  reviewerOverrides,
  serverChanges,
  setHookRule,
  shadowedServer,
} from "../../install/entries.ts";
import { JsonFile } from "../../install/json-file.ts";
import { claudePath } from "../../places.ts";
import { type Fields, listOf, textOf } from "../../shapes.ts";
import type { HookName, Host, Obstacle, Prompt } from "../host.ts";

const HOOKS: readonly [event: string, hook: HookName][] = [
  ["PreToolUse", "before-tool"],
  ["PostToolUse", "after-tool"],
  // A command that fails may have changed files first.
  ["PostToolUseFailure", "after-tool"],
  ["UserPromptSubmit", "user-message"],
  ["Stop", "stop"],
  ["SubagentStop", "agent-stop"],
];

const serversPath = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");

export function hookRules(commandFor: (hook: HookName) => string): [event: string, rule: Fields][] {
  return HOOKS.map(([event, hook]) => [
    event,
    { hooks: [{ type: "command", command: commandFor(hook), timeout: defaults.hookTimeoutSeconds[hook] }] },
  ]);
}

function hookChanges(wanted: boolean): Change[] {
  const file = new JsonFile(claudePath("settings.json"));
  for (const [event, rule] of hookRules((hook) => hookCommand("claude", hook)))
    setHookRule(file, ["hooks", event], wanted ? rule : null);
  return file.changes();
}

export const agentFile = ({ name, description, tools, body }: Prompt): string =>
  withFrontMatter({ name: `oms_${name}`, description, tools: [...new Set(tools)].join(", ") }, body);

export const skillFile = ({ name, description, body }: Prompt): string =>
  withFrontMatter({ name: claude.skillId(name), description }, body);

export const commandFile = ({ description, hint, body }: Prompt): string =>
  withFrontMatter({ description, "argument-hint": hint }, body);

/** Whether a settings file turns on the copy that `claude plugin install` makes. */
function enablesPlugin(path: string): boolean {
  return /"oms@[^"]*"\s*:\s*true/.test(readIfPresent(path) ?? "");
}

function obstacles(root: string): Obstacle[] {
  const project = join(root, ".claude");
  const settings = new Set([
    claudePath("settings.json"),
    join(project, "settings.json"),
    join(project, "settings.local.json"),
  ]);
  const found = [...settings]
    .filter((path) => new JsonFile(path).fields([]).disableAllHooks === true)
    .map((path): Obstacle => ({ kind: "hooksDisabled", path }));
  if (claude.isInstalled())
    found.push(...[...settings].filter(enablesPlugin).map((path): Obstacle => ({ kind: "installedTwice", path })));
  const isPlugin = [...settings].filter(enablesPlugin);
  if (isPlugin[0] && !findProgram("node")) found.push({ kind: "noNode", path: isPlugin[0] });
  const servers = new JsonFile(serversPath());
  const own = ["projects", root];
  const turnedOff = listOf(servers.fields(own).disabledMcpServers)
    .map(textOf)
    .filter((name) => /^(plugin:oms:)?oms$/.test(name));
  found.push(
    ...turnedOff.map((name): Obstacle => ({ kind: "disabledTool", path: servers.path, name })),
    ...[...settings].flatMap(deniedTools),
    ...shadowedServer(new JsonFile(join(root, ".mcp.json")), ["mcpServers"], "claude"),
    ...shadowedServer(servers, [...own, "mcpServers"], "claude"),
  );
  // A project's command hides nothing here, because Claude Code prefers the user's.
  return project === claudePath() ? found : [...found, ...reviewerOverrides(join(project, "agents"))];
}

function deniedTools(path: string): Obstacle[] {
  const needed = [
    ...["mcp__oms", "mcp__plugin_oms_oms"].flatMap((server) => [
      server,
      ...defaults.toolsForDone.map((name) => `${server}__${name}`),
    ]),
    ...["Agent", "Task"].flatMap((tool) => [
      tool,
      ...["oms_reviewer", "oms_critic"].flatMap((id) => [`${tool}(${id})`, `${tool}(oms:${id})`]),
    ]),
  ];
  const denies = (rule: string): boolean =>
    needed.some((name) => (rule.endsWith("*") ? name.startsWith(rule.slice(0, -1)) : name === rule));
  const rules = listOf(new JsonFile(path).fields(["permissions"]).deny).map(textOf);
  return rules.filter(denies).map((name) => ({ kind: "disabledTool", path, name }));
}

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  tools: {
    read: ["Read"],
    // Claude Code searches through its shell.
    search: ["Bash"],
    diagnostics: ["Bash"],
    shell: ["Bash"],
    create: ["Write"],
    edit: ["Edit"],
    websearch: ["WebSearch"],
    webfetch: ["WebFetch"],
    ask: ["AskUserQuestion"],
    skill: ["Skill"],
  },
  omsTool: (name) => `mcp__oms__${name}`,
  agentCall: (id) => `\`Agent\` with subagent_type \`${id}\``,
  skillId: (name) => `oms-${name}`,
  skillFolder: (name) => claudePath("skills", `oms-${name}`),

  parts: (content, wanted) => ({
    server: () => serverChanges(serversPath(), "claude", { type: "stdio", timeout: 3_600_000 }, wanted),
    agents: () =>
      content.agents.flatMap((agent) =>
        ownFile(claudePath("agents", "oms", `oms_${agent.name}.md`), agentFile(agent), wanted),
      ),
    skills: () =>
      content.skills.flatMap((skill) =>
        ownFile(join(claude.skillFolder(skill.name), "SKILL.md"), skillFile(skill), wanted),
      ),
    commands: () =>
      content.commands.flatMap((command) =>
        ownFile(claudePath("commands", "oms", `${command.name}.md`), commandFile(command), wanted),
      ),
    hooks: () => hookChanges(wanted),
  }),

  // Claude Code runs a project's hooks beside the user's.
  projectHooks: () => [],
  // Without it, a worktree starts from the remote's default branch.
  teamSetting: {
    file: ".claude/settings.local.json",
    path: ["worktree", "baseRef"],
    value: "head",
    needsMessage: false,
  },
  isInstalled: () => mentionsPlugin(claudePath("settings.json"), serversPath()),
  isManaged: () => enablesPlugin(claudePath("settings.json")),
  obstacles,
};
