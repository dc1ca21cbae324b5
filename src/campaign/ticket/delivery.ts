// A candidate that has passed: its branch, its pull request, and what GitHub sends back.
import { landPart } from "../goal/parts.ts";
import { CATCH_UP_MS } from "../limits.ts";
import { findPull, forgetPull, markSettled, watchPull } from "../pull/watched.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, ownerOf, type State } from "../state.ts";
import { type Handlers, type Moment, run, type Step } from "../steps.ts";
import { endTicket, finish } from "./ending.ts";
import { isOpen, isRevived, lastAttempt, type Pull, type PullFeedback, type Ticket } from "./state.ts";

function land({ campaign, ticket }: { campaign: Campaign; ticket: Ticket }, { commit }: { commit: string }): void {
  ownerOf(campaign, ticket).head = commit;
  ticket.phase = { name: "delivered" };
  ticket.reviewNotes &&= [];
}

export const deliveryHandlers = {
  "ticket.landed": land,
  "candidate.integrated": land,
  "candidate.delivered"({ state, campaign, ticket }, { commit, pull, at }) {
    land({ campaign, ticket }, { commit });
    if (!pull || ticket.kind === "part") return;
    // Whether a check or a conflict is fixed is for GitHub to say. A review's notes have had their answers.
    settleGiven(state, ticket, ({ kind }) => kind === "review");
    ticket.pull = { ...pull, pushed: commit, pushedAt: at, checks: "pending", feedback: standingFeedback(ticket.pull) };
    watchPull(state, campaign, ticket);
  },
  "branch.moved"({ campaign, ticket }, { commit }) {
    ownerOf(campaign, ticket).branchAt = commit;
  },
  /** A conflict needs no new advice. Feedback from outside may need a test unsealed, which the worker can ask for. */
  "follow_up.prepared"({ ticket }, { ground: startPoint, feedback, covers, notes, refused }) {
    const overtaken = ticket.phase.name === "delivering" && !refused;
    ticket.phase = { name: "ready", next: { startPoint, followUp: true, feedback }, overtaken };
    if (notes?.length) ticket.reviewNotes = [...(ticket.reviewNotes ?? []), ...notes];
    const { pull } = ticket;
    if (!pull) return;
    pull.given = [...(pull.given ?? []), ...pull.feedback.filter(({ text }) => covers.includes(text))];
    pull.feedback = pull.feedback.filter(({ text }) => !covers.includes(text));
  },
  /** The branch stays as it is, the operator is told, and the same complaint starts no more work. */
  "follow_up.answered"({ state, ticket }) {
    lastAttempt(ticket).leftAlone = ticket.pull?.given?.map(({ title, kind }) => title ?? kind) ?? [];
    settleGiven(state, ticket, () => true);
    ticket.phase = { name: "delivered" };
  },
  "pull.changed"({ state, campaign, ticket }, { checks, merged, ci, at }) {
    if (!ticket.pull) return;
    Object.assign(ticket.pull, { checks, ci });
    const watched = findPull(state, ticket.pull.url);
    if (watched && ci) watched.sight = { ...watched.sight, ci: ci.summary };
    if (checks !== "closed") return;
    forgetPull(state, ticket.pull.url);
    if (merged === false && (isOpen(ticket) || ticket.phase.name === "done"))
      endTicket(campaign, ticket, "dropped", "Its pull request was closed without being merged.", at);
    else if (isOpen(ticket))
      endTicket(campaign, ticket, "done", `Its pull request was ${merged ? "merged" : "closed"}.`, at);
  },
  "pull.feedback"({ state, ticket }, { kind, text, subject, title, place }) {
    if (!ticket.pull || ticket.pull.checks === "closed" || isSettled(state, ticket.pull, subject)) return;
    ticket.pull.feedback.push({ kind, text, subject, title, place });
    if (ticket.phase.name === "done") ticket.phase = { name: "delivered" };
  },
} satisfies Handlers;

export function isSettled(state: State, { url }: Pull, subject: string | undefined): boolean {
  return subject !== undefined && findPull(state, url)?.settled.includes(subject) === true;
}

/** Ends a follow-up. The `chosen` part of what it was given is never given again, in this campaign or a later one. */
function settleGiven(state: State, ticket: Ticket, chosen: (feedback: PullFeedback) => boolean): void {
  const { pull } = ticket;
  if (!pull) return;
  const subjects = pull.given?.filter(chosen).flatMap(({ subject }) => subject ?? []) ?? [];
  markSettled(state, pull.url, subjects);
  pull.feedback = pull.feedback.filter(({ subject }) => !subject || !subjects.includes(subject));
  pull.given = [];
  ticket.reviewNotes = [];
}

/** What outlasts a push or a revival. A failed check or a conflict is reported again if it is still true. */
export function standingFeedback(pull: Pull | null): Pull["feedback"] {
  return pull?.feedback.filter(({ kind }) => kind === "review") ?? [];
}

/** The verified commit that the ticket's branch has yet to move to. */
export function commitOwed(ticket: Ticket): string | null {
  const isCalledOff = ticket.phase.name === "dropped" && ticket.pull?.checks !== "closed";
  if (ticket.kind === "part" || isCalledOff || isRevived(ticket)) return null;
  return ticket.head === ticket.branchAt ? null : ticket.head;
}

export function deliver(moment: Moment, ticket: Ticket, commit: string): Step {
  const { campaign } = moment;
  if (ticket.kind === "part") return landPart(moment, ticket, commit);
  // A revision that changed nothing has only had its branch verified and graded again.
  if (campaign.revision?.result?.head === commit) return { type: "ticket.landed", ticket: ticket.key, commit };
  if (campaign.push === "ask") return ask(moment, "push", campaign, ticket, commit);
  if (campaign.push === "allowed" || campaign.rules.signs) return run(moment, ticket, "deliver");
  return { type: "ticket.landed", ticket: ticket.key, commit };
}

export function awaitReview(moment: Moment, ticket: Ticket): Step {
  const { campaign, now } = moment;
  const { pull } = ticket;
  // A campaign that goes on with a pull request makes one follow-up whatever GitHub says, but first hears what it says.
  if (pull && ticket.attempts.length === 0) return pull.ci ? run(moment, ticket, "refresh") : null;
  if (pull && pull.feedback.length > 0) return run(moment, ticket, "refresh");
  if (pull?.checks !== "pending") return finish(ticket, "done");
  const { checksWaitMs } = campaign.rules;
  const caughtUpAt = (campaign.awakeAt ?? 0) + Math.min(checksWaitMs, CATCH_UP_MS);
  if (now < Math.max(pull.pushedAt + checksWaitMs, caughtUpAt) || campaign.pollTrouble) return null;
  return finish(ticket, "done", "GitHub's checks were still pending when OMS stopped waiting.");
}
