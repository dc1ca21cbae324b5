// The state that replaying the journal gives, and the queries on it that the rules and the views share.

import { must } from "../platform/errors.ts";
import type { Corrections } from "./checks/state.ts";
import type { Accepted, Answer, Ending, GoalRequest, Worker } from "./goal/events.ts";
import type { EngineName, Tokens } from "./job/events.ts";
import { type Interrupted, type Job, NO_TOKENS } from "./job/state.ts";
import type { WatchedPull } from "./pull/fields.ts";
import type { Question } from "./question/events.ts";
import type { Poll } from "./queue/events.ts";
import { type Attempt, type Goal, isRevived, type Part, type Ticket } from "./ticket/state.ts";

export interface State {
  seq: number;
  campaign: Campaign | null;
  /** The campaign before it, whose ending may have yet to be told, and which a follow-up builds on. */
  previous: Campaign | null;
  waiting: WaitingGoal[];
  /** The campaigns before the present one, oldest first. */
  history: PastCampaign[];
  /** The pull requests that OMS has opened, by their last push, oldest first. */
  pulls: WatchedPull[];
  /** Wakes are numbered, and a claim covers every wake up to its number. */
  wakes: { sent: number; claimed: number };
  /** Whether the conductor's session consumes wakes itself. If not, each is a turn of its model. */
  routineWakes: boolean;
  /** The id of the checkout in which the last session ran. A move keeps it, and a copy has another. */
  checkout: string | null;
  parked: Partial<Record<EngineName, { until: number; message: string }>>;
  /** The operator's rulings on failure ids, which outlast a campaign. */
  waived: string[];
  knownFlakes: string[];
  lastRepair: { at: number; what: string } | null;
  conductor: { session: string; tokens: Tokens } | null;
  /** Cleared when the conductor next gets as far as `advance`. */
  conductorTrouble: (Interrupted & { failures: number }) | null;
}

export interface PastCampaign extends Pick<Campaign, "id" | "startedAt" | "firstSeq" | "conductorTokens"> {
  lastSeq: number;
  title: string;
  ending: Ending | null;
  endedAt: number | null;
  branch: string | null;
  commit: string | null;
  pullRequest: string | null;
  /** Where the work on its branch began. */
  base: string;
  /** The control folder of its last worker. */
  workerFolder: string | null;
}

export const initialState: State = {
  seq: 0,
  campaign: null,
  previous: null,
  waiting: [],
  history: [],
  pulls: [],
  wakes: { sent: 0, claimed: 0 },
  routineWakes: false,
  checkout: null,
  parked: {},
  waived: [],
  knownFlakes: [],
  lastRepair: null,
  conductor: null,
  conductorTrouble: null,
};

export interface WaitingGoal {
  request: GoalRequest;
  /** The goal that was last in line when this one was given. */
  follows: string | null;
  /** It starts as soon as no campaign runs, however the last one ended. */
  isDue: boolean;
  /** Why it waits for the operator's word. */
  held: { reason: string; seq: number } | null;
}

export interface Campaign extends Omit<Accepted, "type" | "approvePlan" | "label"> {
  /** Set when it goes on in a copy of the repository: that checkout's id. */
  copiedTo?: string;
  /** Set when the operator has answered about the checks: the plan is read again, with the last command typed. */
  replan: boolean;
  testCommand: string | null;
  corrections: Corrections;
  startedAt: number;
  /** Where its events begin in the journal. */
  firstSeq: number;
  deadlineAt: number;
  /** The deadline passed while nobody was attached, so it is a question and not an ending. */
  deadlineMissed: boolean;
  /** The operator would rather wait for Codex's allowance than go on without it. */
  waitsForCodex?: boolean;
  tokenLimit: number | null;
  awaitsPlanApproval: boolean;
  /** The advisor asks its questions once. */
  advisorHasAsked: boolean;
  /** It started from the queue of goals, and not in answer to the conductor's model. */
  hasWaited: boolean;
  queue: { label: string; emptyPolls: number; result: Poll["result"]; notes: string[] } | null;
  /** Why GitHub cannot be polled until the operator acts. */
  pollTrouble: string[] | null;
  /** When a session last started, or the machine last woke. What was known of GitHub before that may be hours old. */
  awakeAt?: number;
  tickets: Ticket[];
  /**
   * What is remembered of the tickets that have left `tickets`. `index` has a line for each: its key, its issue and that
   * issue's label event. As one string it is read from a snapshot many times faster than as objects.
   */
  archive: { index: string; count: number; blocked: number; tokens: Tokens };
  jobs: Job[];
  questions: (Question & { askedSeq: number })[];
  /** The failures and doubts that the operator would not waive, and the approvals and doubts that they accepted. */
  notWaived: string[];
  approved: string[];
  conductorTokens: Tokens;
  /** The operator's choices for models that their provider refused, newest first. */
  replacedModels?: { configured: string; by: string }[];
  /** What the goal ended in, when it needed no change. */
  answer: Answer | null;
  /** Faults outside the goal that roles came upon, oldest first. */
  noticed: string[];
  /** The conversation of the worker that last reported on the goal, which a revision goes on with. */
  worker: Worker | null;
  end: { ending: Ending; reason: string | null; at: number } | null;
}

export const NO_ARCHIVE: Campaign["archive"] = { index: "", count: 0, blocked: 0, tokens: NO_TOKENS };

export function liveCampaign(state: State): Campaign | null {
  return state.campaign?.end ? null : state.campaign;
}

export function findTicket(campaign: Campaign, key: string | null): Ticket | undefined {
  return campaign.tickets.find((ticket) => ticket.key === key);
}

export function isKeyTaken(campaign: Campaign, key: string): boolean {
  return findTicket(campaign, key) !== undefined || `\n${campaign.archive.index}`.includes(`\n${key} `);
}

/** The first of `key-2`, `key-3`… that no ticket has. */
export function freshKey(campaign: Campaign, key: string): string {
  let number = 2;
  while (isKeyTaken(campaign, `${key}-${number}`)) number++;
  return `${key}-${number}`;
}

export function ticketOf(campaign: Campaign, key: string): Ticket {
  return must(findTicket(campaign, key), `ticket ${key}`);
}

export function goalTicket(campaign: Campaign): Goal | undefined {
  return campaign.tickets.findLast((ticket) => ticket.kind === "goal");
}

/** The ticket whose baseline and branch this one uses. */
export function ownerOf(campaign: Campaign, ticket: Ticket): Exclude<Ticket, Part> {
  return ticket.kind === "part" ? must(goalTicket(campaign), "goal for a part") : ticket;
}

export function partsOf(campaign: Campaign): Part[] {
  return campaign.tickets.filter((ticket): ticket is Part => ticket.kind === "part" && !isRevived(ticket));
}

export function isSplit(campaign: Campaign, ticket: Ticket): boolean {
  return ticket.kind === "goal" && campaign.tickets.some(({ kind }) => kind === "part");
}

/** The ticket, and its parts if it is a split goal. */
export function withParts(campaign: Campaign, ticket: Ticket): Ticket[] {
  return isSplit(campaign, ticket) ? [ticket, ...partsOf(campaign)] : [ticket];
}

/** The commit that the work began from, which holds no commit of this campaign's. */
export function originalBase(campaign: Campaign, ticket: Ticket): string {
  return (ticket.kind === "issue" && ticket.base) || campaign.base;
}

/** The commit on which the next part of a split goal starts or lands. */
export function integrationHead(campaign: Campaign): string {
  return goalTicket(campaign)?.head ?? campaign.base;
}

/** Whether the ticket adds a commit to a branch that people have seen, whose own commits must stay as they are. */
export function extendsBranch(campaign: Campaign, ticket: Ticket): boolean {
  return Boolean(ticket.pull || campaign.revision);
}

export function worktreeName({ id }: Campaign, { key }: Ticket, { number, continues }: Attempt): string {
  return continues?.worktree ?? `${id}-${key}-${number}`;
}

export function branchOf(campaign: Campaign, ticket: Ticket): string {
  return ticket.issue?.branch ?? campaign.branch;
}

/** A waiver does not hold for a failure that this very ticket is about. */
export function waivedFor(state: State, ticket: Ticket): string[] {
  return ticket.unrelated?.filter((failure) => state.waived.includes(failure)) ?? [];
}

export function jobsOf(campaign: Campaign, ticket: Ticket): Job[] {
  return campaign.jobs.filter((job) => job.ticket === ticket.key);
}

export function parkedUntil(state: State, engine: EngineName | null, now: number): number | null {
  const until = engine ? state.parked[engine]?.until : undefined;
  return until !== undefined && until > now ? until : null;
}

export function totalTokens(campaign: Campaign): number {
  const all: Tokens[] = [
    campaign.conductorTokens,
    campaign.archive.tokens,
    ...campaign.tickets.flatMap(({ tokens }) => Object.values(tokens)),
  ];
  return all.reduce((sum, { input, output }) => sum + input + output, 0);
}

export function closeQuestions(campaign: Campaign, chosen: (question: Question) => boolean): void {
  campaign.questions = campaign.questions.filter((question) => !chosen(question));
}

/** The name under which the campaign claims issues. A copied repository gets another, so the two never share a claim. */
export function claimantOf({ id, copiedTo }: Campaign): string {
  return copiedTo ? `${id}-${copiedTo}` : id;
}

export function replacementFor(campaign: Campaign | null, model: string): string {
  return campaign?.replacedModels?.find(({ configured }) => configured === model)?.by ?? model;
}
