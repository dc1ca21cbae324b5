// No worker spends quota until the checks are known to run on the base. These rules correct them until they do.
import type { JobKind } from "../job/events.ts";
import { advisorEngine } from "../job/roster.ts";
import { decideJob } from "../job/rules.ts";
import { ask } from "../question/kinds.ts";
import { type Campaign, jobsOf, ownerOf } from "../state.ts";
import { type Handlers, type Moment, run, type Step } from "../steps.ts";
import { isOpen, type Ticket } from "../ticket/state.ts";
import type { Need } from "../verification.ts";
import { changePlan, interrupt } from "./change.ts";
import { needId, withSupplied } from "./needs.ts";

const isSame = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);

export const checkHandlers = {
  "baseline.recorded"({ campaign, ticket }, { baseline }) {
    const owner = ownerOf(campaign, ticket);
    const unrelated = new Set([...owner.unrelated, ...campaign.corrections.unrelated]);
    Object.assign(owner, { baseline, base: baseline.commit });
    if (owner.phase.name === "baselining") owner.phase = { name: "planning" };
    else if (owner.phase.name !== "planning" && !baseline.cannotStart)
      owner.unrelated = baseline.failures.filter((failure) => unrelated.has(failure));
  },
  /** What the operator approved stays, unless the checkout now says something new about it. */
  "plan.sealed"({ campaign }, { plan: read, forAll }) {
    const { corrections, plan: present } = campaign;
    const { setup } = isSame(read.setup, corrections.read.setup) ? present : read;
    const { checks } = isSame(read.checks, corrections.read.checks) ? present : read;
    const plan = withSupplied({ ...read, setup, checks }, corrections.supplied);
    corrections.read = { setup: read.setup, checks: read.checks };
    campaign.replan = false;
    if (forAll && !isSame(plan, present)) changePlan(campaign, plan);
    campaign.plan = plan;
    for (const ticket of campaign.tickets)
      if (ticket.kind !== "part" && ticket.baseline?.cannotStart) ticket.baseline = null;
  },
  "checks.disputed"({ campaign }, { words }) {
    const { corrections } = campaign;
    interrupt(campaign);
    corrections.dispute = corrections.dispute === null ? words : `${corrections.dispute}\n\n${words}`;
    corrections.advice = null;
  },
  "job.wished"({ campaign }, { wishes }) {
    interrupt(campaign);
    campaign.corrections.ungranted = wishes;
  },
  "checks.proposed"({ campaign }, { proposal, explanation }) {
    campaign.corrections.advice = { proposal, explanation };
  },
} satisfies Handlers;

/** `command` is the test command that the operator typed, if they did. */
export function settleChecks(campaign: Campaign, command: string | null): void {
  campaign.replan = true;
  campaign.corrections.dispute = null;
  if (command === null) return;
  campaign.testCommand = command;
  // The typed command replaces whatever checks were approved or offered before.
  campaign.corrections.read.checks = [];
  campaign.corrections.settingsFile = null;
}

export function settleNeeds(campaign: Campaign, ticket: Ticket, agreed: boolean): void {
  const { corrections } = campaign;
  const owner = ownerOf(campaign, ticket);
  const needs = openNeeds(campaign, owner);
  const supplied = needs.filter(({ setting }) => setting);
  if (!agreed) {
    corrections.declined.push(...needs.map(needId));
  } else if (supplied.length > 0) {
    corrections.supplied.push(...supplied);
    corrections.settingsFile = owner.baseline?.settingsFile ?? null;
    changePlan(campaign, withSupplied(campaign.plan, supplied));
  } else {
    campaign.replan = true;
    owner.baseline = null;
  }
}

/** OMS's own prompt has stored a yes outside the journal by now. After a no, the jobs go on without these things. */
export function settleTrust({ corrections }: Campaign, agreed: boolean): void {
  if (!agreed) corrections.declined = [...corrections.declined, ...corrections.ungranted.map(({ id }) => id)];
  corrections.ungranted = [];
}

export function settleProposal(campaign: Campaign, agreed: boolean): void {
  const { corrections } = campaign;
  if (!corrections.advice?.proposal) return;
  const { setup, checks, unrelated, settingsFile } = corrections.advice.proposal;
  corrections.advice.proposal = corrections.dispute = null;
  if (!agreed) return;
  Object.assign(corrections, { unrelated, settingsFile });
  changePlan(campaign, { ...campaign.plan, setup, checks });
}

function openNeeds({ corrections: { supplied, declined } }: Campaign, { baseline }: Ticket): Need[] {
  const settled = [...supplied.map(needId), ...declined];
  return baseline?.needs?.filter((need) => !settled.includes(needId(need))) ?? [];
}

function unruledFailures({ state, campaign }: Moment, owner: Ticket): string[] {
  return owner.unrelated?.filter((id) => !state.waived.includes(id) && !campaign.notWaived.includes(id)) ?? [];
}

/** Whether the ticket must wait for `decideChecks`, and none of its own jobs may start. */
export function awaitsChecks(moment: Moment, ticket: Ticket): boolean {
  const { campaign } = moment;
  const owner = ownerOf(campaign, ticket);
  if (campaign.corrections.ungranted.length > 0) return true;
  if (ticket.phase.name === "answering") return false;
  if (campaign.corrections.dispute !== null || !owner.baseline || owner.baseline.cannotStart) return true;
  return openNeeds(campaign, owner).length + unruledFailures(moment, owner).length > 0;
}

export function decideChecks(moment: Moment, ticket: Ticket): Step {
  const { campaign } = moment;
  const { dispute, advice, ungranted } = campaign.corrections;
  if (ungranted.length > 0) return ask(moment, "trust", ungranted);
  if (ticket.kind === "part") return null;
  /** The advisor goes first, and `otherwise` is for when it has no plan that the operator takes. */
  const advised = (otherwise: () => Step): Step => {
    if (advice?.proposal) return ask(moment, "proposal", campaign.plan, advice.proposal, advice.explanation);
    if (advice || campaign.questions.some(({ kind }) => kind === "checks")) return otherwise();
    const isTaken = campaign.jobs.some((job) => job.kind === "propose" && job.ticket !== ticket.key);
    return isTaken ? null : runOrContinue(moment, ticket, "propose");
  };
  if (dispute !== null) return advised(() => ask(moment, "checks", { unchanged: advice?.explanation ?? "" }));
  if (campaign.plan.checks.length === 0) return advised(() => ask(moment, "checks", null));
  if (!ticket.baseline) return runOrContinue(moment, ticket, "baseline");
  const { cannotStart } = ticket.baseline;
  if (cannotStart) return advised(() => ask(moment, "checks", { cannotStart }));
  const needs = openNeeds(campaign, ticket);
  if (needs.length === 0) return ask(moment, "waive", unruledFailures(moment, ticket));
  // One answer may settle every ticket, so they ask one at a time.
  const askNeeds = (): Step =>
    campaign.questions.some(({ kind }) => kind === "needs") ? null : ask(moment, "needs", ticket, needs);
  // A missing download or build needs another command, and only the advisor can read the repository to find it.
  return needs.some(({ kind }) => kind === "network" || kind === "output") ? advised(askNeeds) : askNeeds();
}

function runOrContinue(moment: Moment, ticket: Ticket, kind: JobKind): Step {
  const job = jobsOf(moment.campaign, ticket).find((one) => one.kind === kind);
  return job
    ? decideJob(moment, job)
    : run(moment, ticket, kind, kind === "propose" ? advisorEngine(moment.campaign) : null);
}

export function disputeRefusal({ tickets, question }: Campaign): string | null {
  if (question) return "The goal is a question, so no checks are run for it.";
  return tickets.some(isOpen)
    ? null
    : "No ticket is open, so there is no base to try other checks on. Revive one, or wait for the next.";
}
