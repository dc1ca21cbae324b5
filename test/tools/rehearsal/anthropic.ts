// The Messages API, as far as Claude Code uses it.
import { randomUUID } from "node:crypto";

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("\n");

function messagesOf({ role, content }) {
  return blocksOf(content).flatMap((block) => {
    if (block.type === "tool_result") return [{ role: "tool", text: textOf(block.content), failed: !!block.is_error }];
    if (block.type === "tool_use") return [{ role, text: "", call: block.name, input: block.input }];
    return block.type === "text" ? [{ role, text: block.text }] : [];
  });
}

export const anthropic = {
  sideReply: (url) => (/\/v1\/messages(\?|$)/.test(url) ? null : { status: 404 }),

  readTurn: (body, headers) => ({
    engine: "claude",
    model: body.model,
    session: headers["x-claude-code-session-id"],
    system: textOf(body.system),
    tools: (body.tools ?? []).map((tool) => tool.name),
    schemas: Object.fromEntries((body.tools ?? []).map((tool) => [tool.name, tool.input_schema])),
    messages: body.messages.flatMap(messagesOf),
    headers,
    body,
  }),

  /** Requests that the CLI makes for itself: a title, a quota probe, a summary for compaction. */
  housekeeping(turn) {
    if (turn.body.output_config?.format) return { text: '{"title":"Rehearsal"}' };
    if (turn.body.max_tokens === 1) return { text: "." };
    const asksForSummary = turn.messages.findLast(({ role }) => role === "user")?.text.includes("<summary>\n");
    return asksForSummary ? { text: "<summary>A campaign is under way.</summary>" } : null;
  },

  events(reply, turn) {
    const id = randomUUID().replaceAll("-", "");
    const [block, delta] = reply.call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: reply.call, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(reply.input ?? {}) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: reply.text },
        ];
    const usage = { input_tokens: 100, output_tokens: 20 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: turn.model, content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: reply.call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** The headers by which a subscription reports its allowance. */
export function claudeAllowance({ resetsAt, status = "rejected", window = "five_hour", overage = "rejected" }) {
  const short = window === "five_hour" ? "5h" : "7d";
  const values = {
    status,
    reset: resetsAt,
    "representative-claim": window,
    [`${short}-utilization`]: "1.0",
    [`${short}-reset`]: resetsAt,
    "overage-status": overage,
  };
  return limitHeaders(values);
}

/** One model's weekly limit is reached, the two shared windows are not, and extra usage pays. */
export function claudeModelLimit({ resetsAt }) {
  return limitHeaders({
    ...{ status: "rejected", reset: resetsAt, "representative-claim": "seven_day_sonnet", "overage-status": "allowed" },
    ...{ "5h-utilization": "0.2", "5h-reset": resetsAt - 1000, "7d-utilization": "0.4", "7d-reset": resetsAt },
  });
}

const limitHeaders = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`anthropic-ratelimit-unified-${key}`, value]));
