import type { Cause } from "../campaign/job/events.ts";
import { CONDUCTOR_ENGINE } from "../campaign/job/roster.ts";
import { notices, oldNotices, startId } from "../campaign/session/notices.ts";
import { parkedUntil, type State } from "../campaign/state.ts";
import { repeatDelayMs } from "./waker.ts";

const starts = ({ campaign }: State): string[] => (campaign?.hasWaited ? [startId(campaign)] : []);
const topics = (state: State): string[] => [...notices(state).keys(), ...starts(state)];

/** Gives the model a turn when there is something to say or ask: a question, an ending, or a queued goal's start. */
export class Announcer {
  private told: Set<string>;
  /** What the last wake was about, until its turn has ended. */
  private sent: string[] = [];
  private repeats = 0;
  private failures = 0;
  private quietUntil = 0;

  constructor(
    state: State,
    /** False when nobody was listening. */
    private readonly deliver: (state: State, news: string[]) => boolean,
  ) {
    this.told = new Set([...oldNotices(state), ...starts(state)]);
  }

  /** What the model has yet to tell, counting what its present turn was woken for. */
  untold(state: State): string[] {
    return topics(state).filter((id) => !this.told.has(id) || this.sent.includes(id));
  }

  /** `steadyNow` is a clock that never jumps. */
  tick(state: State, now: number, steadyNow: number): void {
    const news = topics(state).filter((id) => !this.told.has(id));
    if (news.length === 0 || steadyNow < this.quietUntil || parkedUntil(state, CONDUCTOR_ENGINE, now)) return;
    if (!this.deliver(state, news)) return;
    this.sent = news;
    this.quietUntil = steadyNow + repeatDelayMs(this.repeats++);
  }

  /** The model has been given this state as a tool's result. */
  onBriefed(state: State): void {
    this.told = new Set(topics(state));
  }

  onWakeHeard(): void {
    for (const id of this.sent) this.told.add(id);
    this.repeats = this.quietUntil = 0;
  }

  onTurnEnd(): void {
    this.failures = 0;
    this.sent = this.sent.filter((id) => !this.told.has(id));
  }

  /** Trouble that lasts is left on the conductor's screen. The board and the bell tell the news without a model. */
  onTrouble(cause: Cause, retryDelaysMs: readonly number[], steadyNow: number): void {
    const delayMs = cause === "quota" ? 0 : cause === "outage" ? retryDelaysMs[this.failures++] : undefined;
    if (delayMs === undefined) return void this.sent.splice(0);
    for (const id of this.sent) this.told.delete(id);
    this.quietUntil = steadyNow + delayMs;
  }
}
