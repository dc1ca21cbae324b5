// Reads what a campaign is sealed with: its base, its checks and the operator's settings.
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { allAttachments, newest } from "../campaign/attachment/state.ts";
import type { Order } from "../campaign/events.ts";
import { resultOf } from "../campaign/goal/answer.ts";
import type { Accepted, GoalRequest } from "../campaign/goal/events.ts";
import { nextGoal, revisionTitle } from "../campaign/goal/waiting.ts";
import { KEPT_ENDED_TICKETS, MAX_GOAL_CHARS, MAX_REVIEW_NOTES } from "../campaign/limits.ts";
import type { Remote } from "../campaign/remote.ts";
import { liveCampaign } from "../campaign/state.ts";
import type { Note } from "../campaign/ticket/notes.ts";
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
import { chooseStart } from "./base.ts";
import { termsToResume } from "./resume.ts";
import { termsToRevise } from "./revision.ts";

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

/** Builds the event that starts a goal's campaign. A goal that could not be delivered is refused here, before it costs quota. */
export async function acceptance(services: Services, request: GoalRequest): Promise<Accepted> {
  const { resumesPull, revises, attachments = [] } = request;
  if (resumesPull === undefined && !revises) return withPushRules(services, await newTerms(services, request));
  const inherited: Partial<Accepted> =
    resumesPull === undefined
      ? await termsToRevise(services, request)
      : await termsToResume(services, resumesPull, request);
  const plain = {
    label: null,
    pullRequest: false,
    approvePlan: false,
    startFrom: "head",
    question: undefined,
  } as const;
  return withPushRules(services, {
    ...(await newTerms(services, { ...request, ...plain })),
    ...inherited,
    attachments: newest([...(inherited.attachments ?? []).slice(-MAX_ATTACHMENTS), ...attachments]),
    leftOut: { files: [], count: 0 },
    push: inherited.resumes ? pushConsent(services) : "never",
  });
}

/** The order that starts a goal now, or that queues it behind the others. */
export async function startOrQueue(services: Services, request: GoalRequest): Promise<Order> {
  const state = services.facts.state();
  return liveCampaign(state) || nextGoal(state) ? { type: "goal.queued", ...request } : acceptance(services, request);
}

/** The request for a revision of the result on `branch`. */
export function revisionRequest(
  branch: string,
  notes: Note[],
  said: Pick<GoalRequest, "words" | "attachments">,
): GoalRequest {
  if (notes.length > MAX_REVIEW_NOTES)
    throw new OmsError(`A review holds at most ${MAX_REVIEW_NOTES} notes.`, "Send the rest as a second review.");
  return goalRequest({
    ...{ ...said, goal: revisionTitle(branch, notes), revises: { branch, notes } },
    ...{ label: null, pullRequest: false, approvePlan: false, startFrom: "head" },
  });
}

async function withPushRules({ git }: Services, terms: Accepted): Promise<Accepted> {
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
    hasLastResult: result !== null && (await git.isAncestor(result, base)),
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
