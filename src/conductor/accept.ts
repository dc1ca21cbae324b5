// Reads what a campaign is sealed with: its base, its checks and the operator's settings.
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import type { Order } from "../campaign/events.ts";
import { KEPT_ENDED_TICKETS } from "../campaign/limits.ts";
import type { Remote } from "../campaign/remote.ts";
import { goalTicket } from "../campaign/state.ts";
import { chooseRemote } from "../github/fork.ts";
import { checkLabel } from "../github/queue.ts";
import { OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { readPlan } from "../verify/plan.ts";
import {
  branchName,
  commitCheckout,
  headCommit,
  keepCommit,
  uncommittedFiles,
  upstreamBranch,
} from "../workspace/operator.ts";
import { signsCommits } from "../workspace/signing.ts";

const LISTED_FILES = 20;

export interface GoalRequest {
  goal: string;
  words: string;
  label: string | null;
  pullRequest: boolean;
  approvePlan: boolean;
  startFrom: "head" | "uncommitted" | "last_result";
}

export async function acceptance(
  services: Services,
  request: GoalRequest,
): Promise<Order & { type: "campaign.accepted" }> {
  const { repository, config, git } = services;
  const { goal, words, label, approvePlan, startFrom } = request;
  const remote = label !== null || request.pullRequest ? await gitHubRemote(services, label) : null;
  const id = randomBytes(4).toString("hex");
  const [plan, uncommitted, signs, branch] = await Promise.all([
    readPlan(repository.root),
    startFrom === "uncommitted" ? [] : uncommittedFiles(repository),
    signsCommits(git),
    branchName(git, id),
  ]);
  const base = await chooseBase(services, startFrom, plan.copy);
  await keepCommit(git, `${id}/base`, base);
  return {
    type: "campaign.accepted",
    ...{ id, goal, words, base, branch, plan, label, remote, approvePlan },
    target: remote && label === null ? await upstreamBranch(repository, remote.name) : null,
    leftOut: { files: uncommitted.slice(0, LISTED_FILES), count: uncommitted.length },
    push: remote ? (config.github.push_without_asking ? "allowed" : "ask") : "never",
    rules: {
      deadlineMs: config.deadline_hours * 3_600_000,
      retryDelaysMs: config.retry_seconds.map((seconds) => seconds * 1000),
      maxVerifications: availableParallelism(),
      tokenBudget: config.token_budget,
      checksWaitMs: config.github.checks_wait_minutes * 60_000,
      claudeOnly: config.claude_only,
      sharedQueue: config.github.shared_queue,
      signs,
      proofGate: true,
      keptEndedTickets: KEPT_ENDED_TICKETS,
    },
  };
}

async function chooseBase(
  { repository, facts }: Services,
  from: GoalRequest["startFrom"],
  secrets: string[],
): Promise<string> {
  if (from === "head") return headCommit(repository);
  if (from === "uncommitted") return commitCheckout(repository, secrets);
  const { campaign } = facts.state();
  const result = campaign && goalTicket(campaign)?.head;
  if (result) return result;
  throw new OmsError("The last campaign left no result to build on.", "Start this goal from the checkout instead.");
}

/** Refuses now, before any quota is spent, what could not be delivered later. */
function gitHubRemote({ git, config }: Services, label: string | null): Promise<Remote> {
  if (label !== null) checkLabel(label);
  return chooseRemote(git, { queue: label !== null, sharedQueue: config.github.shared_queue });
}
