// A hook runs on every tool call, so it only drops its payload in a folder. The pane's own process reads it from there.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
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

/** One line that says what a tool call does. */
export function describeToolCall(name: string, input: unknown): string {
  const { command, file_path, pattern } = (input ?? {}) as Record<string, unknown>;
  const subject = [command, file_path, pattern].find((value) => typeof value === "string") ?? "";
  return oneLine(redact(`${name.replace("mcp__oms__", "")} ${subject.slice(0, 2000)}`), 160);
}
