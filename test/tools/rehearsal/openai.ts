// The Responses API, as far as Codex uses it. Its own tools are called from JavaScript, and OMS's directly.
import { randomUUID } from "node:crypto";

export const BRIDGE_PORT = 18080;

const CALL = "call_scripted_";
const USAGE = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };

const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n"));

const imagesOf = (content) =>
  (typeof content === "string" ? [] : content).flatMap(({ image_url }) => {
    const [, mediaType, data] = /^data:(.*?);base64,(.*)/.exec(image_url ?? "") ?? [];
    return data ? [{ mediaType, data }] : [];
  });

const toolName = (namespace, name) => (namespace && namespace !== "functions" ? `${namespace}__${name}` : name);

function messagesOf(item) {
  const { type, call_id: id, output } = item;
  if (type === "message") return [{ role: item.role, text: textOf(item.content), images: imagesOf(item.content) }];
  if (type === "function_call") {
    const call = toolName(item.namespace, item.name);
    return [{ role: "assistant", id, text: "", call, input: JSON.parse(item.arguments) }];
  }
  if (type === "function_call_output") {
    // A goal's objective comes in this form too, whenever it has changed.
    const role = id?.startsWith(CALL) ? "tool" : "user";
    return [{ role, id, text: textOf(output).replace(/^Wall time.*\nOutput:\n+/, ""), images: imagesOf(output) }];
  }
  if (type === "custom_tool_call") return [{ role: "assistant", id, text: item.input, call: item.name }];
  return type === "custom_tool_call_output"
    ? [{ role: "tool", id, text: textOf(output), images: imagesOf(output) }]
    : [];
}

/** `script` is JavaScript as it stands. A call waits for its command, as Codex's models are told to. */
function itemOf({ text, call, input = {}, script }, { definitions }) {
  const id = randomUUID();
  const call_id = CALL + id;
  const [, namespace, name] = /^(?:(.*)__)?(.*)/.exec(call);
  if (namespace === "mcp__oms" || definitions.some((tool) => tool.name === call && tool.schema))
    return { type: "function_call", call_id, namespace, name, arguments: JSON.stringify(input) };
  if (!call && !script)
    return { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text }] };
  const program = `let result = await tools.${call}(${JSON.stringify(input)}).catch(String);
    text(result?.output ?? result);
    while (result?.session_id) {
      result = await tools.write_stdin({ session_id: result.session_id });
      text(result.output);
    }`;
  return { type: "custom_tool_call", call_id, name: "exec", input: script ?? program };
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
    const namespaces = body.input.flatMap((item) => (item.type === "additional_tools" ? item.tools : []));
    const definitions = namespaces.flatMap((namespace) =>
      (namespace.tools ?? []).map(({ name, description, parameters }) => ({
        name: toolName(namespace.name, name),
        description,
        schema: parameters,
      })),
    );
    const schemas = Object.fromEntries(definitions.map(({ name, schema }) => [name, schema]));
    const developer = messages.flatMap(({ role, text }) => (role === "developer" ? [text] : []));
    const inScripts = JSON.stringify(namespaces).matchAll(/declare const tools: \{ (\w+)/g);
    return {
      engine: "codex",
      model: body.model,
      session: body.prompt_cache_key,
      system: developer.join("\n"),
      systemParts: [body.instructions, ...developer].filter(Boolean),
      definitions,
      tools: [...Object.keys(schemas), ...[...inScripts].map(([, name]) => name)],
      schemas,
      schema: body.text?.format?.schema,
      messages: messages.filter(({ role }) => role !== "developer"),
      headers,
      body,
    };
  },

  housekeeping: (turn) => (turn.schema?.properties?.title ? { text: '{"title":"Rehearsal"}' } : null),

  firstEvent: () => ({ type: "response.created", response: { id: randomUUID() } }),

  heartbeat: { type: "response.in_progress" },

  events: (parts, turn) => [
    ...parts.map((part) => ({ type: "response.output_item.done", item: itemOf(part, turn) })),
    { type: "response.completed", response: { id: randomUUID(), usage: USAGE } },
  ],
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
