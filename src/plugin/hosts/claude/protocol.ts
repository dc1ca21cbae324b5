import { resolve } from "node:path";
import type { Protocol, Reply, ToolUse } from "../../hooks/event.ts";
import { type Fields, fieldsOf, listOf, textOf } from "../../shapes.ts";
import type { HookName } from "../host.ts";
import { hasQueuedMessage } from "./queue.ts";

const HARMLESS =
  /^(Read|Glob|Grep|LSP|WebSearch|WebFetch|Agent|Task\w*|Todo\w+|Skill|ToolSearch|AskUserQuestion|(Enter|Exit)PlanMode|SendMessage|ReportFindings|mcp__(plugin_oms_)?oms__.+)$/;

function toolUse(name: string, input: Fields, cwd: string): ToolUse {
  if (HARMLESS.test(name)) return { kind: "harmless" };
  if (/^(ScheduleWakeup|Cron\w+)$/.test(name)) return { kind: "schedule", input };
  if (/^(Write|Edit|MultiEdit|NotebookEdit)$/.test(name)) {
    return { kind: "edit", paths: [textOf(input.file_path) || textOf(input.notebook_path)] };
  }
  if (/^(Bash|PowerShell|Monitor)$/.test(name)) return { kind: "shell", command: textOf(input.command), cwd };
  return { kind: "unknown", name, input };
}

function userTextOf(hook: HookName, payload: Fields): string | null {
  // Claude Code reports finished background work through the same hook as a typed message.
  if (hook === "user-message")
    return textOf(payload.prompt).startsWith("<task-notification>") ? null : textOf(payload.prompt);
  return payload.hook_event_name === "PostToolUse" && payload.tool_name === "AskUserQuestion" ? "" : null;
}

function answer({ kind, text }: NonNullable<Reply>, payload: Fields): Fields {
  switch (kind) {
    case "refuse":
      return {
        hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: text },
      };
    case "remark":
      return { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: text } };
    case "inform":
      return { hookSpecificOutput: { hookEventName: "UserPromptSubmit", additionalContext: text } };
    case "continue":
      return { decision: "block", reason: text };
    case "warn":
    case "note":
      return { systemMessage: text };
  }
}

export const claudeProtocol: Protocol = {
  read(hook, payload) {
    const cwd = resolve(textOf(payload.cwd) || ".");
    const name = textOf(payload.tool_name);
    const lastMessage = textOf(payload.last_assistant_message);
    return {
      // The payload's folder follows the shell's `cd`.
      root: process.env.CLAUDE_PROJECT_DIR || cwd,
      cwd,
      tool: toolUse(name, fieldsOf(payload.tool_input), cwd),
      report:
        hook === "agent-stop" ? { agent: textOf(payload.agent_type).replace(/^oms:/, ""), text: lastMessage } : null,
      returned:
        hook === "user-message"
          ? userTextOf(hook, payload) === null
          : hook === "after-tool" && /^(Agent|Task|TaskOutput)$/.test(name),
      userText: userTextOf(hook, payload),
      lastMessage,
      // A server in the background never ends, so nothing would wake the model.
      busy:
        listOf(payload.background_tasks).some((task) => !/^(shell|monitor)$/.test(textOf(fieldsOf(task).type))) ||
        (hook === "stop" && hasQueuedMessage(textOf(payload.transcript_path))),
      conversation: textOf(payload.session_id) || null,
      drives:
        payload.hook_event_name === "PostToolUse" &&
        /^mcp__(plugin_oms_)?oms__(start|resume|set-stage)$/.test(name) &&
        fieldsOf(payload.tool_input).action !== "preview",
    };
  },

  write: (reply, payload) => ({ code: 0, stdout: JSON.stringify(answer(reply, payload)), stderr: "" }),
};
