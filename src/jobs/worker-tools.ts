// The tools that OMS gives a worker. Each acts on a commit of the worktree as it is at that moment.
import { z } from "zod";
import { type UnsealRequest, unsealRequestSchema } from "../campaign/replies.ts";
import { applyGate } from "../campaign/ticket/gate.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { renderSkill } from "../config/skills.ts";
import { assignmentTool, type Tool, type ToolResult, tool } from "../engines/tools.ts";
import { clip } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import { limitsOf } from "../sandbox/limits.ts";
import { IMAGE_LIMITS } from "../verify/command-images.ts";
import type { Update } from "../verify/dependencies/upgrades.ts";
import type { Worktree } from "../workspace/worktree.ts";
import { assignmentFor } from "./assignment.ts";
import { imageTools } from "./attachments.ts";
import { commitFor, verifyCandidate } from "./candidate.ts";
import { withImages } from "./command-tool.ts";
import type { JobContext } from "./context.ts";
import { installTool, registryTool } from "./dependency-tools.ts";
import { describeVerification } from "./evidence-text.ts";

const MAX_OUTPUT_CHARS = 20_000;
const MAX_RULINGS = 10;

export async function currentWork(context: JobContext, worktree: Worktree): Promise<string> {
  const { startPoint } = lastAttempt(context.ticket);
  return commitFor(
    context,
    await worktree.snapshot(startPoint.start, limitsOf(context.campaign.plan).file_mb),
    startPoint.parents,
  );
}

export async function provision(
  context: JobContext,
  worktree: Worktree,
  commit: string,
  update?: Update,
): Promise<void> {
  worktree.provided = await context.verifier.provision(
    commit,
    worktree.path,
    lastAttempt(context.ticket).startPoint.base,
    update,
  );
}

export function workerTools(context: JobContext, worktree: Worktree): Tool[] {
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
          const { verification, doubt } = applyGate(
            latest.campaign,
            latest.ticket,
            await verifyCandidate(latest, base, commit),
          );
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
