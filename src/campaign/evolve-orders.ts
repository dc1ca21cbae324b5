import { must } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import type { Dated, Order } from "./events.ts";
import { release } from "./evolve-jobs.ts";
import { endCampaign, endTicket, newTicket } from "./evolve-tickets.ts";
import { MAIN_KEY } from "./limits.ts";
import {
  findTicket,
  goalTicket,
  isLive,
  jobsOf,
  lastAttempt,
  liveCampaign,
  partsOf,
  resumption,
  standingFeedback,
  ticketOf,
  totalTokens,
} from "./queries.ts";
import type { Campaign, State, Ticket } from "./state.ts";

type Of<Type> = Dated<Extract<Order, { type: Type }>>;

export function applyOrder(state: State, event: Dated<Order>): void {
  const { campaign } = state;
  if (event.type === "campaign.accepted") {
    if (!liveCampaign(state)) state.campaign = newCampaign(event);
  } else if (event.type === "engines.unparked") {
    state.parked = {};
  } else if (!campaign) {
    return;
  } else if (event.type === "question.answered") {
    answer(state, campaign, event);
  } else if (event.type === "campaign.stopped") {
    endCampaign(campaign, { ending: "stopped", reason: "The operator stopped it.", at: event.at });
  } else if (event.type === "deadline.extended") {
    extendDeadline(campaign, event.at, event.byMs);
    if (campaign.end?.ending === "expired") campaign.end = null;
  } else if (event.type === "ticket.revived") {
    revive(campaign, ticketOf(campaign, event.ticket), event);
  } else if (event.type === "ticket.guided") {
    guide(campaign, ticketOf(campaign, event.ticket), event.words);
  } else {
    drop(campaign, ticketOf(campaign, event.ticket), event);
  }
}

function newCampaign(event: Of<"campaign.accepted">): Campaign {
  const { id, goal, words, base, leftOut, branch, plan, rules, label, remote, push, at } = event;
  return {
    ...{ id, goal, words, base, leftOut, branch, plan, rules, remote, push },
    target: event.target ?? null,
    replan: null,
    startedAt: at,
    deadlineAt: at + rules.deadlineMs,
    deadlineMissed: false,
    tokenLimit: rules.tokenBudget,
    awaitsPlanApproval: event.approvePlan && label === null,
    queue: label === null ? null : { label, emptyPolls: 0, result: "waiting", notes: [] },
    pollTrouble: null,
    tickets: label === null ? [newTicket({ key: MAIN_KEY, title: oneLine(goal, 72), kind: "goal", base })] : [],
    jobs: [],
    questions: [],
    notWaived: [],
    approved: [],
    conductorTokens: { input: 0, output: 0 },
    end: null,
  };
}

function extendDeadline(campaign: Campaign, now: number, byMs: number): void {
  campaign.deadlineAt = Math.max(campaign.deadlineAt, now) + byMs;
  campaign.deadlineMissed = false;
  campaign.questions = campaign.questions.filter(({ kind }) => kind !== "deadline");
}

/** A running worker or grader is restarted in its own conversation, which is how it comes to hear at once. */
function guide(campaign: Campaign, ticket: Ticket, words: string): void {
  ticket.notes.push(words);
  for (const job of ticket.kind === "goal" ? campaign.jobs : jobsOf(campaign, ticket)) {
    const listens = job.kind === "work" || job.kind === "grade";
    if (listens && isLive(job)) release(campaign, job);
  }
}

/** The whole goal is then judged without a dropped part, or its follow-up would do what the operator called off. */
function drop(campaign: Campaign, ticket: Ticket, { words, at }: Of<"ticket.dropped">): void {
  endTicket(campaign, ticket, { kind: "dropped", reason: "The operator dropped it.", at });
  if (ticket.kind !== "part") return;
  const goal = must(goalTicket(campaign), "goal for a part");
  const wanted = partsOf(campaign).filter(({ outcome }) => outcome?.kind !== "dropped");
  goal.brief = { ...must(goal.brief, "brief"), criteria: wanted.flatMap(({ brief }) => brief?.criteria ?? []) };
  goal.notes.push(`"${ticket.title}" is dropped, and is no longer part of the goal: ${words}`);
  if (goal.outcome?.kind !== "blocked") return;
  goal.outcome = null;
  reopen(campaign, at);
}

function reopen(campaign: Campaign, now: number): void {
  campaign.end = null;
  if (campaign.deadlineAt <= now) extendDeadline(campaign, now, campaign.rules.deadlineMs);
}

function revive(campaign: Campaign, old: Ticket, { key, words, edits, at }: Of<"ticket.revived">): void {
  const { title, kind, issue, after, base, baseline, brief, unrelated, unsealed, head, branchAt, pull } = old;
  const { ground, feedback } = resumption(old);
  campaign.tickets.push(
    newTicket({
      ...{ key, title, kind, issue, base, baseline, brief, head, branchAt },
      pull: pull && { ...pull, feedback: standingFeedback(old) },
      ...{ after: [...after], unrelated: [...unrelated], unsealed: [...unsealed], notes: [...old.notes, words] },
      next: { ground: { ...ground, start: edits ?? ground.start }, feedback },
      revives: old.key,
    }),
  );
  old.revivedAs = key;
  for (const ticket of campaign.tickets) {
    ticket.after = ticket.after.map((other) => (other === old.key ? key : other));
    // A ticket that was blocked without an attempt of its own was only waiting for another.
    if (ticket.outcome?.kind === "blocked" && ticket.attempts.length === 0) ticket.outcome = null;
  }
  reopen(campaign, at);
}

function answer(state: State, campaign: Campaign, { id, words, agreed, at }: Of<"question.answered">): void {
  const question = campaign.questions.find((open) => open.id === id);
  if (!question) return;
  campaign.questions = campaign.questions.filter((open) => open.id !== id);
  const ticket = findTicket(campaign, question.ticket);
  const { kind, subjects } = question;
  switch (kind) {
    case "checks":
      campaign.replan = { command: agreed ? words : null };
      return;
    case "waive":
      (agreed ? state.waived : campaign.notWaived).push(...subjects);
      return;
    case "approve":
    case "uncovered":
    case "flake": {
      const asked = must(ticket, "ticket for the question");
      const attempt = lastAttempt(asked);
      const verification = must(attempt.verification, "verification in question");
      if (agreed) (kind === "flake" ? state.knownFlakes : campaign.approved).push(...subjects);
      if (attempt.merged) {
        const { base, verification } = attempt.merged;
        attempt.merged = null;
        if (agreed) return;
        const feedback = [...verification.problems, "The operator was asked about this, and said no."].join("\n");
        asked.next = { ground: { base, parents: [base], start: verification.commit }, feedback };
        asked.advised = true;
        return;
      }
      const problems = [...verification.problems, "The operator was asked about this, and said no."];
      attempt.verification = agreed ? null : { ...verification, verdict: "fail", problems };
      return;
    }
    case "push":
      campaign.push = agreed ? "allowed" : "never";
      return;
    case "plan":
      if (agreed) campaign.awaitsPlanApproval = false;
      else redoPlan(campaign, words);
      return;
    case "deadline":
      if (agreed) extendDeadline(campaign, at, campaign.rules.deadlineMs);
      else campaign.deadlineMissed = false;
      return;
    case "budget":
      if (agreed) campaign.tokenLimit = totalTokens(campaign) + (campaign.rules.tokenBudget ?? 0);
      else endCampaign(campaign, { ending: "stopped", reason: "The token budget was used up.", at });
      return;
    case "job":
    case "dialog":
      for (const job of campaign.jobs.filter((open) => open.id === subjects[0])) {
        if (job.interruption?.cause === "blocked") {
          ticket?.notes.push(`Asked: ${job.interruption.message}\nAnswered: ${words}`);
        }
        release(campaign, job);
        Object.assign(job, { interruption: null, failures: 0 });
      }
      return;
    case "github":
      campaign.pollTrouble = null;
  }
}

function redoPlan(campaign: Campaign, words: string): void {
  const goal = must(goalTicket(campaign), "goal with a plan");
  Object.assign(goal, { key: MAIN_KEY, brief: null, advised: false, unsealed: [], notes: [...goal.notes, words] });
  campaign.tickets = [goal];
}
