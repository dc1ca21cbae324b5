/** How each provider refuses a model that it no longer has. */
export function retiredModel({ engine, model }) {
  const detail = `The '${model}' model is not supported when using Codex with a ChatGPT account.`;
  return engine === "codex"
    ? { status: 400, body: { detail } }
    : { status: 404, body: { type: "error", error: { type: "not_found_error", message: `model: ${model}` } } };
}
