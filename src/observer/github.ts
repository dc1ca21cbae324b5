// Polls GitHub for the queue, our pull requests, claims and the comment on a blocked issue.
import type { Fact } from "../campaign/events.ts";
import { admittedIssues } from "../campaign/queue/archive.ts";
import type { Poll } from "../campaign/queue/events.ts";
import { admissionLimit, pollToRecord } from "../campaign/queue/rules.ts";
import { type Campaign, claimantOf, findTicket, freshKey, isKeyTaken, liveCampaign } from "../campaign/state.ts";
import { isSettled } from "../campaign/ticket/delivery.ts";
import { isOpen, isRevived, type Pull, type Ticket } from "../campaign/ticket/state.ts";
import { connect, type GitHub } from "../github/client.ts";
import { commentOnce } from "../github/comments.ts";
import { GitHubError } from "../github/errors.ts";
import type { AdmittedIssue } from "../github/facts.ts";
import { pollPulls } from "../github/pulls.ts";
import { pollQueue } from "../github/queue.ts";
import { messageOf } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { Claims } from "./claims.ts";
import { cursorFile, withCursor } from "./cursor.ts";
import { UnownedPulls } from "./unowned-pulls.ts";

const MAX_NOTES = 50;

export class GitHubObserver {
  private readonly claims: Claims;
  readonly unowned: UnownedPulls;
  private github: GitHub | undefined;
  private polling = false;
  private last = { occasion: "", at: 0 };
  private limitedUntil = 0;

  constructor(private readonly services: Services) {
    this.claims = new Claims(services);
    this.unowned = new UnownedPulls(services);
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
    for (const { key, issue, phase, pull } of campaign.tickets) {
      if (!issue || phase.name !== "blocked" || phase.notified) continue;
      const lead = `OMS could not finish this issue, and has left it for a person.${pull ? ` Its work so far is in #${pull.number}.` : ""}`;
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
    const { facts, empty } = await withCursor(cursorFile(this.services.repository, "queue"), (cursor) =>
      pollQueue(github, { ...request, cursor }),
    );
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
    const { pulls } = await withCursor(cursorFile(this.services.repository, "pulls"), (cursor) =>
      pollPulls(github, { numbers, cursor }),
    );
    for (const [index, { state, head, checks, pendingChecks, summary, conflict, feedback }] of pulls.entries()) {
      if (state === "open" && (await this.isBehindPush(watched[index], head))) continue;
      const ticket = findTicket(liveCampaign(this.services.facts.state()) ?? campaign, watched[index]?.key ?? null);
      // A push during the poll makes what was read old news.
      if (!ticket?.pull || ticket.pull.pushed !== watched[index]?.pull?.pushed) continue;
      const isEarly = ticket.head !== null && this.isEarly(ticket.pull, head);
      for (const { id, subject, kind, title, place, text } of feedback) {
        if (this.seen.has(`${campaign.id} ${id}`) || isSettled(this.services.facts.state(), ticket.pull, subject))
          continue;
        this.record(campaign, id, {
          type: "pull.feedback",
          ticket: ticket.key,
          ...{ kind, subject, title, place },
          text: this.services.evidence.save(`${title}\n\n${text}`),
        });
        this.seen.add(`${campaign.id} ${id}`);
      }
      const pending = pendingChecks > 0 || conflict === null || isEarly;
      const now = state !== "open" ? "closed" : pending ? "pending" : "settled";
      const ci = state === "open" ? { summary, isClean: checks === "passed" || checks === "none" } : undefined;
      if (now !== ticket.pull.checks || ci?.summary !== ticket.pull.ci?.summary)
        this.record(campaign, null, {
          type: "pull.changed",
          ticket: ticket.key,
          head,
          checks: now,
          ci,
          ...(now === "closed" && { merged: state === "merged" }),
        });
    }
  }

  /** GitHub can go on showing an earlier head, with its finished checks, for minutes after a push. */
  private async isBehindPush(ticket: Ticket | undefined, head: string): Promise<boolean> {
    if (!ticket?.head || !ticket.pull || !isOpen(ticket) || head === ticket.pull.pushed) return false;
    return this.services.git.isAncestor(head, ticket.pull.pushed);
  }

  /** For a while after anyone's push, GitHub shows no checks, or only those that are quick to start. */
  private isEarly({ pushed, pushedAt, checks }: Pull, head: string): boolean {
    if (checks !== "pending") return false;
    if (!this.firstSeenAt.has(head)) this.firstSeenAt.set(head, Date.now());
    const since = head === pushed ? pushedAt : (this.firstSeenAt.get(head) ?? 0);
    return Date.now() - since < 2 * this.services.config.poll_seconds * 1000;
  }

  private readonly firstSeenAt = new Map<string, number>();

  /** Spares saving the same log again at every poll. The journal's keys are what prevent a duplicate. */
  private readonly seen = new Set<string>();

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
