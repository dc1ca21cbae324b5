// A line for each campaign that a later one has replaced. Its events give all the rest.
import { oneLine } from "../../platform/text.ts";
import { KEPT_CONVERSATIONS } from "../limits.ts";
import { type Campaign, goalTicket, type PastCampaign, type State } from "../state.ts";

const MAX_REMEMBERED = 1000;

export function summaryOf(campaign: Campaign, lastSeq: number): PastCampaign {
  const { id, queue, end, startedAt, firstSeq, conductorTokens } = campaign;
  const goal = goalTicket(campaign);
  return {
    ...{ id, startedAt, firstSeq, lastSeq, conductorTokens },
    title: oneLine(
      queue
        ? `The issues labelled ${queue.label}`
        : `${campaign.revision ? "Revised: " : ""}${goal?.title ?? campaign.goal}`,
      100,
    ),
    ending: end?.ending ?? null,
    endedAt: end?.at ?? null,
    branch: goal?.branchAt ? campaign.branch : null,
    commit: goal?.branchAt ?? null,
    pullRequest: goal?.pull?.url ?? null,
    base: campaign.unmergedFrom ?? campaign.base,
    workerFolder: campaign.worker?.folder ?? null,
  };
}

export function remember(state: State, lastSeq: number): void {
  if (state.campaign) state.history = [...state.history, summaryOf(state.campaign, lastSeq)].slice(-MAX_REMEMBERED);
}

/** Oldest first, with the present campaign last. */
export function everyCampaign({ history, campaign, seq }: State): PastCampaign[] {
  return campaign ? [...history, summaryOf(campaign, seq)] : history;
}

/** The latest campaign on each branch that holds a result, newest first. */
export function latestResults(state: State): (PastCampaign & { branch: string })[] {
  const byBranch = new Map<string, PastCampaign & { branch: string }>();
  for (const { branch, ...past } of everyCampaign(state).toReversed())
    if (branch !== null && !byBranch.has(branch)) byBranch.set(branch, { ...past, branch });
  return [...byBranch.values()];
}

/** The control folders of past workers whose conversations a revision may still go on with. */
export function keptWorkerFolders(state: State): string[] {
  const folders = everyCampaign(state).flatMap(({ workerFolder }) => workerFolder ?? []);
  return [...new Set(folders.toReversed())].slice(0, KEPT_CONVERSATIONS);
}
