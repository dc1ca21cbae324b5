// How much of a GitHub queue to take on, and which polls are worth an event.
import type { Fact } from "./events.ts";
import { EMPTY_POLLS_TO_COMPLETE } from "./limits.ts";
import type { Campaign } from "./state.ts";

type Polled = Extract<Fact, { type: "queue.polled" }>;

/** Issues are taken only as there is room, so that their text and base are fresh, and other operators get their share. */
export function admissionLimit({ tickets, plan, questions }: Campaign): number {
  const asking = new Set(questions.flatMap(({ ticket }) => ticket ?? []));
  const working = tickets.filter(
    ({ key, outcome, attempts }) => !outcome && !attempts.at(-1)?.delivered && !asking.has(key),
  );
  return asking.size > plan.maxParallel ? 0 : Math.max(0, plan.maxParallel - working.length);
}

/** Null for a poll that says nothing new, so that an idle campaign appends nothing. */
export function pollToRecord(campaign: Campaign | null, poll: Omit<Polled, "type">): Polled | null {
  if (!campaign) return null;
  const { queue, tickets, pollTrouble } = campaign;
  const result = poll.result === "empty" && tickets.some(({ outcome }) => !outcome) ? "waiting" : poll.result;
  const changesQueue =
    queue !== null &&
    (result !== queue.result ||
      poll.notes.join("\n") !== queue.notes.join("\n") ||
      (result === "empty" && queue.emptyPolls < EMPTY_POLLS_TO_COMPLETE));
  const isNews = changesQueue || poll.needsHuman !== (pollTrouble !== null);
  return isNews ? { ...poll, type: "queue.polled", result } : null;
}
