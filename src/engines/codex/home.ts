// A private CODEX_HOME for each job. The operator's own config, plugins and history play no part in it.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { statsOf } from "../../platform/folders.ts";
import type { Conversation } from "../engine.ts";
import { providerEnvironment } from "../environment.ts";
import { toolCommand } from "../tools.ts";

/** Each of these reaches outside the sandbox, outlives the pane, or is billed apart. */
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
];

/** Codex offers a newer model in a dialog unless the offer counts as seen. These are the shipped roster's. */
const UPGRADES_SEEN = {
  "gpt-5.6-sol": "gpt-6-sol",
  "gpt-5.6-terra": "gpt-6-sol",
};

/** Codex keeps these read-only in a writable folder, unless each is named. It reads no setting from an untrusted project. */
const GUARDED_FOLDERS = [".agents", ".codex", ".aws"];

/** Each is made first, so that it is a mount which no command can swap for a link. One that is a link gets nothing. */
function guardedFolders(worktree: string): string[] {
  const folders = GUARDED_FOLDERS.map((name) => join(worktree, name));
  for (const folder of folders) if (!statsOf(folder)) mkdirSync(folder);
  return folders.filter((folder) => statsOf(folder)?.isDirectory());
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
  };
  return { mcp_servers: { oms } };
}

export type Setup = Pick<Conversation, "model" | "instructions" | "confinement" | "checkout">;

export class CodexHome {
  readonly path: string;
  readonly env: Record<string, string>;

  constructor(controlFolder: string) {
    this.path = join(controlFolder, "codex");
    // Codex makes no helper programs when its home is inside its temp folder, so it gets a temp folder of its own.
    const temp = join(controlFolder, "tmp");
    for (const folder of [this.path, temp]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.env = { ...providerEnvironment(["CODEX_CA_CERTIFICATE"]), CODEX_HOME: this.path, TMPDIR: temp };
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
    const { worktree, scratch, readPaths, env, domains } = confinement;
    const readable = [":minimal", ...runtime, ...readPaths].map((path) => [path, "read"]);
    const writable = [scratch, ...(access === "write" ? guardedFolders(worktree) : [])].map((path) => [path, "write"]);
    const network = {
      enabled: domains.length > 0,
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
      features: { ...Object.fromEntries(FEATURES_OFF.map((name) => [name, false])), network_proxy: network.enabled },
      agents: { enabled: false },
      analytics: { enabled: false },
      skills: { include_instructions: false, bundled: { enabled: false } },
      tui: { show_tooltips: false, animations: false, screen_reader_detection_done: true },
      notice: { hide_rate_limit_model_nudge: true, model_migrations: UPGRADES_SEEN },
      projects: Object.fromEntries([worktree, checkout].map((path) => [path, { trust_level: "untrusted" }])),
      permissions: {
        oms: { filesystem: Object.fromEntries([...readable, [worktree, access], ...writable]), network },
      },
      shell_environment_policy: { inherit: "core", set: env },
      ...more,
    };
    writeFileSync(join(this.path, "config.toml"), stringify(config));
  }
}
