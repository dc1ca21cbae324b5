// Readings of the state that both the rules and the views need.
import { must } from "../platform/errors.ts";
import type { CampaignEvent, EngineName, Question, Tokens } from "./events.ts";
import type { Attempt, Campaign, Job, State, Ticket } from "./state.ts";

export function liveCampaign(state: State): Campaign | null {
  return state.campaign?.end ? null : state.campaign;
}

export function findTicket(campaign: Campaign, key: string | null): Ticket | undefined {
  return campaign.tickets.find((ticket) => ticket.key === key);
}

export function ticketOf(campaign: Campaign, key: string | null): Ticket {
  return must(findTicket(campaign, key), `ticket ${key}`);
}

export function goalTicket(campaign: Campaign): Ticket | undefined {
  return campaign.tickets.findLast((ticket) => ticket.kind === "goal");
}

export function partsOf(campaign: Campaign): Ticket[] {
  return campaign.tickets.filter((ticket) => ticket.kind === "part" && !ticket.revivedAs);
}

export function isSplit(campaign: Campaign, ticket: Ticket): boolean {
  return ticket.kind === "goal" && campaign.tickets.some(({ kind }) => kind === "part");
}

/** The commit on which the next part of a split goal starts or lands. */
export function integrationHead(campaign: Campaign): string {
  return goalTicket(campaign)?.head ?? campaign.base;
}

export function lastAttempt(ticket: Ticket): Attempt {
  return must(ticket.attempts.at(-1), `attempt on ${ticket.key}`);
}

/** The commit that holds the newest files of an attempt. */
export function latestFiles({ commit, files, ground }: Attempt): string {
  return commit ?? files ?? ground.start;
}

/** Where a ticket's next attempt would stand. */
export function resumption(ticket: Ticket): NonNullable<Ticket["next"]> {
  const last = lastAttempt(ticket);
  return ticket.next ?? { ground: { ...last.ground, start: latestFiles(last) }, feedback: last.feedback };
}

/** The one definition of a pass. A grade cannot stand in for the checks, nor the checks for a grade. */
export function passed({ commit, verification, grade }: Attempt): boolean {
  return verification?.verdict === "pass" && verification.commit === commit && grade?.verdict === "pass";
}

export function failureOf({ forfeit, verification, grade }: Attempt): string {
  if (forfeit) return forfeit;
  return verification?.verdict === "pass" ? `The grader said: ${grade?.summary}` : (verification?.problems[0] ?? "");
}

export function jobsOf(campaign: Campaign, ticket: Ticket): Job[] {
  return campaign.jobs.filter((job) => job.ticket === ticket.key);
}

export function isLive(job: Job): boolean {
  return job.status === "bound" || job.status === "running";
}

export function parkedUntil(state: State, engine: EngineName | null, now: number): number | null {
  const until = engine ? state.parked[engine]?.until : undefined;
  return until !== undefined && until > now ? until : null;
}

/** A fact from a pane that no longer holds its job is stale, and counts for nothing. */
export function isStale(state: State, event: CampaignEvent): boolean {
  if (!("nonce" in event) || event.type === "job.bound") return false;
  return !state.campaign?.jobs.some((job) => job.id === event.job && job.nonce === event.nonce && isLive(job));
}

/** Whatever weakens a check or pushes is asked by OMS itself, and no model can answer it. */
export function needsConsent({ kind }: Question): boolean {
  return ["checks", "waive", "approve", "flake", "uncovered", "push"].includes(kind);
}

export function isYesOrNo({ kind }: Question): boolean {
  return ["waive", "approve", "flake", "uncovered", "push", "plan", "deadline", "budget"].includes(kind);
}

export function branchOf(campaign: Campaign, ticket: Ticket): string {
  return ticket.issue?.branch ?? campaign.branch;
}

export function totalTokens(campaign: Campaign): number {
  const all: Tokens[] = [campaign.conductorTokens, ...campaign.tickets.flatMap(({ tokens }) => Object.values(tokens))];
  return all.reduce((sum, { input, output }) => sum + input + output, 0);
}

/** What outlasts a push or a revival. A failed check or a conflict is reported again if it is still true. */
export function standingFeedback({ pull }: Ticket): NonNullable<Ticket["pull"]>["feedback"] {
  return pull?.feedback.filter(({ kind }) => kind === "review") ?? [];
}
