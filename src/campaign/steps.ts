import type { Move, Question } from "./events.ts";
import type { Campaign, Job, State, Ticket } from "./state.ts";

/** Something quick to do in the world. Its intent is already in the state, and doing it twice does no harm. */
export type Effect =
  | { do: "stage"; job: Job }
  | { do: "stop" | "pause"; job: Job }
  | { do: "seal"; command: string | null }
  | { do: "branch"; ticket: Ticket; commit: string }
  | { do: "tidy"; ticket: Ticket };

export type Step = { record: Move } | { effect: Effect };

export type Boundary = "wait" | "terminal" | "needs_human" | "step_limit";

export interface Moment {
  state: State;
  campaign: Campaign;
  now: number;
}

/** Null while the same question is open: the answer is awaited. */
export function ask({ state, campaign }: Moment, question: Omit<Question, "id">): Step | null {
  const isSame = ({ kind, ticket, subjects }: Question): boolean =>
    kind === question.kind && ticket === question.ticket && (kind !== "job" || subjects[0] === question.subjects[0]);
  if (campaign.questions.some(isSame)) return null;
  return { record: { type: "question.asked", question: { ...question, id: `q${state.seq + 1}` } } };
}
