import wrapAnsi from "wrap-ansi";
import { oneLine } from "../../platform/text.ts";

const TICK_MS = 1000;
const STARTED = / started$/;

/** On a terminal, keeps a line for each step that has ended, and under them one for what is running now. */
export class Progress {
  private readonly running = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  private hasSpoken = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  say(line: string, indent = ""): void {
    if (!this.stream.isTTY) return;
    this.hasSpoken = true;
    this.draw(`${indent}${oneLine(line, 300)}\n`);
    this.timer ??= setInterval(() => this.draw(), TICK_MS).unref();
  }

  /** Takes the verifier's lines, in which "NAME started" is followed by one that begins with the same name. */
  step(line: string): void {
    if (STARTED.test(line)) {
      this.running.set(line.replace(STARTED, ""), Date.now());
      this.draw();
      return;
    }
    const [name = "", since] = [...this.running].find(([step]) => line.startsWith(`${step} `)) ?? [];
    this.running.delete(name);
    this.say(`${line}${since ? ` (${((Date.now() - since) / 1000).toFixed(1)} s)` : ""}`, "  ");
  }

  end(): void {
    clearInterval(this.timer);
    this.running.clear();
    if (this.hasSpoken) this.draw("\n");
  }

  private draw(above = ""): void {
    if (!this.stream.isTTY) return;
    if (process.env.TERM === "dumb") {
      this.stream.write(above);
      return;
    }
    const steps = [...this.running].map(([name, since]) => `${name} … ${Math.floor((Date.now() - since) / 1000)} s`);
    // A line that wrapped could not be erased.
    const [now] = wrapAnsi(oneLine(steps.join(", "), 300), (this.stream.columns || 80) - 3, { hard: true }).split("\n");
    this.stream.write(`\r\x1b[K${above}${now ? `  ${now}` : ""}`);
  }
}
