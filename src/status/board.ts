// The live board: beside the conductor, and as `oms status --watch`.
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { leadLines } from "../campaign/ticket/review.ts";
import { messageOf } from "../platform/errors.ts";
import { oneLine, printable } from "../platform/text.ts";
import type { Status, StatusReader } from "./read.ts";
import type { CampaignView, TicketView } from "./view.ts";
import { duration, elapsed, leftOut, quantity, reviewCommand } from "./words.ts";

const REFRESH_MS = 250;
/** From this width, a ticket takes one line of a table. */
const TABLE_COLUMNS = 72;
const STYLES = { plain: "", bold: "1", dim: "2", good: "32", bad: "31", urgent: "1;33" };
const KEYS = "F1 conductor  F2 answer  F3/F4 windows";

type Line = [text: string, style: keyof typeof STYLES];

export interface Screen {
  columns: number;
  rows: number;
  color: boolean;
  /** Whether the keys of OMS's tmux session apply. */
  inSession: boolean;
}

function truncated(text: string, columns: number): string {
  if (stringWidth(text) <= columns) return text;
  return `${wrapAnsi(text, columns - 1, { hard: true, wordWrap: false, trim: false }).split("\n")[0]}…`;
}

export function drawBoard(status: Status, now: number, { columns, rows, color, inSession }: Screen): string[] {
  const wrapped = (text: string, style: Line[1], most: number): Line[] => {
    const lines = wrapAnsi(printable(text.slice(0, 2000)).replaceAll("\t", " "), columns, { hard: true }).split("\n");
    return lines
      .slice(0, most)
      .map((line, index) => [index === most - 1 && lines.length > most ? `${line} …` : line, style]);
  };
  const { campaign } = status;
  const keys = inSession ? wrapped(KEYS, "dim", 2) : [];
  const body: Line[] = campaign
    ? campaignLines(status, campaign, now, wrapped, columns)
    : wrapped("No campaign yet.", "dim", 1);
  const room = rows - keys.length;
  const shown = body.length > room ? [...body.slice(0, room - 1), ["… more in `oms status`", "dim"] as Line] : body;
  const gap = Array.from({ length: inSession ? room - shown.length : 0 }, (): Line => ["", "plain"]);
  return [...shown, ...gap, ...keys].map(([text, style]) => {
    const line = truncated(printable(text).replace(/[\n\t]/g, " "), columns);
    return color && STYLES[style] && line ? `\x1b[${STYLES[style]}m${line}\x1b[0m` : line;
  });
}

function campaignLines(
  { tickets, session }: Status,
  campaign: CampaignView,
  now: number,
  wrapped: (text: string, style: Line[1], most: number) => Line[],
  columns: number,
): Line[] {
  const { state, questions, reason, ended_at } = campaign;
  const isOver = ended_at !== null;
  const left = isOver ? "" : `, ${duration(Date.parse(campaign.deadline_at) - now)} left`;
  const headline = `${state.replace("_", " ")}${isOver || session.live ? "" : " (paused)"}${left}`;
  const [question] = questions;
  const where = question?.consent ? "press F2" : "tell the conductor";
  const review = reviewCommand(campaign);
  // What is under way comes first, since a long queue will not fit.
  const order = ["working", "blocked", "idle", "done"];
  const sorted = tickets.toSorted((one, other) => order.indexOf(one.activity) - order.indexOf(other.activity));
  const keyWidth = Math.min(20, Math.max(6, ...tickets.map(({ key }) => key.length)));
  const facts = [
    campaign.queue ? `Queue: ${campaign.queue.label}` : `Base: ${campaign.base.slice(0, 12)}`,
    !campaign.queue && leftOut(campaign) && `Left out: ${leftOut(campaign)}`,
    `Checks: ${campaign.checks.map(({ run }) => run).join("; ") || "none found"}`,
    `Tokens: ${quantity(campaign.tokens.total)}${campaign.tokens.budget ? ` of ${quantity(campaign.tokens.budget)}` : ""}`,
    ...(campaign.queue?.notes ?? []),
  ];
  return [
    ...(state === "needs_human"
      ? [...wrapped(`NEEDS YOU: ${where}`, "urgent", 1), ...wrapped(reason ?? "", "plain", 6), ["", "plain"] as Line]
      : []),
    [headline, state === "completed" ? "good" : isOver ? "bad" : "bold"],
    ...wrapped(oneLine(campaign.goal, 400), "plain", 2),
    ...leadLines(campaign.proof, 2).flatMap((line, index) => wrapped(line, index === 0 ? "bold" : "plain", 3)),
    ...(isOver && reason ? wrapped(reason, "bad", 4) : []),
    ...(review ? wrapped(`${campaign.partial_branch ? "So far" : "Review"}: ${review}`, "good", 3) : []),
    ...campaign.parked.map(
      ({ engine, until }): Line => [`${engine} quota resets in ${duration(Date.parse(until) - now)}`, "urgent"],
    ),
    ["", "plain"],
    ...sorted.flatMap((ticket) =>
      ticketLines(ticket, elapsed(ticket, campaign, now), now, columns >= TABLE_COLUMNS ? keyWidth : null),
    ),
    ...(!isOver && campaign.whole?.length ? wrapped("Checking and grading the whole goal", "plain", 2) : []),
    ["", "plain"],
    ...facts.flatMap((fact) => (fact ? wrapped(fact, "dim", 2) : [])),
  ];
}

function ticketLines(ticket: TicketView, time: string, now: number, keyWidth: number | null): Line[] {
  const { key, activity, health, stage, engine, attempts, resumes_at, after } = ticket;
  const style = (
    { done: "good", blocked: "bad", idle: "dim", working: health === "healthy" ? "plain" : "urgent" } as const
  )[activity];
  const attempt = attempts.length > 0 ? `#${attempts.length}` : "";
  const held = resumes_at
    ? `resumes in ${duration(Date.parse(resumes_at) - now)}: `
    : health === "stalled"
      ? "stalled: "
      : "";
  const idle = stage === "waiting" && after.length > 0 ? `after ${after.join(", ")}` : ticket.title;
  const detail = oneLine(held + (ticket.last_action ?? ticket.reason ?? ticket.pull_request ?? idle), 300);
  if (keyWidth !== null) {
    const cells = [
      key.padEnd(keyWidth),
      stage.padEnd(9),
      attempt.padEnd(2),
      (engine ?? "").padEnd(6),
      time.padStart(5),
      detail,
    ];
    return [[cells.join("  "), style]];
  }
  const line: Line = [[key, stage, attempt, engine, time].filter(Boolean).join(" "), style];
  return activity === "done" ? [line] : [line, [`  ${detail}`, "dim"]];
}

/** Never returns. Only lines that have changed are written again. */
export function watchBoard(reader: StatusReader, inSession: boolean): Promise<never> {
  const { stdout } = process;
  let drawn: string[] = [];
  const draw = (): void => {
    const screen = {
      columns: Math.max(10, stdout.columns),
      rows: Math.max(4, stdout.rows),
      color: !process.env.NO_COLOR,
      inSession,
    };
    let lines: string[];
    try {
      lines = drawBoard(reader.status(), Date.now(), screen);
    } catch (error) {
      lines = wrapAnsi(printable(messageOf(error)), screen.columns, { hard: true }).split("\n");
    }
    let output = "";
    for (let row = 0; row < Math.min(screen.rows, Math.max(lines.length, drawn.length)); row++) {
      if (lines[row] !== drawn[row]) output += `\x1b[${row + 1};1H\x1b[2K${lines[row] ?? ""}`;
    }
    if (output) stdout.write(output);
    drawn = lines;
  };
  stdout.write("\x1b[?1049h\x1b[?25l");
  process.on("exit", () => stdout.write("\x1b[?25h\x1b[?1049l"));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  // Keys must not echo over the board.
  if (process.stdin.isTTY) {
    process.stdin.setRawMode(true).on("data", (key) => {
      if (!inSession && ["q", "\x03"].includes(key.toString())) process.exit(0);
    });
  }
  stdout.on("resize", () => {
    stdout.write("\x1b[2J");
    drawn = [];
    draw();
  });
  draw();
  return new Promise(() => setInterval(draw, REFRESH_MS));
}
