// The jobs that run the repository's checks on a candidate.

import { integrationHead } from "../campaign/state.ts";
import { coversWholeChange } from "../campaign/ticket/results.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { renderSkill } from "../config/skills.ts";
import { must } from "../platform/errors.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { treeOf } from "../workspace/commit.ts";
import { diffstat } from "../workspace/diffstat.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { commitFor, keepAttemptCommit, verifyCandidate } from "./candidate.ts";
import type { Runner } from "./context.ts";
import { takeScreenshots } from "./screenshots.ts";

export const verify: Runner = async (context) => {
  const { startPoint, commit: committed, files, followUp, preview } = lastAttempt(context.ticket);
  let commit = committed;
  if (commit === null) {
    const tree = await context.verifier.format(must(files, "reported files"), startPoint.base);
    const [parent = "", ...merged] = startPoint.parents;
    const isEmpty = merged.length === 0 && tree === (await treeOf(context.services.git, parent));
    if (isEmpty && !context.campaign.revision?.result)
      return { type: followUp && context.ticket.pull ? "follow_up.answered" : "candidate.empty" };
    // Notes may need only answers. The branch is then judged as it stands, so that the grader rules on those answers.
    commit = await keepAttemptCommit(
      context,
      "candidate",
      isEmpty ? parent : await commitFor(context, tree, startPoint.parents),
    );
    context.post({ type: "candidate.committed", commit });
  }
  const { ticket } = context;
  const first = ticket.attempts.findLast((attempt) => coversWholeChange(ticket, attempt))?.startPoint ?? startPoint;
  const [verification, size] = await Promise.all([
    verifyCandidate(context, startPoint.base, commit),
    diffstat(context.services.git, first.base, commit),
  ]);
  const screenshots =
    preview?.screenshot && verification.verdict !== "fail"
      ? await takeScreenshots(context, preview.screenshot, first.base, commit)
      : undefined;
  return { type: "candidate.verified", verification, diffstat: size, screenshots };
};

/** Puts a part that passed on top of those that landed meanwhile. The branch moves only if the combined tree passes too. */
export const integrate: Runner = async (context) => {
  const { services, campaign, ticket, job } = context;
  const { commit: candidate } = lastAttempt(ticket);
  const head = integrationHead(campaign);
  context.progress("Merging with the tickets that have landed");
  const merge = await mergeCommits(jobWorktree(services.repository, campaign, job), head, must(candidate, "candidate"));
  const commit = await keepAttemptCommit(context, "merged", await commitFor(context, merge.tree, [head]));
  const verification = merge.conflicts.length > 0 ? null : await verifyCandidate(context, head, commit);
  if (verification?.verdict === "pass") return { type: "candidate.integrated", commit };
  // Any verdict but a failure is for the operator to settle, and spends no follow-up.
  if (verification && verification.verdict !== "fail") return { type: "candidate.verified", verification };
  const feedback = renderSkill("integration", { conflicts: merge.conflicts, verification });
  return { type: "follow_up.prepared", ground: { base: head, parents: [head], start: commit }, feedback, covers: [] };
};
