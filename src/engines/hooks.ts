// A hook runs on every tool call, so it only drops its payload in a folder. The pane's own process reads it from there.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { renderSkill } from "../config/skills.ts";
import { redact } from "../platform/redact.ts";
import { oneLine, parseJson, shellWord } from "../platform/text.ts";

const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;

export class HookFolder<Payload> {
  /** Starts empty: what an earlier launch left is not about this one. */
  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<Payload>,
  ) {
    rmSync(path, { recursive: true, force: true });
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }

  get command(): string {
    const file = `${shellWord(this.path)}/$$`;
    return `cat >${file}.part && mv ${file}.part ${file}.json`;
  }

  /** As `command`, but `gate` reads the payload first. If it prints a refusal for the CLI, or fails, the payload is dropped. */
  commandBehind(gate: string): string {
    const file = `${shellWord(this.path)}/$$`;
    return [
      `cat >${file}.part`,
      `refusal=$({ ${gate}; } <${file}.part) || exit 2`,
      `if [ -z "$refusal" ]; then mv ${file}.part ${file}.json; else rm ${file}.part; printf %s "$refusal"; fi`,
    ].join("; ");
  }

  /** The payloads that have come since the last call, oldest first. Any that is not valid is dropped. */
  take(): Payload[] {
    return readdirSync(this.path)
      .filter((name) => name.endsWith(".json"))
      .map((name) => ({ file: join(this.path, name), stats: statSync(join(this.path, name), { bigint: true }) }))
      .sort((one, other) => Number(one.stats.mtimeNs - other.stats.mtimeNs))
      .flatMap(({ file, stats }) => {
        const result = this.schema.safeParse(
          stats.size > MAX_PAYLOAD_BYTES ? null : parseJson(readFileSync(file, "utf8")),
        );
        rmSync(file);
        return result.success ? [result.data] : [];
      });
  }
}

/** What the sandboxes' proxies and the usual clients print when the network is refused. */
const NETWORK_REFUSED = [
  "network-outbound|blocked.by.(network.)?allowlist|Network access to .* was blocked|blocked by (the sandbox )?policy",
  "403 Forbidden|E403|CONNECT tunnel failed|Tunnel connection failed|ProxyError",
  "EAI_AGAIN|ENOTFOUND|ECONNREFUSED|ENETUNREACH|Network is unreachable|not resolve host|failure in name resolution",
].join("|");

/** A hook for after a shell command. When the command was refused the network, it tells the model what to use instead. */
export function networkHint(event: string, domains: readonly string[]): { type: "command"; command: string } {
  const additionalContext = renderSkill("no-network", { domains: domains.join(", ") });
  const reply = JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext } });
  return {
    type: "command",
    command: `! grep -E ${shellWord(NETWORK_REFUSED)} >/dev/null || printf %s ${shellWord(reply)}`,
  };
}

/** One line that says what a tool call does. */
export function describeToolCall(name: string, input: unknown): string {
  const { command, file_path, pattern } = (input ?? {}) as Record<string, unknown>;
  const subject = [command, file_path, pattern].find((value) => typeof value === "string") ?? "";
  return oneLine(redact(`${name.replace("mcp__oms__", "")} ${subject.slice(0, 2000)}`), 160);
}
