// The two shapes of a rule: a handler says what an event means, and a decision gives the next step.
import type { CampaignEvent, Dated, Move } from "./events.ts";
import type { GoalRequest } from "./goal/events.ts";
import type { EngineName, JobKind } from "./job/events.ts";
import type { Job } from "./job/state.ts";
import { type Campaign, jobsOf, type State } from "./state.ts";
import type { Ticket } from "./ticket/state.ts";

/** A handler is given the ticket or the job that its event names, and changes them in place. */
type Named<Event> = Event extends { ticket: string }
  ? { ticket: Ticket }
  : Event extends { job: string }
    ? { ticket: Ticket; job: Job }
    : unknown;

export type Handlers = {
  [Event in CampaignEvent as Event["type"]]?: (
    scope: { state: State; campaign: Campaign } & Named<Event>,
    event: Dated<Event>,
  ) => void;
};

/** Something quick to do in the world. Its intent is already in the state, and doing it twice does no harm. */
export type Effect =
  | { do: "stage" | "stop" | "pause"; job: Job }
  | { do: "accept"; request: GoalRequest }
  | { do: "seal"; command: string | null }
  | { do: "branch"; ticket: Ticket; commit: string }
  | { do: "tidy"; ticket: Ticket };

/** Null means waiting: for a job, an answer, another ticket or the clock. */
export type Step = Move | Effect | null;

export type Boundary = "wait" | "terminal" | "needs_human" | "step_limit";

export interface Moment {
  state: State;
  campaign: Campaign;
  now: number;
}

/** Requests a job, unless the ticket already has one of this kind. */
export function run(
  { state, campaign }: Moment,
  ticket: Ticket,
  kind: JobKind,
  engine: EngineName | null = null,
): Step {
  if (jobsOf(campaign, ticket).some((job) => job.kind === kind)) return null;
  return { type: "job.requested", job: `${campaign.id}-${state.seq + 1}`, ticket: ticket.key, kind, engine };
}
