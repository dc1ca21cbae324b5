import { z } from "zod";
import { OMS_BRANCH } from "../workspace/operator.ts";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import { GitHubError, outageError } from "./errors.ts";
import type { PullRequest } from "./facts.ts";
import { issueOfPull, type PullReport, pullText } from "./pull-text.ts";

const sideSchema = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullable() });

export const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(["open", "closed"]),
  merged_at: z.string().nullable(),
  head: sideSchema,
  base: sideSchema,
});

export function asPullRequest({ number, html_url, state, merged_at }: z.infer<typeof pullSchema>): PullRequest {
  return { number, url: html_url, state: merged_at ? "merged" : state };
}

/** A branch gets one pull request, ever: one that exists is returned, even if a person has since closed it. */
export async function openDraft(
  github: GitHub,
  { branch, base, report }: { branch: string; base: string; report: PullReport },
): Promise<PullRequest> {
  const existing = await findPull(github, branch);
  if (existing) return existing;
  const text = await pullText(github, report);
  try {
    return asPullRequest(await github.write("openDraft", { ...headOf(github, branch), base, ...text }, pullSchema));
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    if (/draft pull requests are not supported/i.test(error.problem)) {
      const fix = `OMS opens only drafts. The work is on the branch ${branch}: open a pull request from it yourself.`;
      throw new GitHubError("refused", error.problem, fix);
    }
    const duplicate = /pull request already exists/i.test(error.problem);
    if (!duplicate && error.kind !== "outage") throw error;
    const made = await findPull(github, branch);
    if (made) return made;
    throw duplicate ? outageError(github.remote.host, `it does not yet list the pull request for ${branch}`) : error;
  }
}

/** How a request for a pull request names one of OMS's branches. */
export function headOf({ remote: { fork, owner } }: GitHub, branch: string): Record<string, string> {
  if (!fork) return { head: branch };
  // An owner does not tell a fork from its parent when one organisation has both.
  const isSameOwner = fork.owner.toLowerCase() === owner.toLowerCase();
  return { head: `${fork.owner}:${branch}`, ...(isSameOwner && { head_repo: `${fork.owner}/${fork.repo}` }) };
}

/** Asked afresh, since a person may have changed it. */
export async function baseOfPull(github: GitHub, number: number): Promise<string> {
  return (await github.get("pull", { pull_number: number }, pullSchema)).base.ref;
}

async function findPull(github: GitHub, branch: string): Promise<PullRequest | null> {
  // After a rename or a transfer the remote's owner still redirects, but no longer matches as a filter.
  const { owner } = await github.get("repository", {}, z.object({ owner: z.object({ login: z.string() }) }));
  const pulls = await github.list(
    "pulls",
    { head: `${github.remote.fork?.owner ?? owner.login}:${branch}`, state: "all" },
    z.array(pullSchema),
  );
  const ours = pulls.filter((pull) => pull.head.ref === branch && isFromOms(github, pull)).map(asPullRequest);
  return ours.find(({ state }) => state === "open") ?? ours[0] ?? null;
}

/** Only someone with write access can make a branch in the repository itself. Anyone can in a fork of their own. */
function isFromOms({ remote }: GitHub, { head, base }: z.infer<typeof pullSchema>): boolean {
  return OMS_BRANCH.test(head.ref) && head.repo !== null && [base.repo?.id, remote.fork?.id].includes(head.repo.id);
}

export interface ListedPull {
  number: number;
  branch: string;
  /** Null unless its branch is one that some operator's OMS made for an issue. */
  issue: number | null;
  mergedMs: number | null;
}

export function openPulls(github: GitHub, cache?: ReplyCache): Promise<ListedPull[]> {
  // Oldest first, so that a new pull request changes only the last page.
  return github.list("pulls", { sort: "created", direction: "asc" }, listSchema(github), cache);
}

/** One page only: a repository may have closed many thousands. */
export function lastClosedPulls(github: GitHub, cache: ReplyCache): Promise<ListedPull[]> {
  const query = { state: "closed", sort: "updated", direction: "desc", per_page: 100 };
  return github.get("pulls", query, listSchema(github), cache);
}

function listSchema(github: GitHub): z.ZodType<ListedPull[]> {
  return z.array(
    pullSchema.extend({ body: z.string().nullable() }).transform((pull) => ({
      number: pull.number,
      branch: pull.head.ref,
      issue: isFromOms(github, pull) ? (issueOfBranch(pull.head.ref) ?? issueOfPull(pull.body ?? "")) : null,
      mergedMs: pull.merged_at === null ? null : Date.parse(pull.merged_at),
    })),
  );
}

/** An issue's branch ends in its campaign's id and its ticket's key. That holds when a person writes the body. */
function issueOfBranch(branch: string): number | null {
  return Number(/[/-][0-9a-f]{8}-issue-(\d+)(?:-\d+)*$/.exec(branch)?.[1]) || null;
}
