// The process in a job's pane. It is inert until the journal binds this pane's nonce and activates it.

import { setTimeout as sleep } from "node:timers/promises";
import type { JobKind } from "../campaign/job/events.ts";
import { Interruption, ModelRefused } from "../engines/engine.ts";
import { messageOf, OmsError } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import { clip } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import type { Services } from "../runtime/services.ts";
import { killPaneProcesses } from "../tmux/processes.ts";
import { TrustNeeded } from "../verify/access/gate.ts";
import { JobContext, type JobResult, type Runner } from "./context.ts";

const ACTIVATION_TIMEOUT_MS = 120_000;
const BINDING_POLL_MS = 500;
const POST_RETRY_MS = 5000;

/** Loaded on demand, so that a check does not wait for the MCP SDK, nor a model for the secret scanner. */
export const runners: Record<JobKind, () => Promise<Runner>> = {
  baseline: async () => (await import("./baseline.ts")).baseline,
  verify: async () => (await import("./checks.ts")).verify,
  integrate: async () => (await import("./checks.ts")).integrate,
  advice: async () => (await import("./consult.ts")).advise,
  answer: async () => (await import("./consult.ts")).answerQuestion,
  propose: async () => (await import("./propose.ts")).propose,
  ruling: async () => (await import("./consult.ts")).rule,
  grade: async () => (await import("./consult.ts")).grade,
  reflect: async () => (await import("./consult.ts")).reflect,
  work: async () => (await import("./work.ts")).work,
  deliver: async () => (await import("./deliver.ts")).deliver,
  refresh: async () => (await import("./github.ts")).refresh,
};

export async function runJob(services: Services, id: string, nonce: string): Promise<void> {
  const activated = (): JobContext | undefined => {
    const state = services.facts.state();
    const job = state.campaign?.jobs.find((one) => one.id === id && one.nonce === nonce && one.status === "running");
    return job && new JobContext(services, state, job);
  };
  const context = await waitFor(activated, { timeoutMs: ACTIVATION_TIMEOUT_MS, everyMs: 20 });
  if (!context) return;

  // A ticket can be withdrawn while the conductor is slow or parked, so a job that loses its binding ends itself.
  setInterval(() => {
    if (isBound(services, nonce)) return;
    killPaneProcesses(nonce);
    process.exit(0);
  }, BINDING_POLL_MS);
  const result = await runToResult(context);
  services.log.info({ job: id, kind: context.job.kind, result: result.type }, "job ended");
  for (;;) {
    try {
      context.post(result);
      break;
    } catch (error) {
      // The result may have cost an hour of quota, so it is held for as long as the disk is full.
      if (!(error instanceof Error && "syscall" in error)) throw error;
      await services.tmux.announce(`OMS cannot save a result: ${error.message}. Free some space; it keeps trying.`);
      await sleep(POST_RETRY_MS);
    }
  }
  if (result.type !== "worker.reported") return;
  console.log("\nThe worker has reported. This window closes when its candidate is graded.");
  await new Promise(() => {});
}

function isBound({ facts }: Services, nonce: string): boolean {
  try {
    return facts.state().campaign?.jobs.some((job) => job.nonce === nonce) ?? false;
  } catch {
    // The journal cannot be read just now, so assume that the job is still bound.
    return true;
  }
}

async function runToResult(context: JobContext): Promise<JobResult> {
  const { job, services } = context;
  try {
    const run = await runners[job.kind]();
    return await (job.engine ? run(context) : context.busy(`Still running ${job.kind}`, () => run(context)));
  } catch (error) {
    if (error instanceof TrustNeeded) return { type: "job.wished", wishes: error.wishes };
    const expected = error instanceof Interruption || error instanceof OmsError;
    services.log[expected ? "warn" : "error"]({ job: job.id, err: error }, "job interrupted");
    const isOutage = error instanceof OmsError && error.isOutage;
    const cause = error instanceof Interruption ? error.reason : isOutage ? "outage" : "fault";
    const models = error instanceof ModelRefused ? await (await import("./models.ts")).modelChoice(context) : undefined;
    return { type: "job.interrupted", cause, message: clip(redact(messageOf(error)), 20_000), models };
  }
}
