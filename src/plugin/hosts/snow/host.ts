import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import defaults from "../../../../config/plugin/defaults.json" with { type: "json" };
import { namesOf, withFrontMatter } from "../../content.ts";
import { type Change, ownFile } from "../../install/changes.ts";
import { mentionsPlugin, reviewerOverrides, serverChanges, shadowedServer } from "../../install/entries.ts";
import { JsonFile } from "../../install/json-file.ts";
import { snowPath } from "../../places.ts";
import { fieldsOf, listOf } from "../../shapes.ts";
import type { Host, Obstacle, Prompt } from "../host.ts";
import { hookObstacles, isHome, projectHooks, userHooks } from "./hook-files.ts";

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
  const settingsFiles = [...new Set([join(root, ".snow", "settings.json"), snowPath("settings.json")])].map(
    (path) => new JsonFile(path),
  );
  found.push(...disabledTools(settingsFiles));
  if (isHome(root)) return found;
  const own = [
    ...namesOf("commands").map((name) => join(root, ".snow", "commands", "oms", `${name}.json`)),
    ...namesOf("skills").flatMap((name) =>
      [".snow", ".agents"].map((folder) => join(root, folder, "skills", "oms", name, "SKILL.md")),
    ),
  ];
  return [
    ...found,
    ...hookObstacles(root),
    ...shadowedServer(new JsonFile(join(root, ".snow", "settings.json")), ["mcpServers"], "snow"),
    ...own.filter((path) => existsSync(path)).map((path): Obstacle => ({ kind: "shadowedCommand", path })),
    ...reviewerOverrides(join(root, ".snow", "agents")),
  ];
}

/** Snow joins the lists of single tools, but takes the list of services from the first file that has one. */
function disabledTools(files: readonly JsonFile[]): Obstacle[] {
  const needed = [
    ...defaults.toolsForDone.map((name) => `oms:${name}`),
    "subagent:oms_reviewer",
    "subagent:oms_critic",
  ];
  const services = files.filter((file) => Array.isArray(file.at(["disabledBuiltInServices"]))).slice(0, 1);
  const among = (file: JsonFile, key: string, names: readonly string[]): Obstacle[] =>
    names
      .filter((name) => listOf(file.at([key])).includes(name))
      .map((name) => ({ kind: "disabledTool", path: file.path, name }));
  return [
    ...files.flatMap((file) => among(file, "disabledMCPTools", needed)),
    ...services.flatMap((file) => among(file, "disabledBuiltInServices", ["subagent"])),
  ];
}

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
    hooks: () => userHooks(wanted),
  }),

  projectHooks,
  isInstalled: () => mentionsPlugin(snowPath("settings.json"), snowPath("hooks", "beforeToolCall.json")),
  obstacles,
  // Snow fixes its list of tools when the user sends a message.
  teamSetting: { file: ".snow/settings.json", path: ["teamMode"], value: true, needsMessage: true },
};
