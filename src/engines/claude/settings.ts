// How Claude Code is started: with our settings alone, so that a repository's `.claude/` and `.mcp.json` gain nothing.
import { homedir } from "node:os";
import { join } from "node:path";
import type { Confinement } from "../engine.ts";
import { providerEnvironment } from "../environment.ts";

export interface Profile {
  /** Claude's own tools. */
  builtIn: string[];
  settings: Record<string, unknown>;
  hooks?: Record<string, object[]>;
  env?: Record<string, string>;
}

export function claudeConfigFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

const PRIVACY_VARIABLES = [
  "DISABLE_TELEMETRY",
  "DISABLE_ERROR_REPORTING",
  "DO_NOT_TRACK",
  "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
];

export function claudeEnvironment(): Record<string, string> {
  return {
    ...providerEnvironment(["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", ...PRIVACY_VARIABLES]),
    ENABLE_TOOL_SEARCH: "false",
    // A check can outlast the two minutes after which a call goes to the background, and the thirty after which it is dropped.
    CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "0",
    CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: "0",
    CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: "1",
    CLAUDE_CODE_DISABLE_AGENT_VIEW: "1",
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
    // Both make model requests of their own, and the second is billed as credits.
    CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1",
    CLAUDE_CODE_DISABLE_FAST_MODE: "1",
    DISABLE_AUTOUPDATER: "1",
  };
}

export const COMMON_SETTINGS = {
  includeGitInstructions: false,
  autoMemoryEnabled: false,
  crossSessionInbound: "refuse",
  promptSuggestionEnabled: false,
};

export const ISOLATION_FLAGS = ["--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk"];

const OMS_TOOLS = "mcp__oms__*";

/** Denying Read also stops `@file` in a prompt from inlining a file. */
export const CONDUCTOR_PROFILE: Profile = {
  builtIn: [],
  settings: { permissions: { allow: [OMS_TOOLS], deny: ["Read"] } },
};

/** With no prompt to answer, Claude refuses a read outside its working folder and the scratch folder. */
export function readerProfile({ scratch }: Confinement): Profile {
  return {
    builtIn: ["Read", "Glob", "Grep"],
    settings: { permissions: { allow: [OMS_TOOLS], additionalDirectories: [scratch] } },
  };
}

export function workerProfile(
  { worktree, scratch, readPaths, domains, gitDir }: Confinement,
  envFile: string,
): Profile {
  return {
    builtIn: ["Bash", "Read", "Edit", "Write", "Glob", "Grep"],
    env: { TMPDIR: scratch, CLAUDE_CODE_TMPDIR: scratch, CLAUDE_ENV_FILE: envFile },
    settings: {
      // A rule that starts with one slash is relative to the settings file; "./" is the worktree, whatever its name.
      permissions: { allow: ["Bash", "Edit(./**)", OMS_TOOLS] },
      sandbox: {
        enabled: true,
        failIfUnavailable: true,
        autoAllowBashIfSandboxed: true,
        allowUnsandboxedCommands: false,
        filesystem: {
          denyRead: ["/"],
          denyWrite: [gitDir],
          allowRead: [...readPaths, worktree, scratch],
          allowWrite: [scratch],
        },
        network: { allowedDomains: domains },
      },
    },
  };
}

/** The sandbox mounts an empty file over each of these, to keep a command from creating it. */
export const SANDBOX_LITTER = [
  ...".bash_profile .bashrc .profile .zprofile .zshrc .gitconfig .gitmodules .ripgreprc .idea .vscode .mcp.json".split(
    " ",
  ),
  ..."settings.json settings.local.json launch.json scheduled_tasks.json loop.md commands agents skills hooks workflows routines output-styles"
    .split(" ")
    .map((name) => `.claude/${name}`),
];
