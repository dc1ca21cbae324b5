// Each kind of question: who may answer it, how, and its wording.

import { must } from "../../platform/errors.ts";
import { clip, plural } from "../../platform/text.ts";
import { CHECK_QUESTIONS } from "../checks/questions.ts";
import type { Move } from "../events.ts";
import type { Cause, ModelChoice } from "../job/events.ts";
import type { CodexObstacle } from "../job/retries.ts";
import type { Interrupted, Job } from "../job/state.ts";
import type { AdvisorQuestions } from "../replies.ts";
import { branchOf, type Campaign, isSplit, partsOf, totalTokens } from "../state.ts";
import type { Moment } from "../steps.ts";
import { describeProofRule } from "../ticket/gate.ts";
import type { Doubt, Ticket } from "../ticket/state.ts";
import type { Verification } from "../verification.ts";
import type { Question } from "./events.ts";

interface Kind {
  /** Whatever weakens a check or pushes is asked by OMS itself, and no model can answer it. */
  consent: boolean;
  yesOrNo: boolean;
  word(...about: never[]): { text: string; ticket?: string | null; subjects?: string[] };
}

const LISTED = 15;
const list = (items: readonly string[]): string =>
  [...items.slice(0, LISTED), ...(items.length > LISTED ? [`… and ${items.length - LISTED} more`] : [])]
    .map((item) => `  ${clip(item, 300)}`)
    .join("\n");

export const listQuestions = (questions: AdvisorQuestions): string =>
  questions.map((one, index) => `${index + 1}. ${one.question}\n   Default: ${one.default}`).join("\n");

const TROUBLE: Record<Cause, string> = {
  blocked: "is blocked, and asks",
  login: "needs a login",
  missing: "is not installed",
  refused: "was refused",
  quota: "has no allowance left",
  lost: "keeps losing its process",
  outage: "keeps failing",
  silent: "keeps stopping without an answer",
  limit: "keeps going past a limit",
  stalled: "keeps hanging",
  fault: "cannot run",
};

function describeChoice({ configured, offered }: ModelChoice): string {
  const offer = offered.length > 0 ? `Name one of these for the rest of this campaign: ${offered.join(", ")}.\n` : "";
  return `${offer}To change it for good, replace ${configured} under "models" in ~/.oms/config/oms-config.json, and say when OMS should try again.`;
}

export const QUESTIONS = {
  ...CHECK_QUESTIONS,
  waive: {
    consent: true,
    yesOrNo: true,
    word: (failures: string[]) => ({
      text:
        `These fail before any change, and seem unrelated to the goal:\n${list(failures)}\n` +
        "Waive them? OMS remembers a yes. If you say no, the worker must fix them too.",
      subjects: failures,
    }),
  },
  approve: {
    consent: true,
    yesOrNo: true,
    word: ({ key }: Ticket, { approval }: Verification) => ({
      text: `The candidate for ${key} changes how the checks run, or what your tools run:\n${approval?.diff}\nAccept this change? If you say no, the attempt fails.`,
      ticket: key,
      subjects: [must(approval, "change to approve").id],
    }),
  },
  flake: {
    consent: true,
    yesOrNo: true,
    word: ({ key }: Ticket, { flaky }: Verification) => ({
      text:
        `With the candidate for ${key}, these failed once and passed once:\n${list(flaky)}\n` +
        "Are they known flakes? If you say no, the attempt fails.",
      ticket: key,
      subjects: flaky,
    }),
  },
  uncovered: {
    consent: true,
    yesOrNo: true,
    word: ({ key }: Ticket, { problems, uncovered }: Verification) => ({
      text:
        `No test reached part of the candidate for ${key}:\n${list(problems)}\n` +
        "Accept it untested? If you say no, the next attempt is asked to add tests.\n" +
        "If the tests exist and OMS does not run them, tell the conductor to correct the checks instead.",
      ticket: key,
      subjects: [must(uncovered, "uncovered code").id],
    }),
  },
  unproven: {
    consent: true,
    yesOrNo: true,
    word: ({ key }: Ticket, { id, why, isForAll }: Doubt) => ({
      text:
        `The checks pass for ${key}, which changes behaviour, but no test was seen to go from red to green.\n${why}\n` +
        `Accept ${isForAll ? "it, and any other ticket of this campaign in the same case," : "it"} without that proof? If you say no, the attempt fails.`,
      ticket: key,
      subjects: [id],
    }),
  },
  push: {
    consent: true,
    yesOrNo: true,
    word: (campaign: Campaign, ticket: Ticket, commit: string) => ({
      subjects: [ticket.key],
      text:
        `${commit.slice(0, 12)} is verified, and will be on ${branchOf(campaign, ticket)}. May OMS push this campaign's branches to ${campaign.remote?.fork?.url ?? "GitHub"}, and open draft ` +
        `pull requests${campaign.remote?.fork ? ` in ${campaign.remote.url}` : ""}${campaign.target ? ` against ${campaign.target}` : ""}? If you say no, they stay on this machine.` +
        (campaign.queue
          ? ""
          : `\nYour own commits up to ${campaign.base.slice(0, 12)} are pushed too, if GitHub lacks them.`),
    }),
  },
  plan: {
    consent: false,
    yesOrNo: true,
    word(campaign: Campaign, goal: Ticket) {
      const lines = (isSplit(campaign, goal) ? partsOf(campaign) : [goal]).map((ticket) => {
        const { key, title, after, brief } = ticket;
        const order = after?.length ? `, after ${after.join(" and ")}` : "";
        const rule = describeProofRule(campaign, ticket);
        return `${key} (${brief?.lane} lane${order}): ${title}\n${list(brief?.criteria ?? [])}${rule ? `\n${list([rule])}` : ""}`;
      });
      return { text: `The plan:\n${lines.join("\n")}\nStart on it? If not, say what should change.` };
    },
  },
  clarify: {
    consent: false,
    yesOrNo: false,
    word: ({ key }: Ticket, questions: AdvisorQuestions) => ({
      text: `The advisor asks, before it plans:\n${listQuestions(questions)}\nAnswer in your own words. A question that you skip gets its default.`,
      ticket: key,
    }),
  },
  deadline: {
    consent: false,
    yesOrNo: true,
    word: ({ rules }: Campaign) => ({
      text: `The deadline passed while you were away. Extend it by ${plural(Math.ceil(rules.deadlineMs / 3_600_000), "hour")}?`,
    }),
  },
  budget: {
    consent: false,
    yesOrNo: true,
    word: (campaign: Campaign) => ({
      text:
        `The campaign has used ${totalTokens(campaign)} tokens, which is its budget. ` +
        `Allow ${campaign.rules.tokenBudget} more? No stops it.`,
    }),
  },
  alone: {
    consent: true,
    yesOrNo: true,
    word({ deadlineAt }: Campaign, obstacle: CodexObstacle) {
      const offer = "Go on with Claude alone? It then grades its own work, so the grade is less independent.";
      if ("cause" in obstacle)
        return {
          text: `Codex ${TROUBLE[obstacle.cause]}: ${obstacle.message}\n${offer}\nIf you say no, OMS tries Codex again, so fix that first.`,
        };
      const hoursTo = (at: number): string => plural(Math.ceil((at - obstacle.now) / 3_600_000), "hour");
      return {
        text:
          `Codex is at its usage limit for ${hoursTo(obstacle.until)}, and the campaign ends in ${hoursTo(deadlineAt)}.\n${offer}\n` +
          "If you say no, OMS waits for Codex, and you can tell the conductor to take more time.",
        subjects: ["allowance"],
      };
    },
  },
  job: {
    consent: false,
    yesOrNo: false,
    word({ id, kind, ticket }: Job, { cause, message, models }: Interrupted) {
      const who = kind === "work" ? "worker" : `${kind} job`;
      const next = cause === "blocked" ? "Your answer goes to that worker." : "Say when OMS should try again.";
      const choice = models && describeChoice(models);
      return {
        text: `The ${who} for ${ticket} ${TROUBLE[cause]}: ${message}\n${choice ?? next}`,
        ticket,
        subjects: [id],
      };
    },
  },
  dialog: {
    consent: false,
    yesOrNo: false,
    word: ({ id, kind, ticket }: Job, screen: string) => ({
      text: `An unexpected dialog is waiting in the window ${ticket}/${kind}:\n${screen}\nAnswer it in that window.`,
      ticket,
      subjects: [id],
    }),
  },
  github: {
    consent: false,
    yesOrNo: false,
    word: (notes: readonly string[]) => ({
      text: `${notes.join("\n")}\nOMS keeps polling, and goes on by itself once GitHub answers.`,
    }),
  },
  /** With a ticket, it holds up that ticket alone. */
  fault: {
    consent: false,
    yesOrNo: false,
    word: (message: string, ticket: string | null) => ({ text: `${message}\nSay when OMS should try again.`, ticket }),
  },
} satisfies Record<Question["kind"], Kind>;

/** Null while the same question is open: the answer is awaited. */
export function ask<Name extends Question["kind"]>(
  { state, campaign }: Moment,
  kind: Name,
  ...about: Parameters<(typeof QUESTIONS)[Name]["word"]>
): Move | null {
  const { text, ticket = null, subjects = [] } = (QUESTIONS[kind] as Kind).word(...(about as unknown[] as never[]));
  const isSame = (open: Question): boolean =>
    open.kind === kind &&
    (kind === "job" || kind === "unproven" ? open.subjects[0] === subjects[0] : open.ticket === ticket);
  if (campaign.questions.some(isSame)) return null;
  return { type: "question.asked", question: { id: `q${state.seq + 1}`, kind, ticket, text, subjects } as Question };
}
