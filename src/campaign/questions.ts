// The wording of each question to the operator.
import { must } from "../platform/errors.ts";
import { clip, plural } from "../platform/text.ts";
import type { Cause, Question } from "./events.ts";
import { branchOf, isSplit, partsOf, totalTokens } from "./queries.ts";
import type { Campaign, Job, Ticket } from "./state.ts";
import type { Verification } from "./verification.ts";

type Draft = Omit<Question, "id">;

const LISTED = 15;
const list = (items: readonly string[]): string =>
  [...items.slice(0, LISTED), ...(items.length > LISTED ? [`… and ${items.length - LISTED} more`] : [])]
    .map((item) => `  ${clip(item, 300)}`)
    .join("\n");

const draft = (kind: Question["kind"], ticket: string | null, text: string, subjects: string[] = []): Draft => ({
  kind,
  ticket,
  text,
  subjects,
});

const MEND_CHECKS = "Type the command that runs the tests, or write .oms.json and type: retry";

const TROUBLE: Record<Cause, string> = {
  blocked: "is blocked, and asks",
  login: "needs a login",
  refused: "was refused",
  quota: "has no allowance left",
  lost: "keeps losing its process",
  outage: "keeps failing",
  silent: "keeps stopping without an answer",
  stalled: "keeps hanging",
  fault: "cannot run",
};

export const questions = {
  noChecks: (): Draft =>
    draft(
      "checks",
      null,
      `OMS found no check to run in this repository, and never passes work without one.\n${MEND_CHECKS}`,
    ),

  cannotStart: (why: string): Draft => draft("checks", null, `The checks cannot start.\n${why}\n${MEND_CHECKS}`),

  waive: (failures: string[]): Draft =>
    draft(
      "waive",
      null,
      `These fail before any change, and seem to be no part of the goal:\n${list(failures)}\n` +
        "Waive them? OMS remembers a yes. With no, the worker must fix them too.",
      failures,
    ),

  approve: (ticket: Ticket, { id, diff }: NonNullable<Verification["approval"]>): Draft =>
    draft(
      "approve",
      ticket.key,
      `The candidate for ${ticket.key} changes how the checks run:\n${diff}\nAccept this change? No fails the attempt.`,
      [id],
    ),

  flake: (ticket: Ticket, flaky: string[]): Draft =>
    draft(
      "flake",
      ticket.key,
      `With the candidate for ${ticket.key}, these failed once and passed once:\n${list(flaky)}\n` +
        "Are they known flakes? No fails the attempt.",
      flaky,
    ),

  uncovered: (ticket: Ticket, { problems, uncovered }: Verification): Draft =>
    draft(
      "uncovered",
      ticket.key,
      `No test reached part of the candidate for ${ticket.key}:\n${list(problems)}\n` +
        "Accept it untested? With no, the next attempt is asked to add tests.",
      [must(uncovered, "uncovered code").id],
    ),

  push: (campaign: Campaign, ticket: Ticket): Draft =>
    draft(
      "push",
      null,
      `${branchOf(campaign, ticket)} is verified. May OMS push this campaign's branches to GitHub, and open draft ` +
        `pull requests${campaign.target ? ` against ${campaign.target}` : ""}? With no, they stay on this machine.${campaign.queue ? "" : `\nAny commit of yours up to ${campaign.base.slice(0, 12)} that GitHub lacks goes with it.`}`,
    ),

  plan(campaign: Campaign, goal: Ticket): Draft {
    const lines = (isSplit(campaign, goal) ? partsOf(campaign) : [goal]).map(({ key, title, after, brief }) => {
      const order = after.length > 0 ? `, after ${after.join(" and ")}` : "";
      return `${key} (${brief?.lane} lane${order}): ${title}\n${list(brief?.criteria ?? [])}`;
    });
    return draft("plan", null, `The plan:\n${lines.join("\n")}\nStart on it? If not, say what should change.`);
  },

  deadline: ({ rules }: Campaign): Draft =>
    draft(
      "deadline",
      null,
      `The deadline passed while you were away. Extend it by ${plural(Math.ceil(rules.deadlineMs / 3_600_000), "hour")}?`,
    ),

  budget: (campaign: Campaign): Draft =>
    draft(
      "budget",
      null,
      `The campaign has used ${totalTokens(campaign)} tokens, which is its budget. ` +
        `Allow ${campaign.rules.tokenBudget} more? No stops it.`,
    ),

  job(job: Job, { cause, message }: NonNullable<Job["interruption"]>): Draft {
    const who = job.kind === "work" ? "worker" : `${job.kind} job`;
    const next = cause === "blocked" ? "Your answer goes to that worker." : "Say when OMS should try again.";
    return draft("job", job.ticket, `The ${who} for ${job.ticket} ${TROUBLE[cause]}: ${message}\n${next}`, [job.id]);
  },

  dialog: (job: Job, screen: string): Draft =>
    draft(
      "dialog",
      job.ticket,
      `A dialog that OMS did not expect holds the window ${job.ticket}/${job.kind}:\n${screen}\nAnswer it in that window.`,
      [job.id],
    ),

  github: (notes: readonly string[]): Draft =>
    draft("github", null, `${notes.join("\n")}\nOMS keeps polling, and goes on by itself once GitHub answers.`),

  /** With a ticket, it holds up that ticket alone. */
  fault: (message: string, ticket: string | null): Draft =>
    draft("fault", ticket, `${message}\nSay when OMS should try again.`),
};
