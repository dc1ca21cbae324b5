import { claude } from "./claude/host.ts";
import { claudePlugin } from "./claude/plugin.ts";
import type { Host, HostName } from "./host.ts";
import { snow } from "./snow/host.ts";

export const HOSTS: Readonly<Record<HostName, Host>> = { snow, claude };

/** The host that started this server or hook. Claude Code sets the variable for a plugin's own processes. */
export function hostNamed(name: HostName): Host {
  return name === "claude" && process.env.CLAUDE_PLUGIN_ROOT ? claudePlugin : HOSTS[name];
}
