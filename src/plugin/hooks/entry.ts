// Runs before and after every tool call, so it loads no journal, schema or Git until there is something to record.
import { readSync, writeSync } from "node:fs";
import { codeOf, messageOf } from "../../base/errors.ts";
import { judgeTool, readGuardView, refusalFor } from "../guard/guard.ts";
import { claudeProtocol } from "../hosts/claude/protocol.ts";
import { HOOK_NAMES, HOST_NAMES, type HookName, type HostName } from "../hosts/host.ts";
import { snowProtocol } from "../hosts/snow/protocol.ts";
import { fieldsOf, jsonOf } from "../shapes.ts";
import type { HookEvent, Reply } from "./event.ts";

export type Handler = (host: HostName, hook: HookName, event: HookEvent) => Promise<Reply>;

/** Snow sends the whole transcript when a turn ends. */
const MAX_PAYLOAD_BYTES = 256 * 1024 * 1024;

/** Returns the exit code. */
export async function runHook(args: readonly string[], loadHandler: () => Promise<Handler>): Promise<number> {
  const host = HOST_NAMES.find((name) => name === args[0]);
  const hook = HOOK_NAMES.find((name) => name === args[1]);
  if (!host || !hook) {
    writeSync(2, "This hook's command is out of date. Run: oh-my-snow setup\n");
    return 1;
  }
  const protocol = host === "snow" ? snowProtocol : claudeProtocol;
  const event = protocol.read(hook, fieldsOf(jsonOf(readInput())));
  const reply = await answer(host, hook, event, loadHandler).catch((error) => replyToFault(hook, error));
  if (!reply) return 0;
  const { code, stdout, stderr } = protocol.write(reply);
  if (stdout) process.stdout.write(stdout);
  if (stderr) process.stderr.write(stderr);
  return code;
}

async function answer(host: HostName, hook: HookName, event: HookEvent, load: () => Promise<Handler>): Promise<Reply> {
  const view = readGuardView(event.root);
  if (!view) return null;
  if (hook === "before-tool") {
    const text = refusalFor(judgeTool(event, view), view.stage);
    return text === null ? null : { kind: "refuse", text };
  }
  const isNews = event.report || event.userText !== null || event.drives;
  if (hook === "after-tool" && !isNews && judgeTool(event, view).level === "reads") return null;
  return (await load())(host, hook, event);
}

/** A guard that fails refuses. After a tool, any failing exit code would take the place of the tool's result. */
function replyToFault(hook: HookName, error: unknown): Reply {
  const kinds = { "before-tool": "refuse", "user-message": "inform", stop: "warn" } as const;
  if (hook === "after-tool" || hook === "agent-stop") return null;
  return { kind: kinds[hook], text: `OMS's ${hook} hook failed: ${messageOf(error)}` };
}

/** Without a stream, which costs several milliseconds to set up. Too long a payload reads as none. */
function readInput(): string {
  const chunks: Buffer[] = [];
  for (let total = 0; total <= MAX_PAYLOAD_BYTES; ) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    try {
      const size = readSync(0, chunk);
      if (size === 0) return Buffer.concat(chunks).toString();
      chunks.push(chunk.subarray(0, size));
      total += size;
    } catch (error) {
      // Windows ends a pipe with an error, and a pipe that does not block may just be empty for now.
      if (codeOf(error) !== "EAGAIN") return Buffer.concat(chunks).toString();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
  return "";
}
