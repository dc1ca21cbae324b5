// Codex's login is a file that the operator can replace at any time, so it is judged before every launch and during it.
import { join } from "node:path";
import { z } from "zod";
import { readIfPresent } from "../../platform/files.ts";
import type { HealthCheck } from "../../platform/health-check.ts";
import { findProgram } from "../../platform/programs.ts";
import { parseJson } from "../../platform/text.ts";
import { waitFor } from "../../platform/watch.ts";
import { Interruption } from "../engine.ts";
import { operatorCodexHome } from "./home.ts";

export const INSTALL = "npm install --global @openai/codex";
/** The login's file is empty for a moment during a refresh. */
const REFRESH_MS = 2000;
const BILLED = "Codex is logged in with a key, which is billed by use.";
const LOG_IN = "Run `codex -c cli_auth_credentials_store=file login`, and sign in with ChatGPT.";

const authSchema = z.object({
  auth_mode: z.string().nullish(),
  OPENAI_API_KEY: z.string().nullish(),
  tokens: z.object({}).nullish(),
});

/** Only a login in this file can be shared with a private home: the keyring's is bound to the home's path. */
const loginFile = (): string => join(operatorCodexHome(), "auth.json");

export function readLogin(): "subscription" | "billed" | "none" {
  const { data } = authSchema.safeParse(parseJson(readIfPresent(loginFile()) ?? ""));
  const mode = data?.auth_mode ?? (data?.OPENAI_API_KEY ? "apikey" : "chatgpt");
  return mode !== "chatgpt" ? "billed" : data?.tokens ? "subscription" : "none";
}

export function judgeLogin(): HealthCheck {
  const name = "codex login";
  const login = readLogin();
  if (login === "subscription") return { name, status: "ok", detail: "ChatGPT subscription", fix: "" };
  return {
    name,
    status: "fail",
    detail: login === "billed" ? BILLED : `Codex is not logged in: ${loginFile()} holds no login.`,
    fix: `${LOG_IN} Without Codex, set claude_only in ~/.oms/config/oms-config.json.`,
  };
}

/** While Codex runs, a missing login is left for it to report. */
export function billedLogin(): Interruption | null {
  return readLogin() === "billed" ? new Interruption("login", `${BILLED}\n${LOG_IN}`) : null;
}

export async function requireCodex(): Promise<void> {
  if (!findProgram("codex")) throw new Interruption("missing", `It is not on PATH. Run: ${INSTALL}`);
  const hasLogin = await waitFor(() => readLogin() !== "none", { timeoutMs: REFRESH_MS, everyMs: 100 });
  const trouble = hasLogin ? billedLogin() : new Interruption("login", `${loginFile()} holds none.\n${LOG_IN}`);
  if (trouble) throw trouble;
}
