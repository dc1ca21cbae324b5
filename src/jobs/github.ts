// The jobs that talk to GitHub. Each looks before it writes, so any of them can be killed and run again.
import { setTimeout as sleep } from "node:timers/promises";
import { branchOf, claimantOf } from "../campaign/state.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { renderSkill } from "../config/skills.ts";
import { Interruption } from "../engines/engine.ts";
import { defaultBranch, fetchBranch, push, remoteTip } from "../github/branches.ts";
import { claimIssue } from "../github/claims.ts";
import { connect, type GitHub } from "../github/client.ts";
import { baseOfPull, openDraft } from "../github/drafts.ts";
import { GitHubError } from "../github/errors.ts";
import { isWorkersToFix } from "../github/rejection.ts";
import { must } from "../platform/errors.ts";
import { fenced } from "../platform/text.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { describeFindings } from "../secrets/scan.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { commitFor, keepAttemptCommit } from "./candidate.ts";
import type { JobContext, JobResult, Runner } from "./context.ts";
import { reportOn } from "./pull-report.ts";

/** A rate limit says when it ends, so it is waited out here and is no failure. The campaign's deadline bounds that. */
async function onGitHub<T>(context: JobContext, work: (github: GitHub) => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work(await connect(must(context.campaign.remote, "remote")));
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      if (error.kind !== "rate_limit") throw new Interruption(error.kind, error.message);
      context.progress(error.message);
      await sleep(Math.max(1000, (error.untilMs ?? 0) - Date.now()));
    }
  }
}

async function tipOf({ services }: JobContext, github: GitHub, branch: string): Promise<string> {
  const tip = await fetchBranch(services.git, github, branch);
  if (tip) return tip;
  throw new Interruption("refused", `The branch ${branch} is gone from GitHub. Restore it, or drop the ticket.`);
}

/** The branch that the goal began on may have been merged and deleted since. */
async function targetBranch({ services, campaign: { target } }: JobContext, github: GitHub): Promise<string> {
  return target && (await remoteTip(services.git, github, target)) ? target : defaultBranch(services.git, github);
}

export function fetchDefaultBranch(context: JobContext): Promise<string> {
  return onGitHub(context, async (github) => tipOf(context, github, await defaultBranch(context.services.git, github)));
}

export function publish(context: JobContext, commit: string, onRejection: () => Promise<unknown>): Promise<JobResult> {
  const { services, campaign, ticket } = context;
  const branch = branchOf(campaign, ticket);
  return onGitHub(context, async (github): Promise<JobResult> => {
    if (ticket.issue && campaign.rules.sharedQueue && !ticket.pull) {
      const claim = await claimIssue(github, { issue: ticket.issue.number, holder: claimantOf(campaign), branch });
      if (!claim.won) {
        services.facts.inbox.post({ type: "issue.withdrawn", ticket: ticket.key, reason: claim.reason });
        throw new Interruption("refused", claim.reason);
      }
    }
    const base = await targetBranch(context, github);
    context.progress(`Pushing ${branch}`);
    const pushed = await push(services.git, github, { commit, branch, base });
    if (pushed.state === "rejected") {
      await onRejection();
      return afterRejection(context, commit, pushed.said);
    }
    if (pushed.state === "secrets") {
      throw new Interruption(
        "refused",
        `Nothing was pushed, because of what looks like a secret:\n${describeFindings(pushed.findings)}`,
      );
    }
    if (pushed.state === "moved") return buildOnTheirCommits(context, pushed.head, commit);
    context.progress("Opening the draft pull request");
    const { number, url } =
      ticket.pull ?? (await openDraft(github, { branch, base, report: reportOn(campaign, ticket) }));
    return { type: "candidate.delivered", commit, pull: { number, url } };
  });
}

/** What is wrong with the files or the message goes back to the worker. Anything else needs the operator. */
async function afterRejection({ services, ticket }: JobContext, refused: string, said: string): Promise<JobResult> {
  const { startPoint, commit } = lastAttempt(ticket);
  // Without a pull request the whole change becomes one commit, so that no part's commit keeps a secret in the history.
  const parents = ticket.pull ? startPoint.parents : [startPoint.base];
  if (!(await isWorkersToFix(services.git, said, refused, parents))) {
    const fix =
      "Fix what GitHub reports. OMS then makes the commit again from the verified files, with the signing key and the identity that Git has by then.";
    throw new Interruption("refused", `GitHub refused the push:\n${said}\n${fix}`);
  }
  const ground = { base: startPoint.base, parents, start: must(commit, "candidate") };
  const feedback = renderSkill("push-refused", { said: fenced(said) });
  return { type: "follow_up.prepared", ground, feedback, covers: [], refused: true };
}

/** Someone pushed while the follow-up ran. Their commits stay, and ours goes on top, verified afresh. */
async function buildOnTheirCommits(context: JobContext, head: string, commit: string): Promise<JobResult> {
  const parents = [head, ...lastAttempt(context.ticket).startPoint.parents.slice(1)];
  const { start, conflicts } = await merged(context, head, commit);
  const feedback = renderSkill("pull-feedback", { moved: true, conflicts });
  return { type: "follow_up.prepared", ground: { base: parents.at(-1) ?? head, parents, start }, feedback, covers: [] };
}

async function merged(
  context: JobContext,
  ours: string,
  theirs: string,
): Promise<{ start: string; conflicts: string[] }> {
  const { tree, conflicts } = await mergeCommits(
    jobWorktree(context.services.repository, context.campaign, context.job),
    ours,
    theirs,
  );
  return { start: await keepAttemptCommit(context, "merged", await commitFor(context, tree, [ours])), conflicts };
}

/** Starts a follow-up from the branch as GitHub has it now, merged with the base if the two conflict. */
export const refresh: Runner = (context) =>
  onGitHub(context, async (github) => {
    const { services, campaign, ticket } = context;
    const { number, feedback } = must(ticket.pull, "pull request");
    const head = await tipOf(context, github, branchOf(campaign, ticket));
    const conflicted = feedback.some(({ kind }) => kind === "conflict");
    const base = conflicted ? await tipOf(context, github, await baseOfPull(github, number)) : head;
    const { start, conflicts } = conflicted ? await merged(context, head, base) : { start: head, conflicts: [] };
    const read = (digest: string): string => services.evidence.read(digest) ?? "";
    const items = feedback.flatMap(({ kind, text }) => (kind === "review" ? [] : [fenced(read(text))]));
    return {
      type: "follow_up.prepared",
      ground: { base, parents: conflicted ? [head, base] : [head], start },
      feedback: renderSkill("pull-feedback", { items, conflicts }),
      covers: feedback.map(({ text }) => text),
      notes: feedback.flatMap(({ kind, place = null, text }) =>
        kind === "review" ? [{ place, text: read(text) }] : [],
      ),
    };
  });
