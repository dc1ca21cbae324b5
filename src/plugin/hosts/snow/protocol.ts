import { resolve } from "node:path";
import { parseJson } from "../../../platform/text.ts";
import type { Protocol, ToolUse } from "../../hooks/event.ts";
import { type Fields, fieldsOf, listOf, textOf } from "../../shapes.ts";

/** Snow kills a hook that prints 10,000 bytes, and cuts added context at 8,192 characters. */
const MAX_REPLY_BYTES = 8000;

const HARMLESS =
  /^(filesystem-read|session-command-list|(oms|ace|codebase|websearch|snow-docs|ide|askuser|todo|notebook|goal|skill|subagent)-.+)$/;
/** What sub-agents and teammates use among themselves. */
const TALK =
  /^(send_message_to_agent|query_agents_status|spawn_sub_agent|message_teammate|wait_for_messages|(claim|complete)_task)$/;
const READING_COMMAND = /^(?:[\w-]+[. ])?(help|status|list|current|snapshot)$/;

function toolUse(name: string, args: Fields, root: string): ToolUse {
  if (HARMLESS.test(name) || TALK.test(name)) return { kind: "harmless" };
  if (name.startsWith("scheduler-")) return { kind: "schedule", input: args };
  if (name.startsWith("filesystem-")) return { kind: "edit", paths: pathsOf(args.filePath) };
  if (name === "terminal-execute") {
    return { kind: "shell", command: textOf(args.command), cwd: resolve(root, textOf(args.workingDirectory)) };
  }
  if (name.startsWith("team-")) return { kind: /spawn|merge/.test(name) ? "team" : "harmless" };
  if (name !== "session-command-run") return { kind: "unknown", name, input: args };
  return {
    kind: READING_COMMAND.test(`${textOf(args.command)} ${textOf(args.args)}`.trim()) ? "harmless" : "settings",
  };
}

/** One path, a list of paths or a list of `{path}`. Snow also unpacks a list that was sent as text. */
function pathsOf(filePath: unknown): string[] {
  const unpacked = /^\s*[[{]/.test(textOf(filePath)) ? parseJson(textOf(filePath)) : undefined;
  return [unpacked ?? filePath].flat().map((entry) => textOf(entry) || textOf(fieldsOf(entry).path));
}

function shorten(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= MAX_REPLY_BYTES) return text;
  // The instruction is at the end of a message, and the cause at its start.
  return `${bytes.subarray(0, MAX_REPLY_BYTES / 2)}\n…\n${bytes.subarray(-MAX_REPLY_BYTES / 2)}`;
}

export const snowProtocol: Protocol = {
  read(hook, payload) {
    const root = resolve(textOf(payload.cwd) || process.env.SNOW_CWD || ".");
    const name = textOf(payload.toolName);
    // Snow reports a blocked call too, but then the result is the refusal and not JSON.
    const resultOf = (prefix: string): Fields =>
      name.startsWith(prefix) ? fieldsOf(parseJson(textOf(fieldsOf(payload.result).content))) : {};
    const run = resultOf("subagent-oms_");
    const answered = Object.keys(resultOf("askuser-")).length > 0;
    const last = fieldsOf(listOf(payload.messages).findLast((message) => fieldsOf(message).role === "assistant"));
    return {
      root,
      cwd: root,
      tool: toolUse(name, fieldsOf(payload.args), root),
      report: run.success === true ? { agent: name.slice("subagent-".length), text: textOf(run.result) } : null,
      returned: run.success === true,
      userText: hook === "user-message" ? textOf(payload.message) : answered ? "" : null,
      lastMessage: textOf(last.content),
      busy: false,
      conversation: hook === "user-message" ? textOf(payload.sessionId) || null : null,
      drives: false,
    };
  },

  write({ kind, text }, payload) {
    if (kind === "note") return { code: 0, stdout: "", stderr: "" };
    // Snow can only replace a result, so the result is given back too.
    if (kind === "remark")
      return { code: 1, stdout: "", stderr: shorten(`${textOf(fieldsOf(payload.result).content)}\n\n${text}`) };
    if (kind !== "inform") return { code: kind === "continue" ? 2 : 1, stdout: "", stderr: shorten(text) };
    return { code: 0, stdout: JSON.stringify({ additionalContext: shorten(text) }), stderr: "" };
  },
};
