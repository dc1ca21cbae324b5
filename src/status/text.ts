// `oms status`, for a person.

import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import { firstOf, leadLines } from "../campaign/ticket/review.ts";
import { clip, oneLine, printable } from "../platform/text.ts";
import type { Status } from "./read.ts";
import type { CampaignView, TicketView } from "./view.ts";
import { duration, leftOut, localTime, megabytes, quantity, reviewCommand } from "./words.ts";

const LABEL_WIDTH = 10;
const LISTED_PLACES = 10;
const LISTED_CAVEATS = 20;

function row(label: string, text: string | null | false | undefined): string[] {
  return text ? [label.padEnd(LABEL_WIDTH) + text.replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH)}`)] : [];
}

export function statusText(status: Status, now: number): string {
  const { campaign, tickets, journal, session, watchdog, disk_bytes } = status;
  if (!campaign) return "No campaign yet. Run `oms` to give it a goal.";
  const paused = !campaign.ended_at && !session.live;
  const repair = watchdog.last_repair;
  const lines = [
    ...row("Goal", oneLine(campaign.goal, 300)),
    ...row("State", `${campaign.state}${paused ? ", but paused: nobody is attached. Run `oms` to go on." : ""}`),
    ...row("Reason", campaign.questions.length === 0 && campaign.reason),
    ...campaign.questions.flatMap(({ text }) => row("Needs you", clip(text, 4000))),
    ...row("Proof", leadLines(campaign.proof, LISTED_PLACES).join("\n")),
    ...firstOf(campaign.caveats, LISTED_CAVEATS).flatMap((caveat) => row("Caveat", caveat)),
    ...campaign.parked.flatMap(({ engine, until }) =>
      row("Quota", `${engine} resets at ${localTime(until)}, in ${duration(Date.parse(until) - now)}`),
    ),
    ...row("Base", !campaign.queue && campaign.base.slice(0, 12)),
    ...row("Left out", !campaign.queue && leftOut(campaign)),
    ...row("Checks", campaign.checks.map(({ run }) => oneLine(run, 200)).join("\n")),
    ...row("To keep", campaign.keep_settings),
    ...row(
      "Queue",
      campaign.queue &&
        [`${campaign.queue.label}, last poll ${campaign.queue.last_poll}`, ...campaign.queue.notes].join("\n"),
    ),
    ...row(
      "Deadline",
      !campaign.ended_at &&
        `${localTime(campaign.deadline_at)}, in ${duration(Date.parse(campaign.deadline_at) - now)}`,
    ),
    ...row("Note", campaign.same_engine && SAME_ENGINE_NOTE),
    ...row(
      "Earlier",
      campaign.unlisted.tickets > 0 &&
        `${campaign.unlisted.tickets} ended before these, ${campaign.unlisted.blocked} of them blocked. \`oms status --json\` lists all.`,
    ),
    "",
    ...tickets.flatMap((ticket) => ticketLines(ticket, campaign.proof === null)),
    ...(campaign.whole ?? []).filter(({ engine }) => !engine).map((attempt) => `The whole goal: ${verdicts(attempt)}`),
    "",
    ...row(
      "Events",
      journal.recent
        .map(({ seq, at, type, subject }) => `${seq}  ${localTime(at)}  ${type} ${subject ?? ""}`.trim())
        .join("\n"),
    ),
    ...row(
      "Watchdog",
      `${session.live ? "running" : "not running"}; ${repair ? `${localTime(repair.at)}: ${repair.what}` : "no repair so far"}`,
    ),
    ...row(
      "Used",
      `${quantity(campaign.tokens.total)} tokens${disk_bytes ? `, ${megabytes(disk_bytes)} of disk` : ""}`,
    ),
    ...resultLines(campaign),
  ];
  return printable(lines.join("\n"));
}

function verdicts({ verification, proof, grade }: TicketView["attempts"][number]): string {
  // Only checks that passed have a proof, although the gate may then fail the verification.
  const checks = proof ? `pass, proof ${proof.level.replace("_", " ")}` : (verification ?? "-");
  return `checks ${checks}, grade ${grade ? `${grade.verdict} (${grade.engine})` : "-"}`;
}

/** `leads` is false when the proof of the whole goal already stands at the top. */
function ticketLines(ticket: TicketView, leads: boolean): string[] {
  const { key, activity, health, stage, title, attempts, reason, last_action, resumes_at, pull_request, branch } =
    ticket;
  const details = [
    ...(leads ? leadLines(ticket.proof && { ...ticket.proof, exempt: [] }, LISTED_PLACES) : []),
    leads && ticket.gate && oneLine(ticket.gate, 300),
    ...attempts.flatMap((attempt) => [
      `attempt ${attempt.number} (${attempt.engine}): ${verdicts(attempt)}${attempt.failure ? `. ${oneLine(attempt.failure, 200)}` : ""}`,
      ...(attempt === attempts.at(-1)
        ? attempt.sealed_changes.map(({ path, change }) => `  sealed path ${change}: ${oneLine(path, 200)}`)
        : []),
    ]),
    last_action && `${stage}: ${oneLine(last_action, 200)}`,
    resumes_at && `resumes at ${localTime(resumes_at)}`,
    reason,
    ticket.issue !== null && (pull_request ?? branch),
  ];
  return [
    `${key}  ${activity}, ${health}  ${oneLine(title, 72)}`,
    ...details.flatMap((line) => (line ? [`  ${line}`] : [])),
  ];
}

function resultLines(campaign: CampaignView): string[] {
  return [
    ...row("Result", campaign.branch && `${campaign.branch} at ${campaign.commit?.slice(0, 12)}`),
    ...row("Partial", campaign.partial_branch),
    ...row("Draft", campaign.pull_request),
    ...row("Review", reviewCommand(campaign)),
    ...row("Evidence", "oms status --ticket KEY, or oms status --report report.html"),
  ];
}
