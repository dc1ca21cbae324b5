import { z } from "zod";
import { type CommitMessage, type Report, type UnsealRequest, unsealRequestSchema } from "../campaign/answers.ts";
import { applyGate } from "../campaign/ticket/gate.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { answersMistake, type Note } from "../campaign/ticket/notes.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { renderSkill } from "../config/skills.ts";
import { Interruption } from "../engines/engine.ts";
import { assignmentTool, type Tool, type ToolResult, tool } from "../engines/tools.ts";
import { brokenMessageRule, describeMessageRule } from "../github/message-rules.ts";
import { must } from "../platform/errors.ts";
import { clip } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { describeExcess, LimitWatch, limitsOf } from "../sandbox/limits.ts";
import { killPaneProcesses } from "../tmux/processes.ts";
import { IMAGE_LIMITS } from "../verify/command-images.ts";
import type { Update } from "../verify/dependencies/upgrades.ts";
import { treeOf } from "../workspace/commit.ts";
import { skipsCi, subjectMistake } from "../workspace/convention.ts";
import { replaceLinks, restoreLinks } from "../workspace/stand-ins.ts";
import type { Worktree } from "../workspace/worktree.ts";
import { assignmentFor, conventionOf } from "./assignment.ts";
import { imageTools } from "./attachments.ts";
import { check, commitFor, keep } from "./candidate.ts";
import { withImages } from "./command-tool.ts";
import type { JobContext, Runner } from "./context.ts";
import { conversationFor, engineOf } from "./conversation.ts";
import { installTool, registryTool } from "./dependency-tools.ts";
import { describeVerification } from "./evidence-text.ts";

const MAX_OUTPUT_CHARS = 20_000;
const MAX_RULINGS = 10;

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
  const save = async (): Promise<string> => keep(context, "files", await currentWork(context, worktree));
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

/** Codex can end its work by marking its goal complete, which bypasses `vetReport`. It is then reminded to report. */
export function requireAnswers(notes: readonly Note[], report: Report): Report {
  const unanswered = report.status === "done" && answersMistake(notes, report.answers ?? []);
  if (unanswered) throw new Interruption("silent", unanswered);
  return report;
}

function messageIn({ ticket }: JobContext, { summary, commit }: Report): CommitMessage {
  return commit ?? messageFor(ticket, { ...lastAttempt(ticket), summary });
}

async function vetReport(context: JobContext, report: Report): Promise<void> {
  const unanswered = answersMistake(context.ticket.reviewNotes ?? [], report.answers ?? []);
  if (unanswered) throw new Error(`Not taken. ${unanswered} Report again, with one of \`answers\` for each note.`);
  const mistake = subjectMistake(messageIn(context, report).subject, await conventionOf(context));
  if (mistake) throw new Error(`Not taken. ${mistake} Report again, with such a \`commit.subject\`.`);
  if (context.campaign.remote && skipsCi(Object.values(messageIn(context, report)).join("\n")))
    throw new Error(
      "Not taken. The commit message would switch CI off. Report again, with a `commit` that has no such mark.",
    );
  const { messageRules = [] } = context.campaign.rules;
  if (messageRules.length === 0) return;
  // The rules are tried on a real commit, whose message is wrapped and may be signed off.
  const { git } = context.services;
  const { start, parents } = lastAttempt(context.ticket).startPoint;
  const commit = await commitFor(context, await treeOf(git, start), parents, messageIn(context, report));
  const broken = brokenMessageRule(messageRules, await git.text(["log", "-1", "--format=%B", commit]));
  if (broken) throw new Error(`Not taken. ${describeMessageRule(broken)}\nReport again, with such a \`commit\`.`);
}

/** Past a limit the CLI is ended with all that it started. The job starts again, and the worker is told why. */
async function withinLimits<Result>(context: JobContext, folders: string[], working: Promise<Result>): Promise<Result> {
  const watch = new LimitWatch(process.pid, folders, limitsOf(context.campaign.plan));
  const excess = await Promise.race([watch.exceeded(), working.then(() => null)]).finally(() => watch.stop());
  if (!excess) return working;
  killPaneProcesses(must(context.job.nonce, "nonce"));
  throw new Interruption("limit", `The worker's commands were ended for ${describeExcess(excess)}.`);
}

async function currentWork(context: JobContext, worktree: Worktree): Promise<string> {
  const { startPoint } = lastAttempt(context.ticket);
  return commitFor(
    context,
    await worktree.snapshot(startPoint.start, limitsOf(context.campaign.plan).file_mb),
    startPoint.parents,
  );
}

async function provision(context: JobContext, worktree: Worktree, commit: string, update?: Update): Promise<void> {
  worktree.provided = await context.verifier.provision(
    commit,
    worktree.path,
    lastAttempt(context.ticket).startPoint.base,
    update,
  );
}

function workerTools(context: JobContext, worktree: Worktree): Tool[] {
  const { base } = lastAttempt(context.ticket).startPoint;
  const current = (): Promise<string> => currentWork(context, worktree);
  const onCurrentWork = (action: string, run: (commit: string) => Promise<ToolResult>): Promise<ToolResult> =>
    context.busy(action, async () => run(await current()));
  return [
    assignmentTool(() => assignmentFor(context.latest)),
    ...imageTools(context),
    tool(
      "run_checks",
      "Run the sealed checks and the proof on your current work, as OMS will when you report.",
      z.object({}),
      () =>
        onCurrentWork("Running the checks", async (commit) => {
          const { latest } = context;
          const { verification, doubt } = applyGate(latest.campaign, latest.ticket, await check(latest, base, commit));
          return clip(describeVerification(verification, doubt?.why), MAX_OUTPUT_CHARS);
        }),
    ),
    tool(
      "run_command",
      renderSkill("worker-command", IMAGE_LIMITS),
      z.object({ command: z.string().min(1).max(20_000) }),
      ({ command }) =>
        onCurrentWork("Running a command", async (commit) => {
          const { exit, output, images } = await context.verifier.run(commit, command, base);
          return withImages(`${output.slice(-MAX_OUTPUT_CHARS)}\n[exit ${exit ?? "none: it was ended"}]`, images);
        }),
    ),
    installTool(context, current, (commit, update) => provision(context, worktree, commit, update)),
    registryTool(context, base, current),
    tool(
      "request_unseal",
      "Ask the advisor to let you change or delete existing test files. Waits for the ruling.",
      unsealRequestSchema,
      ({ paths, reason }) =>
        context.busy("Waiting for the advisor's ruling", () =>
          requestUnseal(context, { paths: paths.map((path) => worktree.nameOf(path)), reason }),
        ),
    ),
  ];
}

async function requestUnseal(context: JobContext, request: UnsealRequest): Promise<string> {
  const forever = { timeoutMs: Number.POSITIVE_INFINITY, everyMs: 200 };
  await waitFor(() => context.latest.ticket.phase.name !== "ruling", forever);
  const before = context.latest.ticket;
  const isUnsealed = (path: string): boolean => context.latest.ticket.unsealed.some((known) => known.path === path);
  if (!request.paths.every(isUnsealed)) {
    if (before.rulings.length >= MAX_RULINGS)
      return `The advisor has ruled ${MAX_RULINGS} times on this ticket, which is the limit.`;
    context.post({ type: "unseal.requested", request });
    await waitFor(() => context.latest.ticket.rulings.length > before.rulings.length, forever);
  }
  const rulings = request.paths.map((path) => `${path}: ${isUnsealed(path) ? "unsealed" : "still sealed"}`);
  return [...rulings, context.latest.ticket.rulings.at(-1) ?? ""].join("\n");
}
