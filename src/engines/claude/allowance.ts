// Paid extra usage starts with no error and no hook, so it is read from two indirect signs.
import type { Transcript } from "./transcript.ts";

const WEEK_MS = 7 * 86_400_000;

type Windows = Record<string, { used_percentage: number; resets_at: number }>;

export class Allowance {
  private windows: Windows = {};
  /** An account that never gets the one-hour cache shows nothing by asking for the other. This outlasts `/clear`. */
  private hasHadLongCache = false;
  private lastReplyAt = 0;
  private limitKnownAt = 0;

  /** `windows` are those of the status line, which has the five-hour and the weekly limit but none on a single model. */
  update(windows: Windows): void {
    this.windows = windows;
  }

  /** OMS is already waiting out a limit, which accounts for every reply so far. */
  onLimitKnown(now: number): void {
    this.limitKnownAt = now;
  }

  /** Until when Claude must not be used, if the allowance is gone. */
  spent(transcript: Pick<Transcript, "takeCaches">, now = Date.now()): { until: number; message: string } | null {
    const weekEnd = (this.windows.seven_day?.resets_at ?? 0) * 1000;
    const hasPaid = this.readReplies(transcript.takeCaches(), Math.max(this.limitKnownAt, weekEnd - WEEK_MS), now);
    const full = Object.values(this.windows).filter(({ used_percentage }) => used_percentage >= 100);
    const until = Math.max(0, ...full.map(({ resets_at }) => resets_at * 1000));
    if (until > now) {
      this.onLimitKnown(now);
      return { until, message: "Claude reports its allowance used up." };
    }
    if (!hasPaid) return null;
    // A limit on one model is weekly, and Claude does not pass on its reset time.
    return {
      until: weekEnd > now ? weekEnd : now + WEEK_MS,
      message: "Claude has begun to use paid extra usage, as it does at the weekly limit of one model.",
    };
  }

  /**
   * On a subscription, Claude asks for a one-hour prompt cache, and for a five-minute one if the reply before was paid for.
   * So the short cache is news only if that earlier reply came after `since`: its limit may have ended meanwhile.
   */
  private readReplies(caches: readonly string[], since: number, now: number): boolean {
    let hasPaid = false;
    for (const cache of caches) {
      hasPaid = cache === "5m" && this.hasHadLongCache && this.lastReplyAt > since;
      this.hasHadLongCache ||= cache === "1h";
      this.lastReplyAt = now;
    }
    return hasPaid;
  }
}
