import { homedir } from "node:os";
import { join } from "node:path";
import defaults from "../../../../config/plugin/defaults.json" with { type: "json" };
import { withFrontMatter } from "../../content.ts";
import { type Change, ownFile } from "../../install/changes.ts";
import {
  hookCommand,
  isOurServer,
  mentionsPlugin,
  reviewerOverrides,
  serverChanges,
  setHookRule,
} from "../../install/entries.ts";
import { JsonFile } from "../../install/json-file.ts";
import { claudePath } from "../../places.ts";
import type { HookName, Host, Obstacle } from "../host.ts";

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

function hookChanges(wanted: boolean): Change[] {
  const file = new JsonFile(claudePath("settings.json"));
  for (const [event, hook] of HOOKS) {
    const action = {
      type: "command",
      command: hookCommand("claude", hook),
      timeout: defaults.hookTimeoutSeconds[hook],
    };
    setHookRule(file, ["hooks", event], wanted ? { hooks: [action] } : null);
  }
  return file.changes();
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
  const servers = new JsonFile(join(root, ".mcp.json"));
  const server = servers.fields(["mcpServers"]).oms;
  if (server && !isOurServer(server)) found.push({ kind: "shadowedServer", path: servers.path });
  return project === claudePath() ? found : [...found, ...reviewerOverrides(join(project, "agents"))];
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
      content.agents.flatMap(({ name, description, tools, body }) => {
        const fields = { name: `oms_${name}`, description, tools: [...new Set(tools)].join(", ") };
        return ownFile(claudePath("agents", "oms", `oms_${name}.md`), withFrontMatter(fields, body), wanted);
      }),
    skills: () =>
      content.skills.flatMap(({ name, description, body }) => {
        const text = withFrontMatter({ name: claude.skillId(name), description }, body);
        return ownFile(join(claude.skillFolder(name), "SKILL.md"), text, wanted);
      }),
    commands: () =>
      content.commands.flatMap(({ name, description, hint, body }) => {
        const text = withFrontMatter({ description, "argument-hint": hint }, body);
        return ownFile(claudePath("commands", "oms", `${name}.md`), text, wanted);
      }),
    hooks: () => hookChanges(wanted),
  }),

  // Claude Code runs a project's hooks beside the user's, and gives any agent a worktree on request.
  projectHooks: () => [],
  enableTeams: () => [],
  isInstalled: () => mentionsPlugin(claudePath("settings.json"), serversPath()),
  obstacles,
};
