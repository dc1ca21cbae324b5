// Goals that wait their turn. The next starts when a campaign completes. After any other ending the operator must say so,
// since the last campaign cannot be revived once another has started.
import { oneLine } from "../../platform/text.ts";
import type { CampaignEvent, Dated, Order } from "../events.ts";
import { MAX_WAITING_GOALS } from "../limits.ts";
import { liveCampaign, type State, type WaitingGoal } from "../state.ts";
import type { Step } from "../steps.ts";
import { describeNote, type Note } from "../ticket/notes.ts";

export type WaitingEvent = Extract<CampaignEvent, { type: `goal.${string}` }>;

export function isAboutWaiting<Event extends CampaignEvent>(event: Event): event is Event & WaitingEvent {
  return event.type.startsWith("goal.");
}

export function evolveWaiting(state: State, event: Dated<WaitingEvent>): void {
  if (event.type === "goal.queued") {
    const { type, seq, at, ...request } = event;
    const isDue = !liveCampaign(state) && !nextGoal(state);
    const follows = state.waiting.findLast(({ held }) => !held)?.request.id ?? state.campaign?.id ?? null;
    state.waiting.push({ request, follows, isDue, held: null });
    return;
  }
  const goal = state.waiting.find(({ request }) => request.id === event.id);
  if (!goal) return;
  if (event.type === "goal.held") hold(goal, event.reason, event.seq);
  else if (event.type === "goal.released") Object.assign(goal, { isDue: true, held: null });
  else state.waiting.splice(state.waiting.indexOf(goal), 1);
}

export function hold(goal: WaitingGoal, reason: string, seq: number): void {
  Object.assign(goal, { isDue: false, held: { reason, seq } });
}

/** The goal that is to start now. */
export function nextGoal(state: State): WaitingGoal | undefined {
  if (liveCampaign(state)) return undefined;
  const goesOn = state.campaign?.end?.ending === "completed";
  return state.waiting.find(({ isDue }) => isDue) ?? state.waiting.find(({ held }) => goesOn && !held);
}

export function decideWaiting(state: State): Step {
  const goal = nextGoal(state);
  if (!goal) return null;
  const { request, isDue, follows } = goal;
  if (isDue || request.startFrom !== "last_result" || follows === state.campaign?.id) return { do: "accept", request };
  return {
    type: "goal.held",
    id: request.id,
    reason: "It follows up a goal that was cancelled, or was not the last to run.",
  };
}

/** Why a goal does not start by itself when its turn comes, or null if it will. */
export function whyHeld(state: State, goal: WaitingGoal): string | null {
  const ending = state.campaign?.end?.ending ?? "completed";
  return goal.held?.reason ?? (ending === "completed" || nextGoal(state) ? null : `The last campaign is ${ending}.`);
}

export function isRunningOrQueued(state: State, text: string): boolean {
  const live = liveCampaign(state);
  const running = live?.revision ? revisionTitle(live.branch, live.revision.notes) : live?.goal;
  return running === text || state.waiting.some(({ request }) => request.goal === text);
}

/** Stands for a revision wherever goals are listed or compared. */
export function revisionTitle(branch: string, notes: readonly Note[]): string {
  return `Revise ${branch}: ${notes.map(describeNote).join(" ")}`;
}

export function waitingRefusal(state: State, order: Order & WaitingEvent): string | null {
  const { waiting, campaign } = state;
  if (order.type !== "goal.queued") {
    const known = waiting.map(({ request }) => `${request.id} (${oneLine(request.goal, 60)})`).join(", ") || "none";
    return waiting.some(({ request }) => request.id === order.id)
      ? null
      : `No such goal is queued. There are: ${known}.`;
  }
  if (isRunningOrQueued(state, order.goal)) return "That goal is already running or queued.";
  if (order.startFrom === "last_result" && !campaign && waiting.length === 0)
    return "There is no last goal to build on.";
  return waiting.length < MAX_WAITING_GOALS ? null : `At most ${MAX_WAITING_GOALS} goals can wait. Cancel one first.`;
}
