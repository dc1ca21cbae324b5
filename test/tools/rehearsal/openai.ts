// The Responses API, as far as Codex uses it. Its models only run JavaScript, so a call is wrapped in some.
import { randomUUID } from "node:crypto";

export const BRIDGE_PORT = 18080;

const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n"));

function messagesOf(item) {
  if (item.type === "message") return [{ role: item.role, text: textOf(item.content) }];
  // A goal's objective comes in this form, whenever it has changed.
  if (item.type === "function_call_output") return [{ role: "user", text: textOf(item.output) }];
  if (item.type === "custom_tool_call") return [{ role: "assistant", text: item.input, call: item.name }];
  return item.type === "custom_tool_call_output" ? [{ role: "tool", text: textOf(item.output) }] : [];
}

export const openai = {
  sideReply(url) {
    if (url.endsWith("/responses")) return null;
    if (url.endsWith("/oauth/token"))
      return { status: 200, body: codexTokens(Date.now() + 86_400_000, "dummy-codex-refreshed") };
    if (!url.includes("/wham/accounts/check")) return { status: 404 };
    const origin = `https://127.0.0.1:${BRIDGE_PORT}`;
    const account = { id: "acct", workspace_backend_origin: origin, account_routing_override: "NO_CONSTRAINT" };
    return { status: 200, body: { accounts: [account] } };
  },

  readTurn(body, headers) {
    const messages = body.input.flatMap(messagesOf);
    const offered = JSON.stringify(body.input.filter((item) => item.type === "additional_tools"));
    return {
      engine: "codex",
      model: body.model,
      session: body.prompt_cache_key,
      system: messages.flatMap(({ role, text }) => (role === "developer" ? [text] : [])).join("\n"),
      tools: [...new Set(offered.match(/\b(mcp__\w+|goals__\w+|exec_command|apply_patch)\b/g))],
      schema: body.text?.format?.schema,
      messages: messages.filter(({ role }) => role !== "developer"),
      headers,
      body,
    };
  },

  housekeeping: (turn) => (turn.schema?.properties?.title ? { text: '{"title":"Rehearsal"}' } : null),

  events(reply) {
    const id = randomUUID();
    const program = `let result = await tools.${reply.call}(${JSON.stringify(reply.input ?? {})}).catch(String);
      text(result?.output ?? result?.content?.[0]?.text ?? result);
      while (result?.session_id) {
        result = await tools.write_stdin({ session_id: result.session_id });
        text(result.output);
      }`;
    const item = reply.call
      ? {
          type: "custom_tool_call",
          call_id: `call_${id}`,
          name: "exec",
          input: `// @exec: {"yield_time_ms": 600000}\n${program}`,
        }
      : { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text: reply.text }] };
    const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

/** The headers by which a subscription reports its allowance. */
export const codexAllowance = ({ resetsAt }) => ({
  "x-codex-primary-used-percent": "100",
  "x-codex-primary-window-minutes": "300",
  "x-codex-primary-reset-at": resetsAt,
});

export function codexTokens(expiresAt, refresh_token) {
  const account = { chatgpt_plan_type: "plus", chatgpt_account_id: "acct", chatgpt_user_id: "user" };
  const claims = {
    exp: Math.floor(expiresAt / 1000),
    email: "operator@example.com",
    "https://api.openai.com/auth": account,
  };
  const token = [{ alg: "none" }, claims, "unsigned"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return { id_token: token, access_token: token, refresh_token };
}
