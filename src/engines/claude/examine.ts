import { execa } from "execa";
import { z } from "zod";
import type { HealthCheck } from "../../platform/health-check.ts";
import { oneLine, parseJson } from "../../platform/text.ts";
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

export async function examineClaude(scratch: string): Promise<HealthCheck[]> {
  const run = (args: string[]) =>
    execa("claude", args, {
      cwd: scratch,
      env: claudeEnvironment(),
      extendEnv: false,
      reject: false,
      stdin: "ignore",
      timeout: TIMEOUT_MS,
    });
  const profile = workerProfile(
    { worktree: scratch, gitDir: scratch, scratch, readPaths: [], env: {}, domains: [] },
    scratch,
    "",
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
