import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Tokens } from "../../campaign/job/events.ts";
import type { Activity } from "../activity.ts";
import { RecordTail } from "../cli-process.ts";
import { Interruption, type Listener, parkUntil, refusal } from "../engine.ts";
import type { CodexHome } from "./home.ts";

const window = z.object({ used_percent: z.number(), resets_at: z.number().nullish() }).nullish();
const kindSchema = z.object({ payload: z.object({ type: z.string() }) });
const turnSchema = z.object({ type: z.literal("turn_context"), payload: z.object({ model: z.string() }) });
const ACTIVITY_AFTER: Record<string, Activity> = {
  task_started: "thinking",
  custom_tool_call: "command",
  function_call: "command",
  custom_tool_call_output: "thinking",
  function_call_output: "thinking",
  // An active goal starts the next turn at once, so a pause after either is someone's doing.
  task_complete: "interrupted",
  turn_aborted: "interrupted",
};
const lineSchema = z.object({
  type: z.literal("event_msg"),
  payload: z.discriminatedUnion("type", [
    z.object({
      type: z.literal("token_count"),
      info: z
        .object({ total_token_usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }) })
        .nullish(),
      rate_limits: z
        .object({
          limit_id: z.string().nullish(),
          limit_name: z.string().nullish(),
          primary: window,
          secondary: window,
        })
        .nullish(),
    }),
    z.object({
      type: z.literal("task_complete"),
      error: z.object({ message: z.string(), codex_error_info: z.unknown().optional() }).nullish(),
    }),
  ]),
});

/**
 * Codex's own record of one thread. It fires no hook on an error, and its banner has no time zone, can be printed by
 * any command, and is replayed on resume. So the screen is never read for trouble: this record is.
 */
export class Rollout {
  tokens: Tokens | null = null;
  /** As of the last call of `trouble`. */
  activity: Activity = "thinking";
  private tail: RecordTail | undefined;
  private spentUntil: number | undefined;
  private model: string | undefined;

  constructor(
    private readonly home: CodexHome,
    private readonly thread: string,
    age: "new" | "resumed" = "resumed",
  ) {
    if (age === "new") return;
    // What is there already belongs to an earlier launch.
    this.trouble({ onAllowanceUsed() {} });
    this.spentUntil = undefined;
    this.activity = "thinking";
  }

  get exists(): boolean {
    return this.find() !== undefined;
  }

  /** What has gone wrong since the last call, if anything. */
  trouble(listener: Pick<Listener, "onAllowanceUsed">): Interruption | null {
    let trouble: Interruption | null = null;
    const park = (message: string): Interruption => {
      listener.onAllowanceUsed(parkUntil(this.spentUntil), message);
      return new Interruption("quota", message);
    };
    for (const line of this.find()?.read() ?? []) {
      this.activity = ACTIVITY_AFTER[kindSchema.safeParse(line).data?.payload.type ?? ""] ?? this.activity;
      this.model = turnSchema.safeParse(line).data?.payload.model.toLowerCase() ?? this.model;
      const payload = lineSchema.safeParse(line).data?.payload;
      if (payload?.type === "token_count") {
        const usage = payload.info?.total_token_usage;
        if (usage) this.tokens = { input: usage.input_tokens, output: usage.output_tokens };
        // A limit on one model bears that model's name. Any other belongs to another model or product.
        const { limit_id, limit_name } = payload.rate_limits ?? {};
        if ((limit_id ?? "codex") !== "codex" && (!limit_name || limit_name.toLowerCase() !== this.model)) continue;
        const spent = [payload.rate_limits?.primary, payload.rate_limits?.secondary].filter(
          (one) => one && one.used_percent >= 100,
        );
        this.spentUntil = Math.max(0, ...spent.map((one) => one?.resets_at ?? 0)) || undefined;
        // With credits on the account, Codex would go on and be billed.
        if ((this.spentUntil ?? 0) * 1000 > Date.now()) trouble = park("Codex reports its allowance used up.");
      } else if (payload?.error) {
        const { message, codex_error_info } = payload.error;
        trouble = codex_error_info === "usage_limit_exceeded" ? park(message) : providerTrouble(message);
      }
    }
    return trouble;
  }

  private find(): RecordTail | undefined {
    const sessions = join(this.home.path, "sessions");
    if (this.tail || !existsSync(sessions)) return this.tail;
    const file = readdirSync(sessions, { recursive: true, encoding: "utf8" }).find((name) =>
      name.endsWith(`${this.thread}.jsonl`),
    );
    this.tail = file ? new RecordTail(join(sessions, file)) : undefined;
    return this.tail;
  }
}

export function providerTrouble(message: string): Interruption {
  const isLogin = /\b401\b|unauthorized|(log|sign) in again|refresh token/i.test(message);
  if (isLogin) return new Interruption("login", `${message}\nLog in again in another terminal: codex login`);
  // Codex words a status of 400 as the reply's body alone.
  const isRefused = /^\s*\{|\bstatus:? (400|404|422)\b/.test(message);
  return isRefused ? refusal(message) : new Interruption("outage", message);
}
