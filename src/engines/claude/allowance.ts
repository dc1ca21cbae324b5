// Paid extra usage starts with no error and no hook, so it is read from two indirect signs.
import type { Transcript } from "./transcript.ts";

const WEEK_MS = 7 * 86_400_000;

type Windows = Record<string, { used_percentage: number; resets_at: number }>;

export class Allowance {
  private windows: Windows = {};
  /** The end of the last limit that Claude named. Until Claude learns that it has ended, it asks for the short cache. */
  private knownUntil = 0;

  /** `windows` are those of the status line, which has the five-hour and the weekly limit but none on a single model. */
  update(windows: Windows): void {
    this.windows = windows;
  }

  onRefusal(until: number): void {
    this.knownUntil = until;
  }

  /** Until when Claude must not be used, if the allowance is gone. */
  spent(transcript: Pick<Transcript, "takeCacheDrop">, now = Date.now()): { until: number; message: string } | null {
    const drop = transcript.takeCacheDrop();
    const full = Object.values(this.windows).filter(({ used_percentage }) => used_percentage >= 100);
    const until = Math.max(0, ...full.map(({ resets_at }) => resets_at * 1000));
    this.knownUntil = Math.max(this.knownUntil, until);
    if (until > now) return { until, message: "Claude reports its allowance used up." };
    if (!drop || drop.lastLongAt <= this.knownUntil) return null;
    // A limit on one model is weekly, and Claude does not pass on its reset time.
    const weekEnd = (this.windows.seven_day?.resets_at ?? 0) * 1000;
    return {
      until: weekEnd > now ? weekEnd : now + WEEK_MS,
      message: "Claude has begun to use paid extra usage, as it does at the weekly limit of one model.",
    };
  }
}
