import type { JobFact } from "../campaign/events.ts";
import type { Tokens } from "../campaign/job/events.ts";
import type { Job } from "../campaign/job/state.ts";
import { type Campaign, type State, ticketOf } from "../campaign/state.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import type { Plan } from "../campaign/verification.ts";
import { must } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import { clip, printable } from "../platform/text.ts";
import { liveOutputFile, verifierFolder } from "../runtime/paths.ts";
import type { Services } from "../runtime/services.ts";
import { Grants } from "../verify/access/grants.ts";
import type { VerifierOptions } from "../verify/context.ts";
import { createVerifier, type Verifier } from "../verify/verifier.ts";
import type { Repository } from "../workspace/repository.ts";
import { needsApprovalForNetwork } from "./plan-trial.ts";

type Unbound<Fact> = Fact extends unknown ? Omit<Fact, "job" | "nonce"> : never;
export type JobResult = Unbound<JobFact>;
export type Runner = (context: JobContext) => Promise<JobResult>;

/** One job, and the campaign as it stood when the job was activated. */
export class JobContext {
  readonly campaign: Campaign;
  readonly ticket: Ticket;

  constructor(
    readonly services: Services,
    readonly state: State,
    readonly job: Job,
  ) {
    this.campaign = must(state.campaign, "campaign");
    this.ticket = ticketOf(this.campaign, job.ticket);
  }

  /** The same job, in the campaign as it stands now. */
  get latest(): JobContext {
    return new JobContext(this.services, this.services.facts.state(), this.job);
  }

  post(result: JobResult): void {
    this.services.facts.inbox.post({ ...result, job: this.job.id, nonce: must(this.job.nonce, "nonce") });
  }

  /** Records faults outside the goal that the job's model came upon. */
  notice(noticed: readonly string[] = []): void {
    if (noticed.length > 0) this.post({ type: "job.noticed", noticed: noticed.map((one) => clip(redact(one), 1000)) });
  }

  /** Progress is optional, so a failure to post it does not end the job. */
  progress(action: string, tokens: Tokens | null = null): void {
    // A model's CLI has the screen to itself.
    if (!this.job.engine) console.log(printable(action));
    try {
      this.post({ type: "job.active", action: clip(action, 200), tokens });
    } catch (error) {
      this.services.log.warn({ err: error }, "progress was not posted");
    }
  }

  /** Progress this often keeps a job from counting as stalled. */
  get progressMs(): number {
    return (this.services.config.stall_minutes * 60_000) / 3;
  }

  /** Posts progress while `work` runs, so that the watchdog sees no stall. `work` must have its own time limit. */
  async busy<T>(action: string, work: () => Promise<T>): Promise<T> {
    const timer = setInterval(() => this.progress(action), this.progressMs);
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }

  get verifier(): Verifier {
    return this.verifierOf(this.campaign.plan);
  }

  verifierOf(plan: Plan): Verifier {
    const { repository, evidence } = this.services;
    return campaignVerifier(repository, this.campaign, {
      plan,
      isSetupOffline: needsApprovalForNetwork(plan, this.campaign.plan),
      saveEvidence: (text) => evidence.save(text),
      outputFile: liveOutputFile(repository, this.job.id),
      onProgress: (line) => this.progress(line),
    });
  }
}

/** A verifier with the campaign's plan and the operator's grants for it. */
export function campaignVerifier(
  repository: Repository,
  { id, plan, corrections }: Campaign,
  options: Partial<VerifierOptions> & Pick<VerifierOptions, "saveEvidence">,
): Verifier {
  return createVerifier({
    gitDir: repository.commonDir,
    checkout: repository.root,
    folder: verifierFolder(repository),
    plan,
    trust: { grants: new Grants(repository.root, id), ownFiles: "untracked", declined: corrections.declined },
    ...options,
  });
}
