// Looks at the pull requests whose campaigns have ended. It only reads, and records what has changed.
import { rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { PullSight, WatchedPull } from "../campaign/pull/fields.ts";
import { unownedPulls } from "../campaign/pull/watched.ts";
import type { Remote } from "../campaign/remote.ts";
import { connect, type GitHub } from "../github/client.ts";
import { GitHubError } from "../github/errors.ts";
import { pollPulls } from "../github/pulls.ts";
import { sha256 } from "../platform/digest.ts";
import { must } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { cursorFile, withCursor } from "./cursor.ts";

/** Each takes about eight requests, and even a 304 counts against GitHub's limit for a minute. */
const MAX_PULLS_A_POLL = 20;
const MAX_WAITING = 100;

export class UnownedPulls {
  private readonly clients = new Map<string, GitHub>();
  private readonly lookedAt = new Map<string, number>();
  private polling = false;
  private nextAt = 0;

  constructor(private readonly services: Services) {}

  /** At once when the session starts, and then on the timer. */
  async pollIfDue(): Promise<void> {
    if (this.polling || performance.now() < this.nextAt) return;
    this.polling = true;
    let waitMs = this.services.config.poll_seconds * 1000;
    try {
      // Those that have waited longest go first, and the newest among those that have not been looked at.
      const pulls = unownedPulls(this.services.facts.state())
        .filter(({ remote, sight }) => remote && sight.state === "open")
        .reverse()
        .sort((a, b) => (this.lookedAt.get(a.url) ?? 0) - (this.lookedAt.get(b.url) ?? 0));
      for (const pull of pulls.slice(0, MAX_PULLS_A_POLL)) await this.look(pull);
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      this.services.log.warn({ err: error }, "a poll of earlier pull requests failed");
      waitMs = Math.max(waitMs, (error.untilMs ?? 0) - Date.now());
    } finally {
      this.nextAt = performance.now() + waitMs;
      this.polling = false;
    }
  }

  private async look(pull: WatchedPull): Promise<void> {
    const { facts } = this.services;
    const { url } = pull;
    this.lookedAt.set(url, performance.now());
    const sight = await this.read(pull).catch((error): PullSight => {
      if (!(error instanceof GitHubError) || error.kind === "outage" || error.kind === "rate_limit") throw error;
      // The next connection picks up a new token.
      if (error.kind === "login") this.clients.clear();
      return { ...pull.sight, trouble: oneLine(error.message, 500) };
    });
    const state = facts.state();
    // A campaign may have taken it up, or pushed to it, while it was being read.
    const latest = unownedPulls(state).find((one) => one.url === url && one.campaign === pull.campaign);
    if (latest && !isDeepStrictEqual(sight, latest.sight))
      facts.record(`github:pull:${state.seq}`, { type: "pull.seen", url, sight });
  }

  private async read({ number, url, remote, settled, sight }: WatchedPull): Promise<PullSight> {
    const github = await this.clientFor(must(remote, "remote"));
    const file = cursorFile(this.services.repository, `pull-${sha256(url).slice(0, 16)}`);
    const { pulls } = await withCursor(file, (cursor) => pollPulls(github, { numbers: [number], cursor }));
    const { state, summary, approvers, conflict, feedback } = must(pulls[0], "pull request");
    if (state !== "open") rmSync(file, { force: true });
    const waiting = feedback.flatMap(({ subject, title }) => (settled.includes(subject) ? [] : [{ subject, title }]));
    // GitHub works a conflict out again after each commit to the base. Until it has, the one that was known stands.
    if (conflict === null) waiting.push(...sight.waiting.filter(({ subject }) => subject.startsWith("conflict-")));
    return { state, ci: summary || null, approvers, waiting: waiting.slice(0, MAX_WAITING), trouble: null };
  }

  private async clientFor(remote: Remote): Promise<GitHub> {
    const key = JSON.stringify(remote);
    const github = this.clients.get(key) ?? (await connect(remote));
    this.clients.set(key, github);
    return github;
  }
}
