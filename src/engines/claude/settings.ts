// How Claude Code is started: with our settings alone, so that a repository's `.claude/` and `.mcp.json` gain nothing.
import { homedir } from "node:os";
import { join } from "node:path";
import { renderSkill } from "../../config/skills.ts";
import { packagePath } from "../../platform/package.ts";
import { fenced, shellWord } from "../../platform/text.ts";
import type { Confinement } from "../engine.ts";
import { providerEnvironment } from "../environment.ts";
import { networkHint } from "../hooks.ts";

export interface Profile {
  /** Claude's own tools. */
  builtIn: string[];
  settings: Record<string, unknown>;
  hooks?: Record<string, object[]>;
  /** Hooks for some tools only, by event. */
  toolHooks?: Record<string, object[]>;
  /** A shell command that reads each prompt's payload. It may print a decision that blocks the prompt. */
  promptGate?: string;
  /** Where Claude starts, if not in the worktree. */
  cwd?: string;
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
  // After a limit, Claude would write a prompt of its own. OMS resumes each role itself.
  autoContinueAtUsageLimit: false,
  // Claude would send the output of a `!` command to its model at once, and no hook could hold that back at a limit.
  respondToBashCommands: false,
};

export const ISOLATION_FLAGS = ["--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk"];

const OMS_TOOLS = "mcp__oms__*";
const FILE_TOOLS = ["Read", "Edit", "Write", "Glob", "Grep"];

/** Denying Read also stops `@file` in a prompt from inlining a file. */
export const CONDUCTOR_PROFILE: Profile = {
  builtIn: [],
  settings: { permissions: { allow: [OMS_TOOLS], deny: ["Read"] } },
};

/** A rule is a glob, in which two slashes start from the root. A character with a meaning there is matched by "?". */
const everythingIn = (folder: string): string => `/${folder.replace(/[\\*[\]()]/g, "?")}/**`;

/** With no prompt to answer, Claude refuses a read outside its working folder, the scratch folder and its assignment. */
export function readerProfile({ scratch }: Confinement, assignment: string): Profile {
  return {
    builtIn: ["Read", "Glob", "Grep"],
    settings: {
      permissions: { allow: [OMS_TOOLS, `Read(${everythingIn(assignment)})`], additionalDirectories: [scratch] },
    },
  };
}

/**
 * Claude keeps every command from writing `.claude`, `.vscode` and the like in the folder where it starts, since they are
 * its settings there. So a worker starts in an empty `folder`, and the worktree is only a place that it may write.
 */
export function workerProfile(
  { worktree, scratch, readPaths, hiddenPaths = [], domains, gitDir }: Confinement,
  folder: string,
  envFile: string,
  assignment: string,
): Profile {
  const files = [worktree, scratch].map(everythingIn).flatMap((glob) => [`Read(${glob})`, `Edit(${glob})`]);
  const hook = [process.execPath, packagePath("config/claude/worktree-paths.cjs"), folder, worktree, scratch];
  // Extra certificates would slow each start of Node.
  const command = `NODE_EXTRA_CA_CERTS= ${hook.map(shellWord).join(" ")}`;
  const places = renderSkill("claude-places", { worktree: fenced(worktree), scratch: fenced(scratch) });
  const afterCommand = ["PostToolUse", "PostToolUseFailure"];
  return {
    builtIn: ["Bash", ...FILE_TOOLS],
    cwd: folder,
    env: {
      TMPDIR: scratch,
      CLAUDE_CODE_TMPDIR: scratch,
      CLAUDE_ENV_FILE: envFile,
      // Otherwise each command's output ends with a remark that the shell has left `folder`.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
    },
    // The paths come after the instructions, which every ticket shares, so that those are cached.
    hooks: { SessionStart: [{ type: "command", command: `printf %s ${shellWord(places)}` }] },
    toolHooks: {
      PreToolUse: [{ matcher: FILE_TOOLS.join("|"), hooks: [{ type: "command", command }] }],
      ...Object.fromEntries(
        afterCommand.map((event) => [event, [{ matcher: "Bash", hooks: [networkHint(event, domains)] }]]),
      ),
    },
    settings: {
      permissions: { allow: ["Bash", ...files, `Read(${everythingIn(assignment)})`, OMS_TOOLS] },
      sandbox: {
        enabled: true,
        failIfUnavailable: true,
        autoAllowBashIfSandboxed: true,
        allowUnsandboxedCommands: false,
        filesystem: {
          denyRead: ["/", ...hiddenPaths],
          denyWrite: [gitDir],
          allowRead: [...readPaths, worktree, scratch, folder],
          allowWrite: [worktree, scratch],
        },
        network: { allowedDomains: domains },
      },
    },
  };
}
