// Runs before and after every tool call, so it loads no journal, schema or Git until there is something to record.

import { existsSync, readSync, writeSync } from "node:fs";
import { codeOf, messageOf } from "../../platform/errors.ts";
import { parseJson } from "../../platform/text.ts";
import { type GuardView, judgeTool, readGuardView, refusalFor } from "../guard/guard.ts";
import { isLeft } from "../guard/left.ts";
import { claudeProtocol } from "../hosts/claude/protocol.ts";
import { HOOK_NAMES, HOST_NAMES, type HookName, type HostName } from "../hosts/host.ts";
import { snowProtocol } from "../hosts/snow/protocol.ts";
import { STOPPING_FILE, statePath } from "../places.ts";
import { fieldsOf } from "../shapes.ts";
import type { HookEvent, Reply } from "./event.ts";

export type Handler = (host: HostName, hook: HookName, event: HookEvent) => Promise<Reply>;

/** Snow sends the whole transcript when a turn ends. */
const MAX_PAYLOAD_BYTES = 256 * 1024 * 1024;

/** Returns the exit code, and whether a session is active. */
export async function runHook(
  args: readonly string[],
  loadHandler: () => Promise<Handler>,
): Promise<{ code: number; active: boolean }> {
  const host = HOST_NAMES.find((name) => name === args[0]);
  const hook = HOOK_NAMES.find((name) => name === args[1]);
  if (!host || !hook) {
    writeAll(2, "This hook's command is out of date. Run: oh-my-snow setup\n");
    return { code: 1, active: false };
  }
  const protocol = host === "snow" ? snowProtocol : claudeProtocol;
  const payload = fieldsOf(parseJson(readInput()));
  const event = protocol.read(hook, payload);
  const view = readGuardView(event.root);
  const endsStoppingTurn =
    (hook === "stop" || hook === "user-message") && existsSync(statePath(event.root, STOPPING_FILE));
  if (!view && !endsStoppingTurn) return { code: 0, active: false };
  const handle = async (): Promise<Reply> => (await loadHandler())(host, hook, event);
  const reply = await (view ? answer(hook, event, view, handle) : handle()).catch((error) => replyToFault(hook, error));
  const { code, stdout, stderr } = reply ? protocol.write(reply, payload) : { code: 0, stdout: "", stderr: "" };
  writeAll(1, stdout);
  writeAll(2, stderr);
  return { code, active: true };
}

async function answer(hook: HookName, event: HookEvent, view: GuardView, handle: () => Promise<Reply>): Promise<Reply> {
  if (hook === "before-tool") {
    const text = isLeft(view, event.conversation) ? null : refusalFor(judgeTool(event, view), view);
    return text === null ? null : { kind: "refuse", text };
  }
  const isNews = event.report || event.returned || event.userText !== null || event.drives;
  if (hook !== "after-tool" || isNews) return handle();
  return isLeft(view, event.conversation) || judgeTool(event, view).level === "reads" ? null : handle();
}

/** A guard that fails refuses. After a tool, any failing exit code would take the place of the tool's result. */
function replyToFault(hook: HookName, error: unknown): Reply {
  const kinds = { "before-tool": "refuse", "user-message": "inform", stop: "warn" } as const;
  if (hook === "after-tool" || hook === "agent-stop") return null;
  return { kind: kinds[hook], text: `OMS's ${hook} hook failed: ${messageOf(error)}` };
}

/** Too long a payload reads as none. */
function readInput(): string {
  const chunks: Buffer[] = [];
  for (let total = 0; total <= MAX_PAYLOAD_BYTES; ) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    const size = transfer(() => readSync(0, chunk));
    if (size === 0) return Buffer.concat(chunks).toString();
    chunks.push(chunk.subarray(0, size));
    total += size;
  }
  return "";
}

function writeAll(descriptor: number, text: string): void {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    rest = rest.subarray(transfer(() => writeSync(descriptor, rest)) || rest.length);
  }
}

/** Moves bytes without a stream, which costs several milliseconds to set up. Returns 0 once the pipe is closed. */
function transfer(move: () => number): number {
  for (;;) {
    try {
      return move();
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") return 0;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}
