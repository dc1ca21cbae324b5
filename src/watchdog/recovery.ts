// Finds dead panes, stalled jobs and lost wakes. It only records them as facts, and the rules decide what follows.
import type { Cause } from "../campaign/job/events.ts";
import { isLive, type Job } from "../campaign/job/state.ts";
import { liveCampaign } from "../campaign/state.ts";
import { conductorCanWork } from "../conductor/waker.ts";
import type { Facts } from "../runtime/facts.ts";

const MAX_CONDUCTOR_RESTARTS = 3;

export class Recovery {
  /** By nonce: a job's last event, and when this process first saw it. */
  private quiet = new Map<string | null, { seq: number; since: number }>();
  private unclaimed = { wake: 0, checks: 0 };

  constructor(
    private readonly facts: Facts,
    private readonly stallMs: number,
  ) {}

  /** The order matters: a job is bound after its pane exists, and posts its result before its pane goes. */
  async noticeDeadPanes(livingNonces: () => Promise<string[]>): Promise<void> {
    const jobs = this.liveJobs();
    const living = await livingNonces();
    this.facts.drain();
    for (const job of jobs) if (!living.includes(job.nonce ?? "")) this.interrupt(job, "lost", "Its pane died.");
  }

  /** `steadyNow` stands still in a suspend and ignores the wall clock, so neither looks like a stall. */
  noticeStalls(steadyNow: number): void {
    this.facts.drain();
    const watched = this.liveJobs().filter(({ status, dialog }) => status === "running" && dialog === null);
    this.quiet = new Map(
      watched.map(({ nonce, last }) => {
        const known = this.quiet.get(nonce);
        return [nonce, known?.seq === last.seq ? known : { seq: last.seq, since: steadyNow }];
      }),
    );
    for (const job of watched) {
      if (steadyNow - (this.quiet.get(job.nonce)?.since ?? steadyNow) < this.stallMs) continue;
      this.interrupt(job, "stalled", `It did nothing for ${Math.ceil(this.stallMs / 60_000)} min.`);
    }
  }

  /** True when the wake that was open at the last check is open still, and a new conductor is worth a try. */
  isWakeLost(now: number): boolean {
    const state = this.facts.state();
    const open = state.wakes.sent > state.wakes.claimed && conductorCanWork(state, now) ? state.wakes.sent : 0;
    this.unclaimed = { wake: open, checks: open === this.unclaimed.wake ? this.unclaimed.checks + 1 : 1 };
    // Every second check, so that a new conductor has a whole interval to answer.
    if (open === 0 || this.unclaimed.checks % 2 === 1) return false;
    if (this.unclaimed.checks / 2 <= MAX_CONDUCTOR_RESTARTS) return true;
    const message = "It answers no wake, even after restarts. Look at its pane.";
    this.facts.record(`deaf:${state.seq}`, { type: "conductor.interrupted", cause: "refused", message });
    return false;
  }

  note(what: string): void {
    this.facts.record(`repair:${this.facts.state().seq}:${what}`, { type: "watchdog.repaired", what });
  }

  private liveJobs(): Job[] {
    return liveCampaign(this.facts.state())?.jobs.filter(isLive) ?? [];
  }

  private interrupt({ id, nonce, ticket, kind }: Job, cause: Cause, message: string): void {
    const recorded =
      nonce && this.facts.record(`${cause}:${nonce}`, { type: "job.interrupted", job: id, nonce, cause, message });
    if (recorded) this.note(`${ticket}/${kind} is to start again. ${message}`);
  }
}
