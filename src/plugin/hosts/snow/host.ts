import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import defaults from "../../../../config/plugin/defaults.json" with { type: "json" };
import { withFrontMatter } from "../../content.ts";
import { type Change, ownFile } from "../../install/changes.ts";
import {
  hasOurHook,
  hookCommand,
  isOurServer,
  mentionsPlugin,
  reviewerOverrides,
  serverChanges,
  setHookRule,
} from "../../install/entries.ts";
import { JsonFile } from "../../install/json-file.ts";
import { snowPath } from "../../places.ts";
import { fieldsOf } from "../../shapes.ts";
import type { HookName, Host, Obstacle, Prompt } from "../host.ts";

const HOOKS: readonly { event: string; hook: HookName; description: string }[] = [
  { event: "beforeToolCall", hook: "before-tool", description: "OMS: keep edits to the executing stage" },
  { event: "afterToolCall", hook: "after-tool", description: "OMS: note changed files and reviewers' verdicts" },
  { event: "onUserMessage", hook: "user-message", description: "OMS: add guidance for the stage" },
  { event: "onStop", hook: "stop", description: "OMS: verify, and continue the session" },
];

/** A hook file is a list of rules or, as Snow's own editor saves it, an object that holds the list. */
function openRules(folder: string, event: string): { file: JsonFile; at: string[] } {
  const file = new JsonFile(join(folder, `${event}.json`), "[]");
  return { file, at: Array.isArray(file.value) ? [] : [event] };
}

function hookChanges(folder: string, wanted: (file: JsonFile, at: string[]) => boolean): Change[] {
  return HOOKS.flatMap(({ event, hook, description }) => {
    const { file, at } = openRules(folder, event);
    const timeout = defaults.hookTimeoutSeconds[hook] * 1000;
    const rule = {
      description,
      hooks: [{ type: "command", command: hookCommand("snow", hook), timeout, enabled: true }],
    };
    setHookRule(file, at, wanted(file, at) ? rule : null);
    return file.changes();
  });
}

function agentChanges(agents: readonly Prompt[], wanted: boolean): Change[] {
  const file = new JsonFile(snowPath("sub-agents.json"));
  const ours = agents.map(({ name, description, tools, body }) => ({
    id: `oms_${name}`,
    name: `OMS ${name}`,
    description,
    tools,
    role: body,
  }));
  file.replaceEntries(["agents"], (agent) => ours.some(({ id }) => id === fieldsOf(agent).id), wanted ? ours : []);
  return file.changes();
}

function commandFile({ description, hint, body }: Prompt): string {
  return `${JSON.stringify({ type: "prompt", description, argsHint: hint || undefined, command: body }, null, 2)}\n`;
}

function obstacles(root: string): Obstacle[] {
  const backups = ["skills", "commands"]
    .filter((folder) => existsSync(snowPath(folder)))
    .flatMap((folder) => readdirSync(snowPath(folder)).map((name) => snowPath(folder, name)))
    .filter((path) => /[\\/]oms\.bak-[^\\/]*$/.test(path));
  const found = [
    ...reviewerOverrides(snowPath("agents")),
    ...backups.map((path): Obstacle => ({ kind: "oldBackup", path })),
  ];
  if (isHome(root)) return found;
  for (const { event } of HOOKS) {
    const { file, at } = openRules(join(root, ".snow", "hooks"), event);
    if (file.list(at).length > 0 && !hasOurHook(file.list(at))) found.push({ kind: "shadowedHook", path: file.path });
  }
  const settings = new JsonFile(join(root, ".snow", "settings.json"));
  const server = settings.fields(["mcpServers"]).oms;
  if (server && (!isOurServer(server) || !mentionsPlugin(settings.path) || fieldsOf(server).enabled === false)) {
    found.push({ kind: "shadowedServer", path: settings.path });
  }
  return [...found, ...reviewerOverrides(join(root, ".snow", "agents"))];
}

const isHome = (root: string): boolean => join(root, ".snow") === snowPath();

export const snow: Host = {
  name: "snow",
  title: "Snow CLI",
  tools: {
    read: ["filesystem-read"],
    search: ["ace-search", "codebase-search"],
    diagnostics: ["ide-get_diagnostics"],
    shell: ["terminal-execute"],
    create: ["filesystem-create"],
    edit: ["filesystem-replaceedit", "filesystem-edit"],
    websearch: ["websearch-search"],
    webfetch: ["websearch-fetch"],
    ask: ["askuser-ask_question"],
    skill: ["skill-execute"],
  },
  omsTool: (name) => `oms-${name}`,
  agentCall: (id) => `\`subagent-${id}\``,
  skillId: (name) => `oms/${name}`,
  skillFolder: (name) => snowPath("skills", "oms", name),

  parts: (content, wanted) => ({
    server: () => {
      const timeout = defaults.hookTimeoutSeconds.stop * 1000;
      return serverChanges(snowPath("settings.json"), "snow", { timeout, enabled: true }, wanted);
    },
    agents: () => agentChanges(content.agents, wanted),
    skills: () =>
      content.skills.flatMap(({ name, description, body }) =>
        ownFile(join(snow.skillFolder(name), "SKILL.md"), withFrontMatter({ name, description }, body), wanted),
      ),
    commands: () =>
      content.commands.flatMap((command) =>
        ownFile(snowPath("commands", "oms", `${command.name}.json`), commandFile(command), wanted),
      ),
    hooks: () => hookChanges(snowPath("hooks"), () => wanted),
  }),

  // Snow runs no global rule for a hook that has a project rule.
  projectHooks: (root, wanted) =>
    isHome(root) ? [] : hookChanges(join(root, ".snow", "hooks"), (file, at) => wanted && file.list(at).length > 0),
  isInstalled: () => mentionsPlugin(snowPath("settings.json"), snowPath("hooks", "beforeToolCall.json")),
  obstacles,
  // Snow fixes its list of tools when the user sends a message.
  teamSetting: { file: ".snow/settings.json", path: ["teamMode"], value: true, needsMessage: true },
};
