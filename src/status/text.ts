// `oms status`, for a person. What to do next comes last, where a terminal leaves it in sight.

import { describeAttachment } from "../campaign/attachment/state.ts";
import { commandLines, placeLines } from "../campaign/goal/answer.ts";
import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import { describeAnswer } from "../campaign/ticket/notes.ts";
import { firstOf, proofLines } from "../campaign/ticket/proof-summary.ts";
import { describeSealedChange } from "../campaign/verification-text.ts";
import { clip, oneLine, printable } from "../platform/text.ts";
import type { Change, Setback } from "./ending.ts";
import type { Status } from "./read.ts";
import type { CampaignView, TicketView } from "./view.ts";
import {
  ANSWER_NOTE,
  criteriaLines,
  diffstatLines,
  duration,
  leftOut,
  localTime,
  megabytes,
  quantity,
  queuedLine,
  REVISE_HINT,
  ruled,
  stageWords,
} from "./words.ts";

const LABEL_WIDTH = 10;
const LISTED_PLACES = 10;
const LISTED_CAVEATS = 20;
const LISTED_CRITERIA = 30;
const LISTED_SETBACKS = 5;
const HEALTH = { healthy: "", stopped: "", parked: ", waiting", stalled: ", stalled" };

/** A command is never wrapped, so that it can be copied. */
type Line = string | { command: string };

function row(label: string, text: string | null | false | undefined): string[] {
  const lines = text ? text.trimEnd().split("\n") : [];
  return lines.map((line, index) => ((index === 0 ? label : "").padEnd(LABEL_WIDTH) + line).trimEnd());
}

const commandRow = (label: string, command: string | null | undefined): Line[] =>
  row(label, command).map((line) => ({ command: line }));

export interface TextOptions {
  /** The terminal's width. Without one, nothing is wrapped. */
  columns?: number | undefined;
  /** Leaves out the recent events and the watchdog. */
  brief?: boolean;
}

export function statusText(status: Status, now: number, { columns, brief }: TextOptions = {}): string {
  const { campaign, tickets } = status;
  const queued = status.queued_goals.flatMap((goal) => row("Queued", queuedLine(goal)));
  if (!campaign) return ["No campaign yet. Run `oms` to give it a goal.", ...queued].join("\n");
  const blocks: Line[][] = [
    headLines(status, campaign, now),
    row("Notes", campaign.review_notes.map(describeAnswer).join("\n")),
    campaign.change ? changeLines(campaign.change) : answerLines(campaign),
    [
      ...tickets.flatMap((ticket) => ticketLines(ticket, campaign)),
      ...(campaign.whole ?? [])
        .filter(({ engine }) => !engine)
        .map((attempt) => `The whole goal: ${verdicts(attempt)}`),
    ],
    [...termLines(campaign, now), ...queued],
    brief ? [] : sessionLines(status),
    ...campaign.setbacks.slice(-LISTED_SETBACKS).map(setbackLines),
    noticedLines(campaign),
    pullLines(status),
    nextLines(campaign),
  ];
  const shown = (line: Line): string =>
    typeof line === "string" ? wrap(printable(line), columns) : printable(line.command);
  return blocks.flatMap((lines) => (lines.length > 0 ? [lines.map(shown).join("\n")] : [])).join("\n\n");
}

/** Later lines hang under the text. A wrapping library would take longer to load than the rest of `oms status`. */
function wrap(line: string, columns: number | undefined): string {
  if (!columns || line.length <= columns) return line;
  const indent = /^[A-Z]/.test(line) ? LABEL_WIDTH : line.search(/\S/);
  const pieces = line
    .slice(indent)
    .match(new RegExp(`\\S.{0,${Math.max(20, columns - indent - 1)}}(?=\\s|$)|\\S+`, "gu"));
  return line.slice(0, indent) + (pieces ?? []).join(`\n${" ".repeat(indent)}`);
}

function headLines({ session }: Status, campaign: CampaignView, now: number): string[] {
  const { state, ended_at, started_at, tokens, questions } = campaign;
  const took = duration((ended_at ? Date.parse(ended_at) : now) - Date.parse(started_at));
  const spent = `${ended_at ? "after" : "for"} ${took}, with ${quantity(tokens.total)} tokens used`;
  return [
    ...row("Goal", oneLine(campaign.goal, 300)),
    ...row(
      "State",
      state === "needs_human" ? `waiting for you, with ${quantity(tokens.total)} tokens used` : `${state} ${spent}`,
    ),
    ...row("Paused", !ended_at && !session.live && "Nobody is attached. Run `oms` to go on."),
    ...row("Reason", questions.length === 0 && campaign.reason),
    ...questions.flatMap(({ text }) => row("Needs you", clip(text, 4000))),
    ...row("Proof", proofLines(campaign.proof, LISTED_PLACES).join("\n")),
    ...firstOf(campaign.caveats, LISTED_CAVEATS).flatMap((caveat) => row("Caveat", caveat)),
    ...campaign.parked.flatMap(({ engine, until }) =>
      row("Quota", `${engine} resets at ${localTime(until)}, in ${duration(Date.parse(until) - now)}`),
    ),
    ...row("Note", campaign.same_engine && SAME_ENGINE_NOTE),
  ];
}

function changeLines({ title, description, diffstat, criteria }: Change): string[] {
  const rulings = criteria.map(({ criterion, ruling, evidence }) =>
    [ruled(ruling, oneLine(criterion, 500)), ...(evidence ? [`  ${oneLine(evidence, 500)}`] : [])].join("\n"),
  );
  return [
    ...row("Change", `${oneLine(title, 200)}\n${clip(description, 3000)}`),
    ...row("Files", diffstat && diffstatLines(diffstat).join("\n")),
    ...row("Criteria", firstOf(rulings, LISTED_CRITERIA).join("\n")),
  ];
}

function answerLines({ answer, answer_support: support }: CampaignView): string[] {
  if (!support) return [];
  return [
    ...row("Answer", answer),
    ...row("Places", placeLines(support).join("\n")),
    ...row("Commands", commandLines(support).join("\n")),
    ...row("Note", ANSWER_NOTE),
  ];
}

function noticedLines({ noticed, ended_at }: CampaignView): string[] {
  if (noticed.length === 0) return [];
  const lines = firstOf(
    noticed.map((fault, index) => `${index + 1}. ${fault}`),
    LISTED_CAVEATS,
  );
  const offer = ended_at ? ['These lie outside the goal. To make one a goal, say "Queue noticed 1".'] : [];
  return row("Noticed", [...lines, ...offer].join("\n"));
}

function verdicts({ verification, proof, grade, superseded, changed_nothing }: TicketView["attempts"][number]): string {
  if (changed_nothing) return "found nothing to change.";
  // Only checks that passed have a proof, although the gate may then fail the verification.
  const checks = proof ? "pass" : verification;
  if (!checks) return superseded ? "set aside when you changed the plan." : "no verdict yet.";
  const graded = grade ? `, and ${grade.engine} graded it a ${grade.verdict}` : "";
  return `the checks ${checks}ed${graded}.`;
}

function ticketLines(ticket: TicketView, campaign: CampaignView): string[] {
  const { key, health, title, attempts, reason, last_action, resumes_at, pull_request, branch } = ticket;
  // What already stands elsewhere in the text is not said twice.
  const leads = campaign.proof === null;
  const isSetback = campaign.setbacks.slice(-LISTED_SETBACKS).some((setback) => setback.key === key);
  const details = [
    ...(leads ? proofLines(ticket.proof && { ...ticket.proof, exempt: [] }, LISTED_PLACES) : []),
    ...(ticket.ended_at ? [] : firstOf(criteriaLines(ticket), LISTED_CRITERIA)),
    leads && !campaign.ended_at && ticket.gate && oneLine(ticket.gate, 300),
    ...(isSetback ? [] : attempts).map(({ number, engine, failure, ...rest }) => {
      const said = rest.commit || !failure ? ` ${verdicts({ number, engine, failure, ...rest })}` : "";
      return `Attempt ${number}, by ${engine}:${said}${failure ? ` ${oneLine(failure, 200)}` : ""}`;
    }),
    ...firstOf(attempts.at(-1)?.sealed_changes.map(describeSealedChange) ?? [], LISTED_PLACES),
    ...firstOf(
      (campaign.review_notes.length === 0 && attempts.at(-1)?.review_notes.map(describeAnswer)) || [],
      LISTED_PLACES,
    ),
    !campaign.ended_at && ticket.ci && `CI: ${ticket.ci}.`,
    last_action && `Now: ${oneLine(last_action, 200)}`,
    resumes_at && `It resumes at ${localTime(resumes_at)}.`,
    reason !== campaign.reason && reason,
    ticket.issue !== null && (pull_request ?? branch),
  ];
  const doing = stageWords(ticket)[1];
  return [
    `${key}  ${doing}${HEALTH[health]}${title === campaign.change?.title ? "" : `  ${oneLine(title, 72)}`}`,
    ...details.flatMap((line) => (line ? [`  ${oneLine(line, 1000)}`] : [])),
  ];
}

function termLines(campaign: CampaignView, now: number): Line[] {
  const { queue, ended_at, deadline_at, unlisted } = campaign;
  return [
    ...row("Base", !queue && campaign.base.slice(0, 12)),
    ...row("Left out", !queue && leftOut(campaign)),
    ...row("Given", campaign.attachments.map(describeAttachment).join("\n")),
    ...commandRow("Checks", campaign.checks.map(({ run }) => oneLine(run, 200)).join("\n")),
    ...commandRow("To keep", campaign.keep_settings),
    ...row("Queue", queue && [`${queue.label}, last poll ${queue.last_poll}`, ...queue.notes].join("\n")),
    ...row(
      "Earlier",
      unlisted.tickets > 0 &&
        `${unlisted.tickets} ended before these, ${unlisted.blocked} of them blocked. \`oms status --json\` lists all.`,
    ),
    ...row("Deadline", !ended_at && `${localTime(deadline_at)}, in ${duration(Date.parse(deadline_at) - now)}`),
  ];
}

function sessionLines({ journal, session, watchdog: { last_repair: repair }, disk_bytes }: Status): string[] {
  const repaired = repair ? `${localTime(repair.at)}: ${repair.what}` : "no repair so far";
  return [
    ...row("Lately", journal.lately.map(({ at, text }) => `${localTime(at)}  ${text}`).join("\n")),
    ...row("Watchdog", `${session.live ? "running" : "not running"}; ${repaired}`),
    ...row("Disk", disk_bytes ? `${megabytes(disk_bytes)}. \`oms doctor --leftovers\` lists what can go.` : null),
  ];
}

function setbackLines({ key, tried, findings, diagnosis, files }: Setback): Line[] {
  const attempts = tried.map(
    ({ number, did, failure }) =>
      `${key}, attempt ${number}${did ? `: ${oneLine(did, 300)}` : ""}\n  Failed: ${oneLine(failure, 300)}`,
  );
  return [
    ...row("Tried", attempts.join("\n")),
    ...row(
      "Findings",
      firstOf(
        findings.map((finding) => oneLine(finding, 500)),
        LISTED_PLACES,
      ).join("\n"),
    ),
    ...row("Diagnosis", diagnosis && clip(diagnosis, 2500)),
    ...commandRow("Last try", files && `git diff ${files.base.slice(0, 12)} ${files.commit.slice(0, 12)}`),
    ...commandRow("To edit", files && `git switch --detach ${files.commit.slice(0, 12)}`),
  ];
}

function pullLines({ pull_requests: pulls }: Status): string[] {
  const lines = pulls.slice(0, LISTED_PLACES).map(({ summary }) => oneLine(summary, 1000));
  const more = pulls.length - lines.length;
  return row("Pulls", [...lines, ...(more > 0 ? [`… and ${more} more, in \`oms status --json\``] : [])].join("\n"));
}

function nextLines({ id, branch, commit, partial_branch, pull_request, commands, remedies }: CampaignView): Line[] {
  return [
    ...row("Result", branch && `${branch} at ${commit?.slice(0, 12)}`),
    ...row("Partial", partial_branch),
    ...row("Draft", pull_request),
    ...commandRow("Review", commands?.review),
    ...commandRow("Latest", commands?.latest),
    ...commandRow("Try", commands?.try),
    ...commandRow("Run", commands?.run),
    ...commandRow("Merge", commands?.merge),
    ...row("Revise", branch && REVISE_HINT),
    ...row("Next", remedies.join("\n")),
    ...commandRow("Evidence", `oms status --history ${id} --report report.html`),
  ];
}
