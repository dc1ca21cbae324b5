import { conductorNeedsHuman } from "../job/retries.ts";
import type { State } from "../state.ts";

export interface Notice {
  event: string;
  message: string;
}

/** What the operator should hear of just now, by an id that stays the same for as long as it holds. */
export function notices(state: State): Map<string, Notice> {
  const { campaign } = state;
  const found = new Map<string, Notice>();
  const trouble = conductorNeedsHuman(state);
  if (trouble) found.set("conductor", { event: "needs_human", message: trouble });
  for (const { id, text } of campaign?.questions ?? []) found.set(id, { event: "needs_human", message: text });
  if (campaign?.end) {
    const { ending, reason, at } = campaign.end;
    found.set(`end:${at}`, { event: ending, message: reason ?? `The campaign is ${ending}.` });
  }
  return found;
}

/** What a new process need not announce: an ending from before it. An open question is put again. */
export function oldNotices(state: State): Set<string> {
  return new Set([...notices(state).keys()].filter((id) => id.startsWith("end:")));
}
