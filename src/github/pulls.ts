import { z } from "zod";
import { clip, printable } from "../platform/text.ts";
import { type CanWrite, loginSchema, writeAccess } from "./access.ts";
import { cacheSchema, ReplyCache } from "./cache.ts";
import { readChecks } from "./checks.ts";
import type { GitHub } from "./client.ts";
import { asPullRequest, pullSchema } from "./drafts.ts";
import type { Feedback, PullFact } from "./facts.ts";

const MAX_REVIEW_CHARS = 64_000;

/** Raise `version` with any change to what a cached reply holds. */
const cursorSchema = z.object({ version: z.literal(1), replies: cacheSchema });
export type PullsCursor = z.infer<typeof cursorSchema>;

const detailSchema = pullSchema.extend({ mergeable: z.boolean().nullable() });
const reviewsSchema = z.array(
  z.object({ id: z.number(), user: loginSchema, state: z.string(), body: z.string(), html_url: z.string() }),
);
const remarksSchema = z.array(
  z
    .object({ path: z.string(), body: z.string(), diff_hunk: z.string(), original_line: z.number().nullish() })
    .transform(({ path, body, diff_hunk, original_line }) => {
      // A hunk ends at the line that the comment is about, and GitHub does not always give that line's number.
      return `${path}${original_line ? `:${original_line}` : ""}, at: ${diff_hunk.split("\n").at(-1)}\n${body}`;
    }),
);

/** `cursor` is the last one returned. It is only a cache: any other value costs requests and loses nothing. */
export async function pollPulls(
  github: GitHub,
  request: { numbers: readonly number[]; cursor: unknown },
): Promise<{ cursor: PullsCursor; pulls: PullFact[] }> {
  const cache = new ReplyCache(cursorSchema.safeParse(request.cursor).data?.replies);
  const canWrite = writeAccess(github, cache);
  const pulls: PullFact[] = [];
  for (const number of request.numbers) pulls.push(await readPull(github, number, cache, canWrite));
  return { cursor: { version: 1, replies: cache.kept }, pulls };
}

async function readPull(github: GitHub, number: number, cache: ReplyCache, canWrite: CanWrite): Promise<PullFact> {
  const pull = await github.get("pull", { pull_number: number }, detailSchema, cache);
  const basics = { ...asPullRequest(pull), head: pull.head.sha };
  if (pull.state !== "open") return { ...basics, checks: "none", pendingChecks: 0, conflict: false, feedback: [] };

  const { checks, pendingChecks, failures } = await readChecks(github, basics.head, cache);
  const feedback = [...failures, ...(await changeRequests(github, number, cache, canWrite))];
  const conflict = pull.mergeable === null ? null : !pull.mergeable;
  if (conflict) {
    const title = `The branch conflicts with ${pull.base.ref}`;
    feedback.push({ id: `conflict-${number}-${basics.head}`, kind: "conflict", title, text: "", url: basics.url });
  }
  return { ...basics, checks, pendingChecks, conflict, feedback };
}

/** A request stands until its author approves, or someone dismisses it. */
async function changeRequests(
  github: GitHub,
  number: number,
  cache: ReplyCache,
  canWrite: CanWrite,
): Promise<Feedback[]> {
  const reviews = await github.list("reviews", { pull_number: number }, reviewsSchema, cache);
  const feedback: Feedback[] = [];
  for (const [index, { id, user, state, body, html_url }] of reviews.entries()) {
    if (state !== "CHANGES_REQUESTED") continue;
    const lifted = reviews.slice(index).some((later) => later.user === user && /APPROVED|DISMISSED/.test(later.state));
    if (lifted || !(await canWrite(user))) continue;
    const remarks = await github.list("reviewComments", { pull_number: number, review_id: id }, remarksSchema, cache);
    const text = clip(printable([body, ...remarks].join("\n\n")).trim(), MAX_REVIEW_CHARS);
    feedback.push({ id: `review-${id}`, kind: "review", title: `${user} requested changes`, text, url: html_url });
  }
  return feedback;
}
