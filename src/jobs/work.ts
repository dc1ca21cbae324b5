// The job that runs a worker in its worktree until it reports.

import { lastAttempt } from "../campaign/ticket/state.ts";
import { Interruption } from "../engines/engine.ts";
import { must } from "../platform/errors.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { describeExcess, LimitWatch, limitsOf } from "../sandbox/limits.ts";
import { killPaneProcesses } from "../tmux/processes.ts";
import { replaceLinks, restoreLinks } from "../workspace/stand-ins.ts";
import { assignmentFor } from "./assignment.ts";
import { keepAttemptCommit } from "./candidate.ts";
import type { JobContext, Runner } from "./context.ts";
import { conversationFor, engineOf } from "./conversation.ts";
import { messageIn, requireAnswers, vetReport } from "./worker-report.ts";
import { currentWork, provision, workerTools } from "./worker-tools.ts";

export const work: Runner = async (context) => {
  const { services, campaign, ticket, job } = context;
  const { startPoint } = lastAttempt(ticket);
  const worktree = jobWorktree(services.repository, campaign, job);
  await context.busy("Preparing the worktree", async () => {
    await worktree.fill(startPoint.start);
    if (worktree.provided === null) await provision(context, worktree, startPoint.start);
  });
  const engine = engineOf(context);
  replaceLinks(worktree, engine.realFolders);
  const conversation = await conversationFor(context, worktree, "worker");
  conversation.vetReport = (report) => vetReport(context, report);
  const save = async (): Promise<string> => keepAttemptCommit(context, "files", await currentWork(context, worktree));
  const working = engine
    .work(conversation, await assignmentFor(context.latest), workerTools(context, worktree))
    .then((report) => requireAnswers(ticket.reviewNotes ?? [], report))
    .finally(() => restoreLinks(worktree));
  const report = await withinLimits(context, [worktree.path, conversation.confinement.scratch], working).catch(
    async (error) => {
      // Silence may forfeit the attempt, and the next should not lose what this one did.
      if (error instanceof Interruption && error.reason === "silent")
        context.post({ type: "work.saved", files: await save() });
      throw error;
    },
  );
  context.notice(report.noticed);
  if (report.status === "blocked") throw new Interruption("blocked", report.summary);
  const { summary, answers, preview } = report;
  return {
    type: "worker.reported",
    summary,
    answers,
    preview,
    message: messageIn(context, report),
    files: await save(),
  };
};

/** Past a limit the CLI is ended with all that it started. The job starts again, and the worker is told why. */
async function withinLimits<Result>(context: JobContext, folders: string[], working: Promise<Result>): Promise<Result> {
  const watch = new LimitWatch(process.pid, folders, limitsOf(context.campaign.plan));
  const excess = await Promise.race([watch.exceeded(), working.then(() => null)]).finally(() => watch.stop());
  if (!excess) return working;
  killPaneProcesses(must(context.job.nonce, "nonce"));
  throw new Interruption("limit", `The worker's commands were ended for ${describeExcess(excess)}.`);
}
