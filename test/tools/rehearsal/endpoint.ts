// The two model endpoints, on a Unix socket that the shims bridge into the CLIs' own loopback.
//
// A responder gets each request as a turn, { engine, model, session, system, tools, messages, body }, in which a
// message is { role: "user" | "assistant" | "tool", text }. It answers with one of:
//   { text }  { call, input }  { status, headers, body }  { cut: true }  { hang: true }
// Any answer may carry `headers`, and { parts } is several texts and calls in one reply.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import { openai } from "./openai.ts";

const HEARTBEAT_MS = 10_000;

/**
 * `respond` also gets a signal that aborts if the CLI hangs up. With `keepAlive` the stream opens at once and carries
 * heartbeats, so that a reply may take any time. It can then be no error status.
 */
export async function startEndpoint(socketPath, respond, { keepAlive = false } = {}) {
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
    const open = (headers) => {
      response.writeHead(200, { "content-type": "text/event-stream", ...headers });
      return new Promise((sent) => response.write(eventText(provider.firstEvent(turn)), sent));
    };
    const hungUp = new AbortController();
    const heartbeat = keepAlive && setInterval(() => response.write(eventText(provider.heartbeat)), HEARTBEAT_MS);
    response.on("close", () => {
      clearInterval(heartbeat);
      hungUp.abort();
    });
    if (keepAlive) await open();
    const reply = provider.housekeeping(turn) ?? (await respond(turn, hungUp.signal));
    turn.reply = reply;
    clearInterval(heartbeat);
    if (reply.hang) return;
    if (reply.status) return sendJson(response, reply);
    if (!keepAlive) await open(reply.headers);
    if (reply.cut) return response.destroy();
    response.end(
      provider
        .events(reply.parts ?? [reply], turn)
        .map(eventText)
        .join(""),
    );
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

const eventText = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

function sendJson(response, { status, headers, body }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body ?? {}));
}
