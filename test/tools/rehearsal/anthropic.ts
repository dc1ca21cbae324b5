// The Messages API, as far as Claude Code uses it.
import { randomUUID } from "node:crypto";

const USAGE = { input_tokens: 100, output_tokens: 20 };

const newId = () => randomUUID().replaceAll("-", "");
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("\n");

const imagesOf = (content) =>
  blocksOf(content).flatMap(({ type, source }) =>
    type === "image" ? [{ mediaType: source.media_type, data: source.data }] : [],
  );

function messagesOf({ role, content }) {
  return blocksOf(content).flatMap((block) => {
    if (block.type === "tool_result") {
      const { tool_use_id: id, content, is_error } = block;
      return [{ role: "tool", id, text: textOf(content), images: imagesOf(content), failed: !!is_error }];
    }
    if (block.type === "tool_use") return [{ role, id: block.id, text: "", call: block.name, input: block.input }];
    if (block.type === "image") return [{ role, text: "", images: imagesOf([block]) }];
    return block.type === "text" ? [{ role, text: block.text }] : [];
  });
}

function blockEvents({ text, call, input = {} }, index) {
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${newId()}`, name: call, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ];
  return [
    { type: "content_block_start", index, content_block: block },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

export const anthropic = {
  sideReply: (url) => (/\/v1\/messages(\?|$)/.test(url) ? null : { status: 404 }),

  readTurn: (body, headers) => ({
    engine: "claude",
    model: body.model,
    session: headers["x-claude-code-session-id"],
    system: textOf(body.system),
    systemParts: blocksOf(body.system).flatMap(({ text }) => (text.startsWith("x-anthropic-billing") ? [] : [text])),
    definitions: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      schema: input_schema,
    })),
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

  firstEvent: ({ model }) => ({
    type: "message_start",
    message: { id: `msg_${newId()}`, type: "message", role: "assistant", model, content: [], usage: USAGE },
  }),

  heartbeat: { type: "ping" },

  events: (parts) => [
    ...parts.flatMap(blockEvents),
    {
      type: "message_delta",
      delta: { stop_reason: parts.some(({ call }) => call) ? "tool_use" : "end_turn" },
      usage: USAGE,
    },
    { type: "message_stop" },
  ],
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
