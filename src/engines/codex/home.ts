// A private CODEX_HOME for each job. The operator's own config, plugins and history play no part in it.

import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { writeAtomic } from "../../platform/files.ts";
import { statsOf } from "../../platform/folders.ts";
import { NO_USER_CONFIG } from "../../platform/git-env.ts";
import { packagePath } from "../../platform/package.ts";
import type { Confinement, Conversation } from "../engine.ts";
import { exportCommands, providerEnvironment } from "../environment.ts";
import { toolCommand } from "../tools.ts";

/** Each of these reaches outside the sandbox, outlives the pane, is billed apart, or waits for a person. */
const FEATURES_OFF = [
  "plugins",
  "apps",
  "daemon_auto_start",
  "browser_use",
  "computer_use",
  "image_generation",
  "fast_mode",
  "skill_mcp_dependency_install",
  "unbounded_connection_retries",
  "shell_snapshot",
  "send_message_to_user_async",
];

/** How long a script may wait on a command before the model is asked, at the cost of a request, whether to wait on. */
const SCRIPT_WAIT_MS = 10 * 60_000;
/** Codex counts four bytes as a token. This holds the longest result of OMS's tools, in any script. */
const TOOL_OUTPUT_TOKENS = 25_000;

/** Bash reads the file that BASH_ENV names before each command, and zsh the one with this name in ZDOTDIR. */
const STARTUP_FILE = ".zshenv";

/** Codex keeps these read-only in a writable folder, unless each is named. It reads no setting from an untrusted project. */
export const GUARDED_FOLDERS = [".agents", ".codex", ".aws"];

/**
 * Each is made first, so that it is a mount which no command can swap for a link. A link is never named: Codex follows it
 * anew for each command, so a worker could point it anywhere and write there.
 */
function guardedFolders({ worktree, standIns = [] }: Confinement): string[] {
  const folders = GUARDED_FOLDERS.filter((name) => !standIns.includes(name)).map((name) => join(worktree, name));
  for (const folder of folders) if (!statsOf(folder)) mkdirSync(folder);
  return folders.filter((folder) => statsOf(folder)?.isDirectory());
}

/** Codex starts its sandbox with the variables in its settings, so the repository's are set only once inside it. */
function startupScript({ domains, projectEnv = {} }: Confinement): string {
  const withoutProxy = readFileSync(packagePath("config/codex/without-proxy.sh"), "utf8");
  return (domains.length === 0 ? withoutProxy : "unset BASH_ENV ZDOTDIR\n") + exportCommands(projectEnv);
}

export function operatorCodexHome(): string {
  return process.env.CODEX_HOME || join(homedir(), ".codex");
}

const TOOL_TIMEOUT_SECONDS = 86_400;

/** The settings by which Codex reaches the tools that are served in `controlFolder`. */
export function toolServer(controlFolder: string): object {
  const oms = {
    ...toolCommand(controlFolder),
    default_tools_approval_mode: "approve",
    tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
    required: true,
    // A deferred tool comes with no schema, and one that is called from a script is polled until it ends.
    omit_tools_from: ["deferred", "code_mode"],
  };
  // Codex's terminal adds tools that start and steer other threads, unless their server's name is taken.
  return { mcp_servers: { oms, codex_tui: { command: "false", enabled: false } } };
}

export type Setup = Pick<Conversation, "model" | "instructions" | "confinement" | "checkout">;

export class CodexHome {
  readonly path: string;
  readonly env: Record<string, string>;
  /** Codex offers a model's successor in a dialog, unless that offer is on record here. */
  upgradesSeen: Record<string, string> = {};

  constructor(controlFolder: string) {
    this.path = join(controlFolder, "codex");
    // Codex makes no helper programs when its home is inside its temp folder, so it gets a temp folder of its own.
    const temp = join(controlFolder, "tmp");
    for (const folder of [this.path, temp]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.env = {
      ...providerEnvironment(["CODEX_CA_CERTIFICATE"]),
      ...NO_USER_CONFIG,
      CODEX_HOME: this.path,
      TMPDIR: temp,
      // Codex runs `git status` outside its sandbox. The worker's index could send that into a repository of the worker's
      // making, whose settings run commands. The model's shell does not inherit this.
      GIT_INDEX_FILE: join(temp, "no-index"),
    };
    // A refresh token works once, so a copy would soon log someone out. A refresh writes through the link.
    this.forgetLogin();
    symlinkSync(join(operatorCodexHome(), "auth.json"), join(this.path, "auth.json"));
  }

  forgetLogin(): void {
    rmSync(join(this.path, "auth.json"), { force: true });
  }

  /** `runtime` is Codex's own program, which it starts again inside its sandbox. */
  configure(setup: Setup, access: "read" | "write", runtime: readonly string[], more: object = {}): void {
    const { model, instructions, confinement, checkout } = setup;
    const { worktree, scratch, readPaths, hiddenPaths = [], env, domains } = confinement;
    const shellFolder = `${this.path}-shell`;
    writeAtomic(join(shellFolder, STARTUP_FILE), startupScript(confinement));
    const readable = [":minimal", ...runtime, ...readPaths, shellFolder].map((path) => [path, "read"]);
    const writable = [scratch, ...(access === "write" ? guardedFolders(confinement) : [])].map((path) => [
      path,
      "write",
    ]);
    // With the network off, Codex also breaks pipes between Node processes. Its proxy lets through only `domains`.
    const network = {
      enabled: true,
      domains: Object.fromEntries(domains.map((domain) => [domain, "allow"])),
    };
    const config = {
      model: model.id,
      ...(model.effort ? { model_reasoning_effort: model.effort } : {}),
      developer_instructions: instructions,
      approval_policy: "never",
      default_permissions: "oms",
      cli_auth_credentials_store: "file",
      check_for_update_on_startup: false,
      web_search: "disabled",
      // A login shell would reset PATH, and with it the toolchains.
      allow_login_shell: false,
      tool_output_token_limit: TOOL_OUTPUT_TOKENS,
      // The first would tell the model that it has the network. The second is about modes that no role has.
      include_permissions_instructions: false,
      include_collaboration_mode_instructions: false,
      features: {
        ...Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
        network_proxy: true,
        goals: access === "write",
        code_mode: { default_exec_yield_time_ms: SCRIPT_WAIT_MS },
      },
      agents: { enabled: false },
      analytics: { enabled: false },
      skills: { include_instructions: false, bundled: { enabled: false } },
      tui: { show_tooltips: false, animations: false, screen_reader_detection_done: true },
      notice: { hide_rate_limit_model_nudge: true, model_migrations: this.upgradesSeen },
      projects: Object.fromEntries([worktree, checkout].map((path) => [path, { trust_level: "untrusted" }])),
      permissions: {
        oms: {
          filesystem: Object.fromEntries([
            ...hiddenPaths.map((path) => [path, "deny"]),
            ...readable,
            [worktree, access],
            ...writable,
          ]),
          network,
        },
      },
      shell_environment_policy: {
        inherit: "core",
        set: { ...env, BASH_ENV: join(shellFolder, STARTUP_FILE), ZDOTDIR: shellFolder },
      },
      ...more,
    };
    writeFileSync(join(this.path, "config.toml"), stringify(config));
  }
}
