import { z } from "zod";
import { sha256 } from "../platform/digest.ts";
import { type CanWrite, writeAccess } from "./access.ts";
import type { GitHub } from "./client.ts";
import { type Comment, commentSchema, listComments } from "./comments.ts";
import { openPulls } from "./drafts.ts";
import { GitHubError, outageError, unlessMissing } from "./errors.ts";

const LEASE_MINUTES = 30;
const RENEW_WITHIN_MS = 20 * 60_000;
const MARKER = /^<!-- oms:claim ([0-9a-f]{24}) minutes=(\d{1,3}) -->/;

export interface ClaimRequest {
  issue: number;
  /** Tells machines apart, whoever they are logged in as. Random, and the same after a restart: a campaign's id. */
  holder: string;
}

/** `untilMs` is on this machine's clock. */
export type ClaimResult = { won: true; untilMs: number } | { won: false; reason: string };

export interface Claim {
  comment: Comment;
  mark: string;
  /** On GitHub's clock. */
  expiresMs: number;
}

/**
 * Takes the claim or keeps it. Call it before starting, every few minutes while working, and before delivering.
 * `branch` is this ticket's own, once it has one: a pull request from any other means that a rival has delivered.
 */
export async function claimIssue(github: GitHub, request: ClaimRequest & { branch?: string }): Promise<ClaimResult> {
  const result = await unlessMissing(contend(github, request));
  if (!result) return { won: false, reason: "The issue has been deleted or transferred." };
  if (!result.won) return result;
  // A rival opens its pull request before it releases its claim, so looking in this order misses neither.
  const rival = (await openPulls(github)).find(
    ({ issue, branch }) => issue === request.issue && branch !== request.branch,
  );
  if (!rival) return result;
  await releaseClaim(github, request);
  return { won: false, reason: deliveredReason(rival.number) };
}

async function contend(github: GitHub, { issue, holder }: ClaimRequest): Promise<ClaimResult> {
  const mark = markOf(holder);
  const canWrite = writeAccess(github);
  let claims = await readClaims(github, issue, canWrite);
  let winner = earliestLive(github, claims);
  if (winner?.mark === mark) {
    const kept = winner.expiresMs - github.nowMs > RENEW_WITHIN_MS ? winner : await renew(github, winner);
    if (kept) return won(github, kept);
    claims = await readClaims(github, issue, canWrite);
    winner = earliestLive(github, claims);
  }
  await remove(github, claims, mark);
  if (winner) return { won: false, reason: claimedReason(winner) };

  const posted = await github.write("addComment", { issue_number: issue, body: bodyOf(github, mark) }, commentSchema);
  if (!(await canWrite(posted.user))) {
    await remove(github, claimIn(posted), mark);
    const problem = `A claim by ${posted.user} does not count, because that account has no write access.`;
    throw new GitHubError("refused", problem, "Log in as a person who has, or turn github.shared_queue off.");
  }
  claims = await readClaims(github, issue, canWrite);
  winner = earliestLive(github, claims);
  // A list that lacks this comment may lack an earlier one too.
  if (!winner || !claims.some(({ comment }) => comment.id === posted.id)) {
    throw outageError(github.remote.host, `it does not yet list the claim on issue ${issue}`);
  }
  if (winner.mark === mark) return won(github, winner);
  await remove(github, claims, mark);
  return { won: false, reason: claimedReason(winner) };
}

export async function releaseClaim(github: GitHub, { issue, holder }: ClaimRequest): Promise<void> {
  await remove(github, (await unlessMissing(readClaims(github, issue, writeAccess(github)))) ?? [], markOf(holder));
}

/** The claim that keeps `holder` from this issue, if there is one. */
export async function rivalClaim(github: GitHub, request: ClaimRequest, canWrite: CanWrite): Promise<Claim | null> {
  const winner = earliestLive(github, await readClaims(github, request.issue, canWrite));
  return winner && winner.mark !== markOf(request.holder) ? winner : null;
}

export function claimedReason({ comment }: Claim): string {
  return `Another campaign, run by ${comment.user}, has claimed it.`;
}

export function deliveredReason(pull: number): string {
  return `Pull request #${pull} is already open for it.`;
}

/** An edit that lands after the expiry must not count: it would put an old claim ahead of its rightful successor. */
async function renew(github: GitHub, claim: Claim): Promise<Claim | null> {
  const edit = { comment_id: claim.comment.id, body: bodyOf(github, claim.mark) };
  const comment = await unlessMissing(github.write("editComment", edit, commentSchema));
  if (comment && comment.updated_at < claim.expiresMs) return claimIn(comment)[0] ?? null;
  await remove(github, [claim], claim.mark);
  return null;
}

async function readClaims(github: GitHub, issue: number, canWrite: CanWrite): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const claim of (await listComments(github, issue)).flatMap(claimIn)) {
    if (await canWrite(claim.comment.user)) claims.push(claim);
  }
  return claims.sort((a, b) => a.comment.id - b.comment.id);
}

function claimIn(comment: Comment): Claim[] {
  const [, mark, minutes] = MARKER.exec(comment.body) ?? [];
  return mark ? [{ comment, mark, expiresMs: comment.updated_at + Number(minutes) * 60_000 }] : [];
}

function earliestLive(github: GitHub, claims: readonly Claim[]): Claim | undefined {
  return claims.find(({ expiresMs }) => expiresMs > github.nowMs);
}

async function remove(github: GitHub, claims: readonly Claim[], mark: string): Promise<void> {
  for (const { comment } of claims.filter((claim) => claim.mark === mark)) {
    await unlessMissing(github.write("deleteComment", { comment_id: comment.id }, z.unknown()));
  }
}

function won(github: GitHub, claim: Claim): ClaimResult {
  return { won: true, untilMs: Date.now() + claim.expiresMs - github.nowMs };
}

function markOf(holder: string): string {
  return sha256(holder).slice(0, 24);
}

/** The time is for people, and makes each renewal a real edit. Machines go by the comment's `updated_at`. */
function bodyOf(github: GitHub, mark: string): string {
  const until = new Date(github.nowMs + LEASE_MINUTES * 60_000).toUTCString();
  const sentence = `OMS is working on this issue. The claim expires at ${until}, unless it is renewed.`;
  return `<!-- oms:claim ${mark} minutes=${LEASE_MINUTES} -->\n${sentence}`;
}
