import { execa } from "execa";
import type { HealthCheck } from "../../platform/health-check.ts";
import { judgeSandbox, sandboxFault } from "../environment.ts";
import type { CodexHome } from "./home.ts";

/** Runs an empty command with the permissions that `home` is configured with. No model is called. */
export async function trySandbox(home: CodexHome, worktree: string): Promise<HealthCheck> {
  const args = ["sandbox", "-P", "oms", "-C", worktree, "--", "true"];
  const options = { env: home.env, extendEnv: false, reject: false, stdin: "ignore", timeout: 60_000 } as const;
  return judgeSandbox("codex sandbox", await execa("codex", args, options));
}

/** A model whose every command fails would spend its requests, and the ticket's attempts, on a fault that is not its own. */
export async function requireSandbox(home: CodexHome, worktree: string): Promise<void> {
  const check = await trySandbox(home, worktree);
  if (check.status === "fail") throw sandboxFault(check);
}
