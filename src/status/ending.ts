// What a campaign came to: the change that it made, or what was tried and what would help. Every ending tells this.
import type { CommitMessage } from "../campaign/replies.ts";
import { type Campaign, isSplit, partsOf } from "../campaign/state.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { resultsOf } from "../campaign/ticket/results.ts";
import {
  type Attempt,
  failureOf,
  hasFailed,
  isOpen,
  isRevived,
  latestFiles,
  passed,
  type Ticket,
} from "../campaign/ticket/state.ts";

export type Change = NonNullable<ReturnType<typeof changeOf>>;
export type Setback = ReturnType<typeof setbackOf>;

/** Null until an attempt has passed. */
export function changeOf(campaign: Campaign, ticket: Ticket) {
  const results = resultsOf(ticket);
  const [first, last] = [results[0], results.at(-1)];
  if (!first || !last) return null;
  const { subject, body } = wholeMessage(campaign, ticket, first, results.slice(1));
  // A released grade has no ruling on each criterion.
  const unruled = ticket.brief?.criteria.map((criterion) => ({ criterion, ruling: null, evidence: null })) ?? [];
  return {
    title: subject,
    description: body,
    base: first.startPoint.base,
    diffstat: last.diffstat ?? null,
    criteria: last.grade?.criteria ?? unruled,
  };
}

/** The words for all of the ticket's change. It may be several commits, and the newest comes first, since it can undo the others. */
function wholeMessage(campaign: Campaign, ticket: Ticket, first: Attempt, followUps: Attempt[]): CommitMessage {
  if (isSplit(campaign, ticket)) return messageOfParts(campaign, ticket);
  const prepend = (label: string, whole: CommitMessage, attempt: Attempt): CommitMessage => {
    const { subject, body } = messageFor(ticket, attempt);
    const latest = `${label}: ${subject}\n${body}`.trim();
    return { subject: whole.subject, body: whole.body ? `${latest}\n\nBefore that:\n${whole.body}` : latest };
  };
  const earlier = campaign.revision?.result;
  if (!earlier)
    return followUps.reduce((whole, attempt) => prepend("Follow-up", whole, attempt), messageFor(ticket, first));
  const revised = { subject: earlier.title, body: earlier.description };
  return first.commit === earlier.head ? revised : prepend("After review", revised, first);
}

function messageOfParts(campaign: Campaign, goal: Ticket): CommitMessage {
  const parts = partsOf(campaign).filter(({ phase }) => phase.name === "done");
  const messages = [...parts, goal].flatMap((ticket) =>
    resultsOf(ticket).flatMap((attempt) => (attempt.engine ? [messageFor(ticket, attempt)] : [])),
  );
  return { subject: goal.title, body: messages.map(({ subject }) => `- ${subject}`).join("\n") };
}

/** The tickets that are blocked, and those that had failed when the campaign ended around them. */
export function setbacksOf(campaign: Campaign): Setback[] {
  const isStuck = (ticket: Ticket): boolean =>
    isOpen(ticket) ? campaign.end !== null : ticket.phase.name === "blocked" && !isRevived(ticket);
  return campaign.tickets.filter((ticket) => isStuck(ticket) && ticket.attempts.some(hasFailed)).map(setbackOf);
}

function setbackOf(ticket: Ticket) {
  const failed = ticket.attempts.filter(hasFailed);
  const last = failed.findLast((attempt) => latestFiles(attempt) !== attempt.startPoint.base);
  return {
    key: ticket.key,
    tried: failed.map((attempt) => ({ number: attempt.number, did: attempt.summary, failure: failureOf(attempt) })),
    findings: failed.at(-1)?.grade?.findings ?? [],
    diagnosis: failed.findLast(({ reflection }) => reflection)?.reflection ?? null,
    /** The newest work, which no branch holds. */
    files: last ? { base: last.startPoint.base, commit: latestFiles(last) } : null,
    can_revive: ticket.phase.name === "blocked" && ticket.phase.next !== null,
  };
}

/** What the operator can do about an ending that is no result. */
export function remediesOf(campaign: Campaign, setbacks: readonly Setback[]): string[] {
  if (campaign.end?.ending === "expired") return ['To go on, run `oms` and say "Take six more hours".'];
  const first = setbacks.find(({ can_revive }) => can_revive);
  if (!first || campaign.end?.ending === "stopped") return [];
  const { key, files } = first;
  const isPart = campaign.tickets.some((ticket) => ticket.key === key && ticket.kind === "part");
  return [
    `Give the conductor a hint: "Try ${key} again: …"`,
    ...(files ? ['Or fix the last attempt yourself, and say "I have edited it myself, try again".'] : []),
    ...(isPart ? [`Or go on without it: "Drop ${key}"`] : []),
  ];
}

/** How a worker whose change passed says that the app is started. */
export function startCommandOf({ tickets }: Campaign): string | null {
  const results = tickets.flatMap(({ attempts }) => attempts.filter(passed));
  return results.findLast(({ preview }) => preview?.start)?.preview?.start ?? null;
}

/** Commands for a shell in the checkout. A branch of OMS's needs no quoting. */
export function commandsFor(campaign: Campaign, canMerge: boolean) {
  const { id, base, unmergedFrom, branch, revision, resumes } = campaign;
  const before = revision ? (revision.result ?? resumes)?.head : unmergedFrom && base;
  const diffFrom = (commit: string): string => `git diff ${commit.slice(0, 12)} ${branch}`;
  return {
    /** All that a merge would bring in. */
    review: diffFrom(unmergedFrom ?? base),
    /** What this campaign added, where that is less. */
    latest: before ? diffFrom(before) : null,
    // OMS cannot move a branch that is checked out.
    try: `git switch --detach ${branch}`,
    run: startCommandOf(campaign) ? `oms --run ${id}` : null,
    merge: canMerge ? `git merge ${branch}` : null,
  };
}
