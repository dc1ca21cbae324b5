// A goal that needs no change ends in an answer: a question, a review of a branch, or something that already works.
import { oneLine } from "../../platform/text.ts";
import { type Campaign, goalTicket, isSplit } from "../state.ts";
import type { Handlers } from "../steps.ts";
import { CHANGED_NOTHING } from "../ticket/attempts.ts";
import { endTicket } from "../ticket/ending.ts";
import type { Ticket } from "../ticket/state.ts";
import type { Answer } from "./events.ts";

const SHOWN_OUTPUT_LINES = 3;

export const answerHandlers = {
  "answer.given"({ campaign, ticket }, { answer, at }) {
    campaign.answer = answer;
    endTicket(campaign, ticket, "done", null, at);
  },
} satisfies Handlers;

/** Once a worker has changed something, the goal can end well only by passing its checks and its grade. */
export function mayAnswer(campaign: Campaign, ticket: Ticket): boolean {
  if (ticket.kind !== "goal" || ticket.head || ticket.pull || ticket.revives || isSplit(campaign, ticket)) return false;
  return ticket.attempts.every(({ forfeit }) => forfeit === CHANGED_NOTHING);
}

/** No grader checks an answer, so the ending starts with whatever OMS itself saw that speaks against it. */
export function answerCaveats({ answer }: Campaign, { baseline }: Ticket): string[] {
  if (!answer) return [];
  const missing = answer.places.filter(({ quote }) => quote === null);
  const isSupported = missing.length < answer.places.length || answer.commands.some(({ exit }) => exit !== null);
  const failures = baseline?.failures ?? [];
  return [
    ...missing.map(({ path, line }) => `The answer cites ${oneLine(path, 300)}:${line}, and OMS found no such line.`),
    ...(isSupported ? [] : ["The answer rests on no line or command that OMS could confirm."]),
    ...(failures.length > 0 ? [`Nothing was changed, and these still fail: ${oneLine(failures.join(", "), 400)}`] : []),
  ];
}

/** The commit that a follow-up builds on: the verified result, or the one that the answer is about. */
export function resultOf(campaign: Campaign): string | null {
  return campaign.answer?.commit ?? goalTicket(campaign)?.head ?? null;
}

export function placeLines({ places }: Pick<Answer, "places">): string[] {
  return places.map(
    ({ path, line, shows, quote }) =>
      `${oneLine(path, 300)}:${line}: ${oneLine(shows, 500)}\n  ${quote === null ? "OMS found no such line." : `| ${quote}`}`,
  );
}

/** Each with the end of its output. */
export function commandLines({ commands }: Pick<Answer, "commands">): string[] {
  return commands.map(({ command, shows, exit, output }) => {
    const tail = output.split("\n").filter((line) => line.trim() !== "");
    const shown = tail.slice(-SHOWN_OUTPUT_LINES).map((line) => `  | ${oneLine(line, 200)}`);
    return [`${oneLine(command, 300)} (exit ${exit ?? "none"}): ${oneLine(shows, 500)}`, ...shown].join("\n");
  });
}

export const supportLines = (answer: Answer): string[] => [...placeLines(answer), ...commandLines(answer)];
