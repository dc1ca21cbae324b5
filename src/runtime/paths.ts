// Every folder that a campaign uses, by name.
import { join } from "node:path";
import type { Job } from "../campaign/job/state.ts";
import { type Campaign, ticketOf, worktreeName } from "../campaign/state.ts";
import { type Attempt, lastAttempt, type Ticket } from "../campaign/ticket/state.ts";
import { socketPath } from "../tmux/address.ts";
import type { Repository } from "../workspace/repository.ts";
import { Worktree } from "../workspace/worktree.ts";

export { verifierFolder } from "../workspace/repository.ts";

export const inboxFolder = ({ home }: Repository): string => join(home, "inbox");
export const conductorFolder = ({ home }: Repository): string => join(home, "conductor");
export const controlFolder = ({ home }: Repository, job: string): string => join(home, "control", job);
/** What the job's sandbox has printed lately. */
export const liveOutputFile = (repository: Repository, job: string): string =>
  join(controlFolder(repository, job), "output");
export const gitViewFolder = ({ home }: Repository, job: string): string => join(home, "views", job);
/** Claude's sandbox keeps sockets in it, so it must be short. */
export const scratchFolder = (repository: Repository, job: string): string => `${socketPath(repository)}-${job}`;
/** Present while an advance runs, so that the observer does not wake the conductor for steps that it is taking. */
export const advancingFile = (repository: Repository): string => join(inboxFolder(repository), "advancing");
/** Why the session ended, for `oms` to print once the terminal is the operator's again. */
export const farewellFile = ({ home }: Repository): string => join(home, "farewell");

export function attemptWorktree(
  repository: Repository,
  campaign: Campaign,
  ticket: Ticket,
  attempt: Attempt,
): Worktree {
  return new Worktree(repository, worktreeName(campaign, ticket, attempt));
}

export const THROWAWAY_PREFIX = "job-";

/** A worker has its attempt's worktree. Any other job has one of its own, which goes with the job. */
export function jobWorktree(repository: Repository, campaign: Campaign, job: Job): Worktree {
  if (job.kind !== "work") return new Worktree(repository, THROWAWAY_PREFIX + job.id);
  const ticket = ticketOf(campaign, job.ticket);
  return attemptWorktree(repository, campaign, ticket, lastAttempt(ticket));
}
