// The two model endpoints, on a Unix socket that the shims bridge into the CLIs' own loopback.
//
// A responder gets each request as a turn, { engine, model, session, system, tools, messages, body }, in which a
// message is { role: "user" | "assistant" | "tool", text }. It answers with one of:
//   { text }  { call, input }  { status, headers, body }  { cut: true }  { hang: true }
// Any answer may carry `headers`.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import { openai } from "./openai.ts";

export async function startEndpoint(socketPath, respond) {
  const turns = [];
  const failures = [];
  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      // A CLI that is killed in mid-request is ordinary here.
      if (error.code !== "ECONNRESET") failures.push(error);
      response.destroy();
    });
  });

  async function serve(request, response) {
    const raw = (await buffer(request)).toString();
    const provider = request.url.startsWith("/anthropic") ? anthropic : openai;
    const side = provider.sideReply(request.url);
    if (side) return sendJson(response, side);
    const turn = { ...provider.readTurn(JSON.parse(raw), request.headers), at: Date.now() };
    turns.push(turn);
    const reply = provider.housekeeping(turn) ?? (await respond(turn));
    if (reply.hang) return;
    if (reply.status) return sendJson(response, reply);
    response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
    const events = provider.events(reply.cut ? { text: "cut" } : reply, turn);
    const lines = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    if (reply.cut) response.write(lines[0], () => response.destroy());
    else response.end(lines.join(""));
  }

  await new Promise((resolve) => server.listen(socketPath, resolve));
  return {
    turns,
    failures,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function sendJson(response, { status, headers, body }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body ?? {}));
}
