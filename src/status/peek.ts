// A look at a ticket from the board: what its checks print, or what its worker has changed so far.
import { join } from "node:path";
import { isLive } from "../campaign/job/state.ts";
import { type Campaign, jobsOf, ownerOf } from "../campaign/state.ts";
import { latestFiles, type Ticket } from "../campaign/ticket/state.ts";
import { Evidence } from "../journal/evidence.ts";
import { readIfPresent } from "../platform/files.ts";
import { attemptWorktree, liveOutputFile } from "../runtime/paths.ts";
import { limitsOf } from "../sandbox/limits.ts";
import { Git } from "../workspace/git.ts";
import { evidenceFolders, type Repository } from "../workspace/repository.ts";
import { snapshotTree } from "../workspace/snapshot.ts";
import { checkSections, diffSections } from "./story.ts";

export interface Peek {
  title: string;
  text: string;
}

export async function peekAtOutput(repository: Repository, campaign: Campaign, ticket: Ticket): Promise<Peek> {
  const job = jobsOf(campaign, ticket).findLast(isLive);
  const live = job && readIfPresent(liveOutputFile(repository, job.id));
  if (live) return { title: "output, live", text: live };
  const attempt = ticket.attempts.findLast(({ verification }) => verification?.checks.length);
  const checks = attempt?.verification?.checks ?? ownerOf(campaign, ticket).baseline?.checks ?? [];
  const logs = checkSections(checks, new Evidence(evidenceFolders(repository)));
  return {
    title: `the last checks, on ${attempt ? `attempt ${attempt.number}` : "the starting commit"}`,
    text: logs.map(({ title, text }) => `== ${title}\n${text}`).join("\n") || "No check has printed anything yet.",
  };
}

export async function peekAtDiff(repository: Repository, campaign: Campaign, ticket: Ticket): Promise<Peek> {
  const attempt = ticket.attempts.at(-1);
  if (!attempt) return { title: "diff", text: "No worker has started yet." };
  const { base, start } = attempt.startPoint;
  const { git, path, provided } = attemptWorktree(repository, campaign, ticket, attempt);
  // Until the worktree is provided for, it may be half filled.
  const isOpen = !attempt.commit && provided !== null;
  const maxFileBytes = limitsOf(campaign.plan).file_mb * 2 ** 20;
  const files = isOpen
    ? await snapshotTree(git, path, {
        from: start,
        leaveOut: provided,
        knownIndex: join(git.gitDir, "index"),
        maxFileBytes,
      })
    : latestFiles(attempt);
  const [diff] = await diffSections(new Git(repository.commonDir), base, files);
  return {
    title: `diff of attempt ${attempt.number}${isOpen ? ", so far" : ""}`,
    text: diff?.text ?? "Nothing has changed yet.",
  };
}
