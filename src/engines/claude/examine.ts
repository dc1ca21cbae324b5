import { unwatchFile, watchFile } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { attempt } from "../../platform/errors.ts";
import { readIfPresent } from "../../platform/files.ts";
import type { HealthCheck } from "../../platform/health-check.ts";
import { oneLine, parseJson } from "../../platform/text.ts";
import { Interruption } from "../engine.ts";
import { judgeSandbox, judgeVersion } from "../environment.ts";
import { COMMON_SETTINGS, claudeEnvironment, ISOLATION_FLAGS, workerProfile } from "./settings.ts";

const TESTED_VERSION = "2.1.358";
const INSTALL = "npm install --global @anthropic-ai/claude-code";
const TIMEOUT_MS = 60_000;

/**
 * Claude runs a command only for a model, so this does what it does: inside bubblewrap, its seccomp helper makes a second
 * user namespace, and in that a process and a mount namespace. Root can map itself there only with this capability.
 */
const NESTED_SANDBOX = [
  ...["--unshare-user", "--unshare-pid", "--unshare-net", "--die-with-parent", "--cap-drop", "ALL"],
  ...(process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
  ...["unshare", "--map-root-user", "--pid", "--mount", "--fork", "true"],
];

const statusSchema = z.object({
  authMethod: z.string(),
  apiProvider: z.string(),
  subscriptionType: z.string().nullish(),
});

const runClaude = (cwd: string, args: string[]) =>
  execa("claude", args, {
    cwd,
    env: claudeEnvironment(),
    extendEnv: false,
    reject: false,
    stdin: "ignore",
    timeout: TIMEOUT_MS,
  });

const accountFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
const hasStoredKey = (): boolean => readIfPresent(accountFile())?.includes('"primaryApiKey"') ?? false;

/** The operator can switch to a Console login at any time. Asking Claude is slow, so it is asked only if it has a key. */
export async function refuseBilledLogin(cwd: string): Promise<void> {
  if (!hasStoredKey()) return;
  const { stdout } = await runClaude(cwd, [...ISOLATION_FLAGS, "auth", "status"]);
  const { data } = statusSchema.safeParse(parseJson(stdout));
  const { status, detail, fix } = judgeLogin(data ?? { authMethod: "none", apiProvider: "" });
  if (status !== "ok") throw new Interruption("login", `${detail}\n${fix}`);
}

/** Calls `onKey` when a Console login stores a key while Claude runs. Returns its undo. */
export function watchForKey(onKey: () => void): () => void {
  if (hasStoredKey()) return () => {};
  const look = (): void => {
    if (attempt(hasStoredKey)) onKey();
  };
  watchFile(accountFile(), { interval: 500, persistent: false }, look);
  return () => unwatchFile(accountFile(), look);
}

export async function examineClaude(scratch: string): Promise<HealthCheck[]> {
  const run = (args: string[]) => runClaude(scratch, args);
  const profile = workerProfile(
    { worktree: scratch, gitDir: scratch, scratch, readPaths: [], env: {}, domains: [] },
    scratch,
    "",
    scratch,
  );
  const settings = ["--settings", JSON.stringify({ ...COMMON_SETTINGS, ...profile.settings })];
  const [version, status, sandbox] = await Promise.all([
    run(["--version"]),
    run([...settings, ...ISOLATION_FLAGS, "--system-prompt-snapshot", "off", "auth", "status"]),
    execa("bwrap", NESTED_SANDBOX, { reject: false, stdin: "ignore", timeout: TIMEOUT_MS }),
  ]);
  const found = judgeVersion(
    "claude",
    version.stdout || version.stderr || (version.shortMessage ?? ""),
    TESTED_VERSION,
    INSTALL,
  );
  if (found.status === "fail") return [found];
  const { data } = statusSchema.safeParse(parseJson(status.stdout));
  if (!data) {
    const detail = `Claude Code does not take OMS's settings: ${oneLine(status.stderr || status.stdout, 300)}`;
    return [found, { name: "claude settings", status: "fail", detail, fix: `${INSTALL}@${TESTED_VERSION}` }];
  }
  return [
    found,
    { name: "claude settings", status: "ok", detail: "accepted", fix: "" },
    judgeLogin(data),
    judgeSandbox("claude sandbox", sandbox),
  ];
}

function judgeLogin({ authMethod, apiProvider, subscriptionType }: z.infer<typeof statusSchema>): HealthCheck {
  const name = "claude login";
  if (apiProvider === "firstParty" && (authMethod === "claude.ai" || authMethod === "oauth_token")) {
    return { name, status: "ok", detail: `subscription (${subscriptionType ?? "token"})`, fix: "" };
  }
  const detail =
    authMethod === "none"
      ? "Claude Code is not logged in to a subscription. OMS never passes it an API key."
      : `Claude Code is logged in with ${authMethod}, which is billed by use.`;
  return { name, status: "fail", detail, fix: "Run `claude auth login`, and choose your Claude subscription." };
}
