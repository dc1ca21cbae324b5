import type { HookName } from "../hosts/host.ts";
import type { Fields } from "../shapes.ts";

/** What a tool call can do to files, whichever host spells it. */
export type ToolUse =
  | { kind: "harmless" }
  | { kind: "edit"; paths: string[] }
  | { kind: "shell"; command: string; cwd: string }
  /** Spawns a teammate, or merges one's work. */
  | { kind: "team" }
  /** Changes the host's own settings, which include the plugin's hooks. */
  | { kind: "settings" }
  /** Has the host send a prompt later, which it may report as the user's own message. */
  | { kind: "schedule"; input: unknown }
  | { kind: "unknown"; name: string; input: unknown };

export interface HookEvent {
  /** The project's folder. */
  root: string;
  /** Where relative paths start. */
  cwd: string;
  tool: ToolUse;
  /** The last message of a sub-agent that ran to its end. */
  report: { agent: string; text: string } | null;
  /** The lead is handed what a sub-agent or other background work returned. */
  returned: boolean;
  /** What the user typed, or "" for an answer in the host's own dialog. Null when nobody spoke. */
  userText: string | null;
  /** The model's last words before it stopped. */
  lastMessage: string;
  /** The host will wake the model by itself when work in the background ends, or with a message that it holds. */
  busy: boolean;
  /** Names the conversation, on a host that tells. */
  conversation: string | null;
  /** The call is one by which a conversation starts or takes over the session. */
  drives: boolean;
}

/**
 * `refuse` blocks a tool, `remark` adds to its result, `inform` adds to the user's message, and `continue` starts a turn.
 * `warn` tells the user of a fault, and `note` tells them where things stand, on a host that can.
 */
export type Reply = { kind: "refuse" | "remark" | "inform" | "continue" | "warn" | "note"; text: string } | null;

export interface HookOutput {
  code: number;
  stdout: string;
  stderr: string;
}

/** One host's hook contract. `read` takes any object, and never throws. */
export interface Protocol {
  read(hook: HookName, payload: Fields): HookEvent;
  write(reply: NonNullable<Reply>, payload: Fields): HookOutput;
}
