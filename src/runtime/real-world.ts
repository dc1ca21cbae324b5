import { existsSync } from "node:fs";
import type { Job } from "../campaign/job/state.ts";
import { branchOf, type Campaign, ticketOf } from "../campaign/state.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import type { Plan } from "../campaign/verification.ts";
import { limitsOf } from "../sandbox/limits.ts";
import { newNonce, type Pane, paneCommand } from "../tmux/tmux.ts";
import { planWithCheck, readPlan } from "../verify/plan.ts";
import { treeOf } from "../workspace/commit.ts";
import { moveBranch, restoreBranch } from "../workspace/operator.ts";
import type { World } from "./campaign-loop.ts";
import { addNotes } from "./notes.ts";
import { attemptWorktree, jobWorktree } from "./paths.ts";
import type { Services } from "./services.ts";

/** The commit that a model's worktree has as HEAD: a worker's or grader's work shows as changes from it. */
export function headFor(campaign: Campaign, ticket: Ticket): string {
  return ticket.attempts.at(-1)?.startPoint.parents[0] ?? ticket.base ?? campaign.base;
}

export class RealWorld implements World {
  constructor(
    private readonly services: Services,
    readonly accept: World["accept"],
  ) {}

  async stage(campaign: Campaign, job: Job): Promise<{ pane: string; nonce: string }> {
    const { repository, tmux } = this.services;
    await this.close(({ subject }) => subject === job.id);
    const worktree = job.engine ? jobWorktree(repository, campaign, job) : null;
    await worktree?.link(headFor(campaign, ticketOf(campaign, job.ticket)));
    const nonce = newNonce();
    const command = paneCommand("job", job.id, nonce);
    return {
      nonce,
      pane: await tmux.openWindow(`${job.ticket}/${job.kind}`, worktree?.path ?? repository.home, command),
    };
  }

  closePanes(keep: readonly string[]): Promise<void> {
    return this.close(({ nonce }) => !keep.includes(nonce));
  }

  private async close(chosen: (pane: Pane) => boolean): Promise<void> {
    const panes = await this.services.tmux.panes();
    await Promise.all(
      panes.filter((pane) => pane.role === "job" && chosen(pane)).map((pane) => this.services.tmux.close(pane)),
    );
  }

  async readPlan(command: string | null): Promise<Plan> {
    const plan = await readPlan(this.services.repository.root);
    return command === null ? plan : planWithCheck(plan, command);
  }

  moveBranch(campaign: Campaign, ticket: Ticket, commit: string): Promise<void> {
    return moveBranch(this.services.repository, branchOf(campaign, ticket), ticket.branchAt ?? null, commit);
  }

  /** A worktree goes only if every file in it is in a commit that a ref holds. */
  async tidy(campaign: Campaign, ticket: Ticket): Promise<void> {
    const { repository, git } = this.services;
    addNotes(this.services, ticket.lessons ?? []);
    // The ending is about to name this branch, which the operator may have deleted since it last moved.
    if (ticket.branchAt) await restoreBranch(git, branchOf(campaign, ticket), ticket.branchAt);
    for (const attempt of ticket.attempts) {
      const worktree = attemptWorktree(repository, campaign, ticket, attempt);
      if (!attempt.engine || !existsSync(worktree.git.gitDir)) continue;
      const { start } = attempt.startPoint;
      const saved = await treeOf(git, attempt.files ?? start);
      const isSaved = async (): Promise<boolean> =>
        (await worktree.snapshot(start, limitsOf(campaign.plan).file_mb)) === saved &&
        !(await worktree.holdsNestedWork());
      if (!worktree.filled || (await isSaved().catch(() => false))) worktree.remove();
    }
  }
}
