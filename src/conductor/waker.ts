import { decide } from "../campaign/decide.ts";
import { nextGoal } from "../campaign/goal/waiting.ts";
import { conductorNeedsHuman, retryAt, routingParkedUntil } from "../campaign/job/retries.ts";
import type { State } from "../campaign/state.ts";
import type { Facts } from "../runtime/facts.ts";

const FIRST_REPEAT_MS = 30_000;
const LONGEST_REPEAT_MS = 10 * 60_000;

export const repeatDelayMs = (repeats: number): number => Math.min(FIRST_REPEAT_MS * 2 ** repeats, LONGEST_REPEAT_MS);

/** False while a wake would only be refused, or billed. */
export function conductorCanWork(state: State, now: number): boolean {
  const { campaign, conductorTrouble: trouble } = state;
  if (conductorNeedsHuman(state) || routingParkedUntil(state, now)) return false;
  if (!campaign || campaign.end) return nextGoal(state) !== undefined;
  return now >= retryAt(campaign.rules, trouble, trouble?.failures ?? 0);
}

/**
 * Wakes the conductor whenever the campaign has a step to take. It goes by the state and not by what has just
 * arrived, so a lost wake, a timer and a restart need no code of their own.
 */
export class Waker {
  private delivered = { wake: 0, failures: 0, repeats: 0, nextAt: 0 };

  constructor(
    private readonly facts: Facts,
    /** False when nobody was listening. */
    private readonly deliver: (wake: number) => boolean,
  ) {}

  /** `steadyNow` is a clock that never jumps. Returns false when a wake is due and could not be delivered. */
  tick(now: number, steadyNow: number): boolean {
    const state = this.facts.state();
    if (!conductorCanWork(state, now)) {
      this.delivered.nextAt = 0;
      return true;
    }
    const { sent, claimed } = state.wakes;
    if (sent === claimed && typeof decide(state, now) === "string") return true;
    const wake = claimed + 1;
    if (wake > sent) this.facts.record(`wake:${wake}`, { type: "wake.sent", wake });

    const failures = state.conductorTrouble?.failures ?? 0;
    const isRepeat = this.delivered.wake === wake && this.delivered.failures === failures;
    if (isRepeat && steadyNow < this.delivered.nextAt) return true;
    if (!this.deliver(wake)) return false;
    const repeats = isRepeat ? this.delivered.repeats + 1 : 0;
    this.delivered = { wake, failures, repeats, nextAt: steadyNow + repeatDelayMs(repeats) };
    return true;
  }
}
