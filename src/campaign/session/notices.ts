import { conductorNeedsHuman } from "../job/retries.ts";
import { describePull, unownedPulls } from "../pull/watched.ts";
import type { Campaign, State } from "../state.ts";

export interface Notice {
  event: string;
  message: string;
}

export const startId = ({ id }: Campaign): string => `start:${id}`;
export const endingId = ({ id, end }: Campaign): string => `end:${id}:${end?.at}`;

/** What the operator should hear of just now, by an id that stays the same for as long as it holds. */
export function notices(state: State): Map<string, Notice> {
  const { campaign } = state;
  const found = new Map<string, Notice>();
  const trouble = conductorNeedsHuman(state);
  if (trouble) found.set("conductor", { event: "needs_human", message: trouble });
  for (const { id, text } of campaign?.questions ?? []) found.set(id, { event: "needs_human", message: text });
  for (const one of [state.previous, campaign]) {
    if (!one?.end) continue;
    const { ending, reason } = one.end;
    found.set(endingId(one), { event: ending, message: reason ?? `The campaign is ${ending}.` });
  }
  for (const { held } of state.waiting)
    if (held) found.set(`held:${held.seq}`, { event: "needs_human", message: `A queued goal waits. ${held.reason}` });
  for (const pull of unownedPulls(state))
    if (pull.newsSeq !== null)
      found.set(`pull:${pull.newsSeq}`, { event: "needs_human", message: `Pull request ${describePull(pull)}` });
  return found;
}

/** What a new process need not announce: what ended or was held before it, and what its greeting tells. An open question is put again. */
export function oldNotices(state: State): Set<string> {
  return new Set([...notices(state).keys()].filter((id) => /^(end|held|pull):/.test(id)));
}
