// One run of a test check whose runners stay alive and answer trials. ecosystems/warm.ts describes the protocol.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { z } from "zod";
import { jsonTable } from "../../ecosystems/manifest.ts";
import { type Ready, readySchema, type Trial, type TrialResult, trialResultSchema } from "../../ecosystems/warm.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";

/** How long a runner may take to end what it started, such as a database of its global set-up. */
const TEARDOWN_MS = 3000;
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

export type Ending = Pick<Outcome, "exit" | "output">;
/** Runs the check with the socket at `address`, until it ends or `signal` aborts it. */
export type Launch = (address: string, signal: AbortSignal) => Promise<Ending>;

class Peer {
  private readonly lines: AsyncIterator<string>;
  private unread = 0;

  constructor(readonly socket: Socket) {
    socket.on("error", () => socket.destroy());
    socket.on("data", (chunk) => {
      this.unread += chunk.length;
      if (this.unread > MAX_MESSAGE_BYTES) socket.destroy();
    });
    const reader = createInterface({ input: socket });
    socket.on("close", () => reader.close());
    this.lines = reader[Symbol.asyncIterator]();
  }

  /** Null when the runner has gone, or has sent something else. */
  async read<Schema extends z.ZodType>(schema: Schema): Promise<z.infer<Schema> | null> {
    const line = await this.lines.next().catch(() => null);
    this.unread = 0;
    return (line && !line.done && schema.safeParse(jsonTable(line.value)).data) || null;
  }
}

export class WarmCheck {
  /** What the present runner said of itself. */
  ready: Ready | null = null;
  /** Every runner that has connected. */
  readonly seen: Ready[] = [];
  /** Null if OMS ended the command. */
  readonly ending: Promise<Ending | null>;
  private peer: Peer | null = null;
  private readonly waiting: Peer[] = [];
  private readonly abort = new AbortController();
  private hasEnded = false;
  private wake = (): void => {};

  constructor(launch: Launch) {
    this.ending = this.run(launch).finally(() => {
      this.hasEnded = true;
      this.wake();
    });
    // A fault of the sandbox is thrown to whoever waits for the ending.
    this.ending.catch(() => {});
  }

  private async run(launch: Launch): Promise<Ending | null> {
    // A socket's path may have about 100 bytes, which TMPDIR can exceed by itself.
    const folder = mkdtempSync("/tmp/oms-");
    const server = createServer((socket) => {
      this.waiting.push(new Peer(socket));
      this.wake();
    });
    try {
      await once(server.listen(join(folder, "warm")), "listening");
      return await launch(join(folder, "warm"), this.abort.signal);
    } catch (error) {
      if (this.abort.signal.aborted) return null;
      throw error;
    } finally {
      for (const peer of [this.peer, ...this.waiting]) peer?.socket.destroy();
      server.close();
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Whether the present runner has this test file. */
  holds(file: string | null): boolean {
    return this.ready !== null && file !== null && (this.ready.files?.includes(file) ?? true);
  }

  /** Dismisses runners until one holds this test file. Null when the command ends first, or no runner comes in time. */
  async runnerOf(file: string | null, limitMs: number): Promise<Ready | null> {
    const timer = setTimeout(() => this.abort.abort(), limitMs);
    try {
      while (!this.holds(file)) {
        if (!(await this.dismiss())) return null;
        this.peer = this.waiting.shift() ?? null;
        this.ready = (await this.peer?.read(readySchema)) ?? null;
        if (this.ready) this.seen.push(this.ready);
      }
      return this.ready;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Null when the runner crashes or hangs. The command has then been ended. */
  async try(trial: Trial, limitMs: number): Promise<TrialResult | null> {
    const timer = setTimeout(() => this.abort.abort(), limitMs);
    this.peer?.socket.write(`${JSON.stringify(trial)}\n`);
    const result = (await this.peer?.read(trialResultSchema)) ?? null;
    clearTimeout(timer);
    if (!result) await this.kill();
    return result;
  }

  async close(): Promise<void> {
    await Promise.race([this.dismiss(), delay(TEARDOWN_MS, null, { ref: false })]);
    await this.kill();
  }

  private async kill(): Promise<void> {
    this.abort.abort();
    await this.ending;
  }

  /** Lets the present runner go, and says whether another has come. */
  private async dismiss(): Promise<boolean> {
    this.peer?.socket.end();
    [this.peer, this.ready] = [null, null];
    while (this.waiting.length === 0 && !this.hasEnded) await new Promise<void>((wake) => (this.wake = wake));
    return !this.hasEnded;
  }
}
