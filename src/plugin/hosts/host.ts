import type { Change } from "../install/changes.ts";

export const HOST_NAMES = ["snow", "claude"] as const;
export type HostName = (typeof HOST_NAMES)[number];

export const HOOK_NAMES = ["before-tool", "after-tool", "user-message", "stop", "agent-stop"] as const;
export type HookName = (typeof HOOK_NAMES)[number];

export const PARTS = ["server", "agents", "skills", "commands", "hooks"] as const;
export type Part = (typeof PARTS)[number];

export interface Prompt {
  name: string;
  description: string;
  /** For a command: what to type after it. */
  hint: string;
  /** For an agent: the host's tools that it may call. */
  tools: string[];
  body: string;
}

export type Content = Record<"agents" | "skills" | "commands", Prompt[]>;

/** Something of the user's that stops the plugin from working as installed. */
export interface Obstacle {
  kind:
    | "shadowedHook"
    | "brokenHook"
    | "shadowedCommand"
    | "disabledTool"
    | "noNode"
    | "shadowedServer"
    | "shadowedReviewer"
    | "hooksDisabled"
    | "oldBackup"
    | "installedTwice";
  path: string;
  /** The tool that is turned off. */
  name?: string;
}

/** All that the installer and the prompts need to know of one coding CLI. */
export interface Host {
  name: HostName;
  title: string;
  /** The host's own tools, by purpose. The first of each is the one that prompts name. */
  tools: Readonly<Record<string, readonly string[]>>;
  omsTool(name: string): string;
  agentCall(id: string): string;
  skillId(name: string): string;
  skillFolder(name: string): string;
  /** What must change for each part to be present, or absent. Nothing is written here. */
  parts(content: Content, wanted: boolean): Record<Part, () => Change[]>;
  /** The same, for the hook files of a project that hide the user's global ones. `repair` adds no new rule. */
  projectHooks(root: string, action: "join" | "repair" | "leave"): Change[];
  isInstalled(): boolean;
  /** Whether the host's own plugin manager has installed it, in place of setup. */
  isManaged?(): boolean;
  obstacles(root: string): Obstacle[];
  /** The setting, in a file of the project, under which teammates can start from the present work. */
  teamSetting: { file: string; path: string[]; value: string | boolean; needsMessage: boolean };
}
