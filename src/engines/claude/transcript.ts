import { z } from "zod";
import type { Tokens } from "../../campaign/job/events.ts";
import { RecordTail } from "../cli-process.ts";

const count = z.number().catch(0);
const entrySchema = z.object({
  type: z.literal("assistant"),
  promptCacheRequested: z.string().optional(),
  apiError: z.string().optional(),
  isApiErrorMessage: z.boolean().optional(),
  quotaLimits: z.object({ resetsAt: z.number().optional() }).nullish(),
  message: z.object({
    id: z.string(),
    usage: z.object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    }),
  }),
});

const textOfBlocks = z
  .array(z.object({ text: z.string().optional() }))
  .transform((blocks) => blocks.flatMap(({ text }) => text ?? []).join("\n"));

const promptSchema = z.object({
  type: z.literal("user"),
  promptId: z.string(),
  origin: z.object({ kind: z.string() }).optional(),
  message: z.object({ content: z.string().or(textOfBlocks) }),
});

/** What Claude Code records of a conversation: the only place with its tokens, and with a limit's true reset time. */
export class Transcript {
  private readonly tail: RecordTail;
  /** One reply is written as several entries that repeat its usage. */
  private readonly usage = new Map<string, Tokens>();
  private failure: { isQuota: boolean; resetsAt: number | undefined } | null = null;

  /** The latest turn, and the text of the prompt that opened it if no person typed that. */
  private turn: { id: string; untyped: string | null } | null = null;

  private readonly caches: string[] = [];

  constructor(path: string) {
    this.tail = new RecordTail(path);
    // What is there already belongs to an earlier launch, so a limit that it records parks nothing now.
    this.takeFailure();
    this.takeCaches();
  }

  /** The lifetime of the prompt cache that was asked for, for each reply since the last call. */
  takeCaches(): string[] {
    this.catchUp();
    return this.caches.splice(0);
  }

  tokens(): Tokens {
    this.catchUp();
    const sum = { input: 0, output: 0 };
    for (const { input, output } of this.usage.values()) {
      sum.input += input;
      sum.output += output;
    }
    return sum;
  }

  /** The provider error that was recorded since the last call, if any. */
  takeFailure(): Transcript["failure"] {
    this.catchUp();
    const { failure } = this;
    this.failure = null;
    return failure;
  }

  /** Null until the turn `id` is on record. A person's message in the middle of a turn has that turn's id. */
  originOf(id: string, prompt: string): "person" | "claude" | null {
    this.catchUp();
    if (this.turn?.id !== id) return null;
    return this.turn.untyped === prompt ? "claude" : "person";
  }

  private catchUp(): void {
    for (const line of this.tail.read()) {
      const { data: prompt } = promptSchema.safeParse(line);
      if (prompt && prompt.promptId !== this.turn?.id) {
        const isTyped = (prompt.origin?.kind ?? "human") === "human";
        this.turn = { id: prompt.promptId, untyped: isTyped ? null : prompt.message.content };
      }
      const { data } = entrySchema.safeParse(line);
      if (!data) continue;
      const { id, usage } = data.message;
      const input = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
      if (data.promptCacheRequested && !this.usage.has(id)) this.caches.push(data.promptCacheRequested);
      this.usage.set(id, { input, output: usage.output_tokens });
      const isQuota = data.apiError === "usage_limit_reached";
      this.failure = data.isApiErrorMessage ? { isQuota, resetsAt: data.quotaLimits?.resetsAt } : null;
    }
  }
}
