// The observer's eye on GitHub: the queue, our pull requests, claims and the comment on a blocked issue.
import { join } from "node:path";
import type { Fact } from "../campaign/events.ts";
import { admittedIssues } from "../campaign/queue/archive.ts";
import type { Poll } from "../campaign/queue/events.ts";
import { admissionLimit, pollToRecord } from "../campaign/queue/rules.ts";
import { type Campaign, claimantOf, findTicket, freshKey, isKeyTaken, liveCampaign } from "../campaign/state.ts";
import { isOpen, isRevived } from "../campaign/ticket/state.ts";
import { connect, type GitHub } from "../github/client.ts";
import { commentOnce } from "../github/comments.ts";
import { GitHubError } from "../github/errors.ts";
import type { AdmittedIssue } from "../github/facts.ts";
import { pollPulls } from "../github/pulls.ts";
import { pollQueue } from "../github/queue.ts";
import { messageOf } from "../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { parseJson } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { Claims } from "./claims.ts";

const MAX_NOTES = 50;

export class GitHubObserver {
  private readonly claims: Claims;
  private github: GitHub | undefined;
  private polling = false;
  private last = { occasion: "", at: 0 };
  private limitedUntil = 0;

  constructor(private readonly services: Services) {
    this.claims = new Claims(services);
  }

  /** On the timer, and at once when a campaign begins or ends, or a ticket makes room for the next issue. */
  async pollIfDue(): Promise<void> {
    const { campaign } = this.services.facts.state();
    if (this.polling || !campaign?.remote || Date.now() < this.limitedUntil) return;
    const occasion = `${campaign.id} ${campaign.end?.at} ${campaign.queue ? admissionLimit(campaign) > 0 : ""}`;
    const isTime = performance.now() - this.last.at >= this.services.config.poll_seconds * 1000;
    if (occasion === this.last.occasion && (!isTime || campaign.end)) return;
    this.polling = true;
    try {
      if (this.github?.remote.url !== campaign.remote.url) this.github = await connect(campaign.remote);
      await this.claims.settle(this.github);
      if (!campaign.end) await this.poll(this.github, campaign);
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      this.limitedUntil = error.untilMs ?? 0;
      if (error.kind === "login") this.github = undefined;
      this.services.log.warn({ err: error }, "a poll failed");
      this.recordPoll(campaign, {
        result: "failed",
        notes: [messageOf(error)],
        needsHuman: error.kind === "login" || error.kind === "refused",
      });
    } finally {
      this.last = { occasion, at: performance.now() };
      this.polling = false;
    }
  }

  private async poll(github: GitHub, campaign: Campaign): Promise<void> {
    await this.watchPulls(github, campaign);
    for (const { key, issue, phase } of campaign.tickets) {
      if (!issue || phase.name !== "blocked" || phase.notified) continue;
      const lead = "OMS could not finish this issue, and has left it for a person.";
      await commentOnce(github, {
        issue: issue.number,
        key: `${campaign.id} ${key} blocked`,
        lead,
        text: phase.reason ?? "",
      }).catch((error) => {
        // The issue may be deleted or locked, and the queue must not wait on it for ever.
        if (!(error instanceof GitHubError && error.kind === "refused")) throw error;
        this.services.log.warn({ err: error }, "a comment was refused");
      });
      this.record(campaign, `notified:${key}`, { type: "issue.notified", ticket: key });
    }
    if (!campaign.queue) return this.recordPoll(campaign, { result: "waiting", notes: [], needsHuman: false });

    const request = {
      label: campaign.queue.label,
      known: admittedIssues(campaign),
      limit: admissionLimit(campaign),
      holder: campaign.rules.sharedQueue ? claimantOf(campaign) : null,
    };
    const { facts, empty } = await this.withCursor("queue", (cursor) => pollQueue(github, { ...request, cursor }));
    const notes: string[] = [];
    for (const fact of facts) {
      if (fact.kind === "admitted") await this.admit(github, campaign, fact);
      else if (fact.kind !== "withdrawn") notes.push(`#${fact.number} is ${fact.kind}: ${fact.reason}`);
      else {
        const open = campaign.tickets.find(
          (one) => one.issue?.number === fact.number && one.issue.labelEvent === fact.labelEventId && isOpen(one),
        );
        if (open)
          this.record(campaign, `${fact.id}:${open.key}`, {
            type: "issue.withdrawn",
            ticket: open.key,
            reason: fact.reason,
          });
      }
    }
    this.recordPoll(campaign, {
      result: empty ? "empty" : "waiting",
      notes: notes.slice(0, MAX_NOTES),
      needsHuman: false,
    });
  }

  private async admit(github: GitHub, campaign: Campaign, fact: AdmittedIssue): Promise<void> {
    const { id, number, title, url, body, labelEventId: labelEvent } = fact;
    if (campaign.rules.sharedQueue && !(await this.claims.take(github, campaign, number))) return;
    const key = isKeyTaken(campaign, `issue-${number}`) ? freshKey(campaign, `issue-${number}`) : `issue-${number}`;
    const issue = {
      number,
      url,
      labelEvent,
      body: this.services.evidence.save(body),
      branch: `${campaign.branch}-${key}`,
    };
    this.record(campaign, id, { type: "issue.admitted", key, title, issue });
  }

  private async watchPulls(github: GitHub, campaign: Campaign): Promise<void> {
    const watched = campaign.tickets.filter((one) => one.pull && one.pull.checks !== "closed" && !isRevived(one));
    const numbers = watched.flatMap(({ pull }) => pull?.number ?? []);
    const { pulls } = await this.withCursor("pulls", (cursor) => pollPulls(github, { numbers, cursor }));
    for (const [index, { state, head, checks, pendingChecks, conflict, feedback }] of pulls.entries()) {
      const ticket = findTicket(liveCampaign(this.services.facts.state()) ?? campaign, watched[index]?.key ?? null);
      // A push during the poll makes what was read old news.
      if (!ticket?.pull || ticket.pull.pushed !== watched[index]?.pull?.pushed) continue;
      // For a while after a push, GitHub may show the old head, or no checks because they have yet to start.
      const isEarly = Date.now() - ticket.pull.pushedAt < 2 * this.services.config.poll_seconds * 1000;
      if (isEarly && state === "open" && head !== ticket.pull.pushed) continue;
      for (const { id, kind, title, text } of feedback) {
        if (this.seen.has(id)) continue;
        this.record(campaign, id, {
          type: "pull.feedback",
          ticket: ticket.key,
          kind,
          text: this.services.evidence.save(`${title}\n\n${text}`),
        });
        this.seen.add(id);
      }
      const pending = pendingChecks > 0 || conflict === null || (checks === "none" && isEarly);
      const now = state !== "open" ? "closed" : pending ? "pending" : "settled";
      if (now !== ticket.pull.checks)
        this.record(campaign, null, {
          type: "pull.changed",
          ticket: ticket.key,
          head,
          checks: now,
          ...(now === "closed" && { merged: state === "merged" }),
        });
    }
  }

  /** Spares saving the same log again at every poll. The journal's keys are what prevent a duplicate. */
  private readonly seen = new Set<string>();

  /** ETags and watermarks outlast the session in a file. It is a cache: losing it costs requests and nothing else. */
  private async withCursor<Result extends { cursor: unknown }>(
    name: string,
    poll: (cursor: unknown) => Promise<Result>,
  ): Promise<Result> {
    const file = join(this.services.repository.home, `github-${name}.json`);
    const before = readIfPresent(file) ?? "";
    const result = await poll(parseJson(before));
    const after = JSON.stringify(result.cursor);
    if (after !== before) writeAtomic(file, after);
    return result;
  }

  private recordPoll(campaign: Campaign, poll: Poll): void {
    const fact = pollToRecord(liveCampaign(this.services.facts.state()), poll);
    if (fact) this.record(campaign, null, fact);
  }

  private record(campaign: Campaign, id: string | null, fact: Fact): void {
    const { facts } = this.services;
    const state = facts.state();
    if (liveCampaign(state)?.id === campaign.id) facts.record(`github:${campaign.id}:${id ?? state.seq}`, fact);
  }
}
