// The board's two full-screen views, which follow a ticket's output or its diff.
import { setTimeout as sleep } from "node:timers/promises";
import { isLive } from "../campaign/job/state.ts";
import { type Campaign, jobsOf } from "../campaign/state.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import { messageOf } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";
import { hardWrapped, type Line, paint, type Screen } from "./board.ts";
import { peekAtDiff, peekAtOutput } from "./peek.ts";
import type { StatusReader } from "./read.ts";

const VIEWS = { output: { peek: peekAtOutput, everyMs: 300 }, diff: { peek: peekAtDiff, everyMs: 2000 } };
export type ViewName = keyof typeof VIEWS;

const DIFF_STYLES: Record<string, Line[1]> = { "+": "good", "-": "bad", "@": "dim", d: "bold" };
const END = Number.POSITIVE_INFINITY;

/** How many lines a key moves by, if it is one that moves. */
export function stepOf(key: string, page: number): number | undefined {
  return { up: -1, k: -1, down: 1, j: 1, pageup: -page, b: -page, pagedown: page, space: page, home: -END, end: END }[
    key
  ];
}

export class Pager {
  private title = "Reading…";
  private lines: string[] = [];
  /** The first line shown. At `END`, the view follows new output. */
  private top: number;
  /** The greatest `top` that fills the screen, as last drawn. */
  private lastTop = 0;
  private pageLines = 1;
  private chosen: string | undefined;
  private isOpen = true;

  constructor(
    readonly name: ViewName,
    private readonly reader: StatusReader,
    private readonly onChange: () => void,
  ) {
    this.top = name === "output" ? END : 0;
    void this.follow();
  }

  close(): void {
    this.isOpen = false;
  }

  private async follow(): Promise<void> {
    while (this.isOpen) {
      const started = performance.now();
      await this.load();
      // A large worktree is slow to read, and the worker needs the machine more.
      await sleep(Math.max(VIEWS[this.name].everyMs, 4 * (performance.now() - started)));
    }
  }

  private async load(): Promise<void> {
    try {
      const { campaign } = this.reader.state();
      const ticket = campaign && this.ticketIn(campaign);
      if (!campaign || !ticket) throw new Error("No ticket has started yet.");
      const { title, text } = await VIEWS[this.name].peek(this.reader.repository, campaign, ticket);
      if (this.chosen !== ticket.key) return;
      this.title = `${ticket.key}: ${title}`;
      this.lines = printable(text).trimEnd().replaceAll("\t", "    ").split("\n");
    } catch (error) {
      this.lines = printable(messageOf(error)).split("\n");
    }
    this.onChange();
  }

  /** At first, one whose job has something to show. */
  private ticketIn(campaign: Campaign): Ticket | undefined {
    const { tickets } = campaign;
    const jobOf = (ticket: Ticket) => jobsOf(campaign, ticket).findLast(isLive);
    const fits = (ticket: Ticket): boolean =>
      this.name === "diff" ? jobOf(ticket)?.kind === "work" : jobOf(ticket)?.engine === null;
    const ticket =
      tickets.find(({ key }) => key === this.chosen) ??
      tickets.find(fits) ??
      tickets.find(jobOf) ??
      tickets.find(({ kind, attempts }) => kind === "goal" && attempts.length > 0) ??
      tickets.at(-1);
    this.chosen = ticket?.key;
    return ticket;
  }

  /** Takes a key by the name that `readline` gives it. */
  press(key: string): void {
    const by = stepOf(key, this.pageLines);
    if (by !== undefined) {
      const top = Math.max(0, Math.min(this.top, this.lastTop) + by);
      this.top = top >= this.lastTop && this.name === "output" ? END : Math.min(top, this.lastTop);
    } else if (key === "tab") {
      const keys =
        this.reader.state().campaign?.tickets.flatMap((one) => (one.startedAt === null ? [] : [one.key])) ?? [];
      this.chosen = keys[(keys.indexOf(this.chosen ?? "") + 1) % keys.length];
      this.top = this.name === "output" ? END : 0;
      void this.load();
    }
  }

  draw(screen: Screen): string[] {
    const room = screen.rows - 2;
    const rowsOf = (line: string): Line[] => {
      const style = this.name === "diff" ? DIFF_STYLES[line[0] ?? ""] : line.startsWith("== ") ? "bold" : undefined;
      return hardWrapped(line.slice(0, screen.columns * Math.ceil(room / 4)), screen.columns).map((row) => [
        row,
        style ?? "plain",
      ]);
    };
    // Only lines that can be on the screen are wrapped.
    let spare = room;
    for (this.lastTop = this.lines.length; this.lastTop > 0; this.lastTop--) {
      spare -= rowsOf(this.lines[this.lastTop - 1] ?? "").length;
      if (spare < 0) break;
    }
    const top = Math.min(this.top, this.lastTop);
    const wrapped = this.lines.slice(top, top + room).map(rowsOf);
    let used = 0;
    const shown = wrapped.filter(({ length }) => {
      used += length;
      return used <= room;
    });
    this.pageLines = Math.max(1, shown.length);
    const body = Array.from({ length: room }, (_, row): Line => shown.flat()[row] ?? ["", "plain"]);
    const place =
      this.lines.length > shown.length ? `  (lines ${top + 1}-${top + shown.length} of ${this.lines.length})` : "";
    const keys = `q back  ${screen.inSession ? "F5 output  F6 diff" : "o output  d diff"}  Tab next ticket  ↑ ↓ PgUp PgDn scroll`;
    return paint([[this.title + place, "bold"], ...body, [keys, "dim"]], screen);
  }
}
