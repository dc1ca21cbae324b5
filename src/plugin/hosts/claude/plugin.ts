// The same plugin, installed with `claude plugin install`. Claude Code then puts the plugin's name before all of ours.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { renderContent } from "../../content.ts";
import { HOOK_SCRIPT } from "../../install/entries.ts";
import type { Host } from "../host.ts";
import { agentFile, claude, commandFile, hookRules, skillFile } from "./host.ts";

export const claudePlugin: Host = {
  ...claude,
  omsTool: (name) => `mcp__plugin_oms_oms__${name}`,
  agentCall: (id) => claude.agentCall(`oms:${id}`),
  skillId: (name) => `oms:${claude.skillId(name)}`,
};

/** Writes the files that `.claude-plugin/plugin.json` names. */
export function writeClaudePlugin(folder: string): void {
  const { agents, skills, commands } = renderContent(claudePlugin);
  const rules = hookRules((hook) => `node "\${CLAUDE_PLUGIN_ROOT}/dist/${HOOK_SCRIPT}" claude ${hook}`);
  const hooks = Object.fromEntries(rules.map(([event, rule]) => [event, [rule]]));
  const files: [path: string, text: string][] = [
    ...agents.map((agent): [string, string] => [`agents/oms_${agent.name}.md`, agentFile(agent)]),
    ...skills.map((skill): [string, string] => [`skills/${claude.skillId(skill.name)}/SKILL.md`, skillFile(skill)]),
    ...commands.map((command): [string, string] => [`commands/${command.name}.md`, commandFile(command)]),
    ["hooks.json", `${JSON.stringify({ hooks }, null, 2)}\n`],
  ];
  for (const [path, text] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
