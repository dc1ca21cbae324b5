// Reads what a campaign is sealed with: its base, its checks and the operator's settings.
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { allAttachments, newest } from "../campaign/attachments.ts";
import { resultOf } from "../campaign/goal/answer.ts";
import type { Accepted, GoalRequest } from "../campaign/goal/events.ts";
import { KEPT_ENDED_TICKETS, MAX_GOAL_CHARS } from "../campaign/limits.ts";
import type { Remote } from "../campaign/remote.ts";
import { connect } from "../github/client.ts";
import { chooseRemote } from "../github/fork.ts";
import { checkDelivery } from "../github/preflight.ts";
import { checkLabel } from "../github/queue.ts";
import { OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { readPlan } from "../verify/plan.ts";
import { branchName, keepCommit, uncommittedFiles, upstreamBranch } from "../workspace/operator.ts";
import { signsCommits } from "../workspace/signing.ts";
import { MAX_ATTACHMENTS } from "./attachments.ts";
import { chooseStart, holds } from "./base.ts";
import { termsToResume } from "./resume.ts";

const LISTED_FILES = 20;

export function goalRequest(given: Omit<GoalRequest, "id">): GoalRequest {
  if (Math.max(given.goal.length, given.words.length) > MAX_GOAL_CHARS) {
    throw new OmsError(
      `A goal holds at most ${MAX_GOAL_CHARS} characters.`,
      "Commit the details as a file, and name it in the goal.",
    );
  }
  return { ...given, id: randomBytes(4).toString("hex") };
}

/** Refuses now, before any quota is spent, what could not be delivered later. */
export async function acceptance(services: Services, request: GoalRequest): Promise<Accepted> {
  const { resumesPull, attachments = [] } = request;
  if (resumesPull === undefined) return deliverable(services, await newTerms(services, request));
  const resumed = await termsToResume(services, resumesPull, request);
  const plain = {
    label: null,
    pullRequest: false,
    approvePlan: false,
    startFrom: "head",
    question: undefined,
  } as const;
  return deliverable(services, {
    ...(await newTerms(services, { ...request, ...plain })),
    ...resumed,
    attachments: newest([...(resumed.attachments ?? []).slice(-MAX_ATTACHMENTS), ...attachments]),
    leftOut: { files: [], count: 0 },
    push: pushConsent(services),
  });
}

async function deliverable({ git }: Services, terms: Accepted): Promise<Accepted> {
  const { remote, branch, base, resumes, rules } = terms;
  if (!remote) return terms;
  const delivery = { branch, commit: resumes?.head ?? base, signs: rules.signs, exists: resumes !== undefined };
  return { ...terms, rules: { ...rules, messageRules: await checkDelivery(git, await connect(remote), delivery) } };
}

function pushConsent({ config }: Services): Accepted["push"] {
  return config.github.push_without_asking ? "allowed" : "ask";
}

async function newTerms(services: Services, request: GoalRequest): Promise<Accepted> {
  const { repository, config, git, facts } = services;
  const { id, goal, words, label, approvePlan, startFrom } = request;
  const remote = label !== null || request.pullRequest ? await gitHubRemote(services, label) : null;
  const [plan, uncommitted, signs, branch] = await Promise.all([
    readPlan(repository.root),
    startFrom === "uncommitted" ? [] : uncommittedFiles(repository),
    signsCommits(git),
    branchName(git, id),
  ]);
  const last = facts.state().campaign;
  const result = last && resultOf(last);
  const followsUp = startFrom === "last_result";
  const inherited = last && followsUp ? allAttachments(last).filter((one) => "digest" in one) : [];
  const start = await chooseStart(services, request, plan.copy);
  const { base } = start;
  await keepCommit(git, `${id}/base`, base);
  return {
    type: "campaign.accepted",
    ...{ id, goal, words, branch, plan, label, remote, approvePlan },
    ...start,
    followsUp,
    hasLastResult: result !== null && (await holds(git, base, result)),
    attachments: newest([...inherited.slice(-MAX_ATTACHMENTS), ...(request.attachments ?? [])]),
    target: remote && label === null ? await upstreamBranch(repository, remote.name) : null,
    leftOut: { files: uncommitted.slice(0, LISTED_FILES), count: uncommitted.length },
    push: remote ? pushConsent(services) : "never",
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

function gitHubRemote({ git, config }: Services, label: string | null): Promise<Remote> {
  if (label !== null) checkLabel(label);
  return chooseRemote(git, { queue: label !== null, sharedQueue: config.github.shared_queue });
}
