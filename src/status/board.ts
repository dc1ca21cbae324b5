// The live board: beside the conductor, and as `oms status --watch`.
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { proofLines } from "../campaign/ticket/proof-summary.ts";
import { oneLine, printable } from "../platform/text.ts";
import type { Status } from "./read.ts";
import type { CampaignView, TicketView } from "./view.ts";
import {
  criteriaLines,
  diffstatTotal,
  duration,
  elapsed,
  leftOut,
  quantity,
  queuedLine,
  REVISE_HINT,
  stageWords,
} from "./words.ts";

/** From this width, a ticket takes one line of a table. */
const TABLE_COLUMNS = 72;
const STYLES = { plain: "", bold: "1", dim: "2", good: "32", bad: "31", urgent: "1;33" };
const KEYS = {
  inSession: "F1 conductor  F2 answer  F3/F4 windows\nF5 output  F6 diff  F7 review",
  alone: "o output  d diff  r review  q quit",
};

export type Line = [text: string, style: keyof typeof STYLES];

export interface Screen {
  columns: number;
  rows: number;
  color: boolean;
  /** Whether the keys of OMS's tmux session apply. */
  inSession: boolean;
}

export function hardWrapped(text: string, columns: number): string[] {
  return wrapAnsi(text, columns, { hard: true, wordWrap: false, trim: false }).split("\n");
}

export function paint(lines: readonly Line[], { columns, color }: Screen): string[] {
  return lines.map(([text, style]) => {
    const line = truncated(printable(text).replace(/[\n\t]/g, " "), columns);
    return color && STYLES[style] && line ? `\x1b[${STYLES[style]}m${line}\x1b[0m` : line;
  });
}

function truncated(text: string, columns: number): string {
  if (stringWidth(text) <= columns) return text;
  return `${hardWrapped(text, columns - 1)[0]}…`;
}

export function drawBoard(status: Status, now: number, screen: Screen): string[] {
  const { columns, rows, inSession } = screen;
  const wrapped = (text: string, style: Line[1], most: number): Line[] => {
    const lines = wrapAnsi(printable(text.slice(0, 2000)).replaceAll("\t", " "), columns, { hard: true }).split("\n");
    return lines
      .slice(0, most)
      .map((line, index) => [index === most - 1 && lines.length > most ? `${line} …` : line, style]);
  };
  const { campaign } = status;
  const keys = wrapped(inSession ? KEYS.inSession : KEYS.alone, "dim", 3);
  const body: Line[] = campaign
    ? campaignLines(status, campaign, now, wrapped, columns)
    : wrapped("No campaign yet.", "dim", 1);
  const room = rows - keys.length;
  const shown = body.length > room ? [...body.slice(0, room - 1), ["… more in `oms status`", "dim"] as Line] : body;
  const gap = Array.from({ length: room - shown.length }, (): Line => ["", "plain"]);
  return paint([...shown, ...gap, ...keys], screen);
}

function campaignLines(
  { tickets, session, queued_goals, pull_requests }: Status,
  campaign: CampaignView,
  now: number,
  wrapped: (text: string, style: Line[1], most: number) => Line[],
  columns: number,
): Line[] {
  const { state, questions, reason, ended_at } = campaign;
  const isOver = ended_at !== null;
  const left = isOver ? "" : `, ${duration(Date.parse(campaign.deadline_at) - now)} left`;
  const headline = `${state === "needs_human" ? "waiting for you" : state}${isOver || session.live ? "" : " (paused)"}${left}`;
  const [question] = questions;
  const where = question?.consent ? "press F2" : "tell the conductor";
  const { change, commands } = campaign;
  // What is under way comes first, since a long queue will not fit.
  const order = ["working", "blocked", "idle", "done"];
  const sorted = tickets.toSorted((one, other) => order.indexOf(one.activity) - order.indexOf(other.activity));
  const keyWidth = Math.min(20, Math.max(6, ...tickets.map(({ key }) => key.length)));
  const facts = [
    campaign.queue ? `Queue: ${campaign.queue.label}` : `Base: ${campaign.base.slice(0, 12)}`,
    !campaign.queue && leftOut(campaign) && `Left out: ${leftOut(campaign)}`,
    `Checks: ${campaign.checks.map(({ run }) => run).join("; ") || "none"}`,
    `Tokens: ${quantity(campaign.tokens.total)}${campaign.tokens.budget ? ` of ${quantity(campaign.tokens.budget)}` : ""}`,
    ...(campaign.queue?.notes ?? []),
  ];
  return [
    ...(state === "needs_human"
      ? [...wrapped(`NEEDS YOU: ${where}`, "urgent", 1), ...wrapped(reason ?? "", "plain", 6), ["", "plain"] as Line]
      : []),
    [headline, state === "completed" ? "good" : isOver ? "bad" : "bold"],
    ...wrapped(oneLine(change?.title ?? campaign.goal, 400), "plain", 2),
    ...(campaign.answer ? wrapped(`Answer: ${campaign.answer}`, "bold", 8) : []),
    ...(change?.diffstat ? wrapped(diffstatTotal(change.diffstat), "plain", 1) : []),
    ...proofLines(campaign.proof, 2).flatMap((line, index) => wrapped(line, index === 0 ? "bold" : "plain", 3)),
    ...(isOver && reason ? wrapped(reason, "bad", 4) : []),
    ...(isOver ? campaign.remedies.slice(0, 1).flatMap((remedy) => wrapped(remedy, "urgent", 3)) : []),
    ...(commands ? wrapped(`${campaign.partial_branch ? "So far" : "Review"}: ${commands.review}`, "good", 3) : []),
    ...(commands?.merge ? wrapped(`Merge: ${commands.merge}`, "good", 3) : []),
    ...(campaign.branch ? wrapped(REVISE_HINT, "dim", 3) : []),
    ...campaign.noticed
      .slice(0, isOver ? 3 : 0)
      .flatMap((fault, index) => wrapped(`Noticed ${index + 1}: ${fault}`, "plain", 2)),
    ...campaign.parked.map(
      ({ engine, until }): Line => [`${engine} quota resets in ${duration(Date.parse(until) - now)}`, "urgent"],
    ),
    ...pull_requests
      .filter(({ is_news }) => is_news)
      .slice(0, 3)
      .flatMap(({ summary, waiting }) => wrapped(`Pull request ${summary}`, waiting.length > 0 ? "urgent" : "dim", 4)),
    ["", "plain"],
    ...sorted.flatMap((ticket) =>
      ticketLines(ticket, elapsed(ticket, campaign, now), now, columns >= TABLE_COLUMNS ? keyWidth : null),
    ),
    ...(!isOver && campaign.whole?.length ? wrapped("Checking and grading the whole goal", "plain", 2) : []),
    ...queued_goals.flatMap((goal) => wrapped(`Queued: ${queuedLine(goal)}`, goal.held ? "urgent" : "dim", 2)),
    ...sorted
      .filter(({ activity, criteria }) => activity === "working" && criteria.length > 0)
      .flatMap((ticket) => ["", `${ticket.key} is done when:`, ...criteriaLines(ticket)])
      .flatMap((line) => wrapped(line, "plain", 3)),
    ["", "plain"],
    ...facts.flatMap((fact) => (fact ? wrapped(fact, "dim", 2) : [])),
  ];
}

function ticketLines(ticket: TicketView, time: string, now: number, keyWidth: number | null): Line[] {
  const { key, activity, health, stage, engine, attempts, resumes_at, after } = ticket;
  const style = (
    { done: "good", blocked: "bad", idle: "dim", working: health === "healthy" ? "plain" : "urgent" } as const
  )[activity];
  const [doing] = stageWords(ticket);
  const attempt = attempts.length > 0 ? `#${attempts.length}` : "";
  const held = resumes_at
    ? `resumes in ${duration(Date.parse(resumes_at) - now)}: `
    : health === "stalled"
      ? "stalled: "
      : "";
  const idle = stage === "waiting" && after.length > 0 ? `after ${after.join(", ")}` : ticket.title;
  const ci = stage === "review" && ticket.ci ? `CI: ${ticket.ci}` : null;
  const detail = oneLine(held + (ticket.last_action ?? ticket.reason ?? ci ?? ticket.pull_request ?? idle), 300);
  if (keyWidth !== null) {
    const cells = [
      key.padEnd(keyWidth),
      doing.padEnd(10),
      attempt.padEnd(2),
      (engine ?? "").padEnd(6),
      time.padStart(5),
      detail,
    ];
    return [[cells.join("  "), style]];
  }
  const line: Line = [[key, doing, attempt, engine, time].filter(Boolean).join(" "), style];
  return activity === "done" ? [line] : [line, [`  ${detail}`, "dim"]];
}
