// What people with write access have asked for on a pull request, and has not been withdrawn or resolved.
import { z } from "zod";
import { sha256 } from "../platform/digest.ts";
import { clip, oneLine } from "../platform/text.ts";
import { type CanWrite, loginSchema } from "./access.ts";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import type { Feedback } from "./facts.ts";
import { withoutInvisible } from "./markdown.ts";

const MAX_NOTE_CHARS = 20_000;
const MAX_THREAD_PAGES = 50;
/** GraphQL has no ETags, so which threads are resolved is read again only this often, or when a comment changes. */
const THREADS_FRESH_MS = 10 * 60_000;
const LEFT_OUT = "(A comment by someone without write access is left out.)";

const post = { id: z.number(), user: loginSchema, body: z.string(), html_url: z.string() };
const reviewsSchema = z.array(z.object({ ...post, state: z.string() }));
const commentsSchema = z.array(
  z.object({
    ...post,
    node_id: z.string(),
    pull_request_review_id: z.number().nullable(),
    in_reply_to_id: z.number().nullish(),
    path: z.string(),
    original_line: z.number().nullish(),
    // A hunk ends at the line that the comment is about, which may since have moved.
    diff_hunk: z.string().transform((hunk) => hunk.split("\n").at(-1) ?? ""),
  }),
);
type Comment = z.infer<typeof commentsSchema>[number];

const threadsSchema = z
  .object({
    repository: z.object({
      pullRequest: z.object({
        reviewThreads: z.object({
          nodes: z.array(
            z.object({ isResolved: z.boolean(), comments: z.object({ nodes: z.array(z.object({ id: z.string() })) }) }),
          ),
          pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
        }),
      }),
    }),
  })
  .transform(({ repository }) => repository.pullRequest.reviewThreads);

export async function readReviews(
  github: GitHub,
  { number, author }: { number: number; author: string | null },
  cache: ReplyCache,
  canWrite: CanWrite,
): Promise<{ feedback: Feedback[]; approvers: string[] }> {
  const reviews = await github.list("reviews", { pull_number: number }, reviewsSchema, cache);
  // Every comment on a line belongs to a review.
  const comments =
    reviews.length > 0 ? await github.list("reviewComments", { pull_number: number }, commentsSchema, cache) : [];
  const trusted = new Set<string | null>();
  for (const { user } of [...reviews, ...comments]) if (await canWrite(user)) trusted.add(user);

  // The token's own user is shown the review that they have not yet submitted.
  const unsent = new Set<number | null>(reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id));
  const standing = reviews.filter(({ id, user, state }, index) => {
    const later = reviews.slice(index + 1).filter((other) => other.user === user);
    const isLifted = state === "DISMISSED" || later.some((other) => /APPROVED|DISMISSED/.test(other.state));
    return trusted.has(user) && !unsent.has(id) && !isLifted;
  });
  const asks = (comment: Comment): boolean => standing.some(({ id }) => id === comment.pull_request_review_id);
  const sent = comments.filter((comment) => !unsent.has(comment.pull_request_review_id));
  const resolved = sent.some(asks) ? await resolvedThreads(github, number, sent, cache) : [];
  const threads = sent
    .filter(({ in_reply_to_id, node_id }) => !in_reply_to_id && !resolved.includes(node_id))
    .map((first) => ({ first, all: [first, ...sent.filter(({ in_reply_to_id }) => in_reply_to_id === first.id)] }));

  const feedback: Feedback[] = [];
  for (const { id, user, state, body, html_url } of standing) {
    const hasOpenThread = threads.some(({ first }) => first.pull_request_review_id === id);
    // GitHub lets an author do no more than comment, and OMS opens pull requests as the operator.
    const isRequest = state === "CHANGES_REQUESTED" || (state === "COMMENTED" && (user === author || hasOpenThread));
    const title = `${user} ${state === "COMMENTED" ? "reviewed it" : "requested changes"}`;
    if (isRequest && body.trim()) feedback.push(note(`review-${id}`, title, null, await shown(body), html_url));
  }
  for (const { first, all } of threads) {
    const last = all.findLast(asks);
    if (!last) continue;
    const place = oneLine(`${first.path}${first.original_line ? `:${first.original_line}` : ""}`, 300);
    const said = await Promise.all(
      all.map(async ({ user, body }) => (trusted.has(user) ? `${user}: ${await shown(body)}` : LEFT_OUT)),
    );
    const text = [...(first.original_line ? [`The line: ${first.diff_hunk}`] : []), ...said].join("\n\n");
    feedback.push(note(`comment-${last.id}`, `${last.user} commented on ${place}`, place, text, last.html_url));
  }
  const verdicts = new Map(standing.filter(({ state }) => state !== "COMMENTED").map((one) => [one.user, one.state]));
  return {
    feedback,
    approvers: [...verdicts].flatMap(([user, state]) => (user && state === "APPROVED" ? [user] : [])),
  };
}

/** The Markdown parser is loaded only for a comment that may hold a quotation. */
async function shown(body: string): Promise<string> {
  return /^ {0,3}>/m.test(body) ? (await import("./visible.ts")).withVisibleQuotes(body) : body;
}

function note(id: string, title: string, place: string | null, text: string, url: string): Feedback {
  return {
    id,
    subject: id,
    kind: "review",
    title,
    place,
    text: clip(withoutInvisible(text).trim(), MAX_NOTE_CHARS),
    url,
  };
}

/** The node id of the first comment in each resolved thread. REST does not say which are. */
async function resolvedThreads(
  github: GitHub,
  number: number,
  comments: readonly Comment[],
  cache: ReplyCache,
): Promise<string[]> {
  const read = async (): Promise<string> => {
    const resolved: string[] = [];
    let after: string | null = null;
    for (let page = 0; page < MAX_THREAD_PAGES; page++) {
      const { nodes, pageInfo }: z.infer<typeof threadsSchema> = await github.query(
        "threads",
        { number, after },
        threadsSchema,
      );
      for (const { isResolved, comments: first } of nodes) if (isResolved) resolved.push(first.nodes[0]?.id ?? "");
      if (!pageInfo.hasNextPage) break;
      after = pageInfo.endCursor;
    }
    return resolved.join(" ");
  };
  const key = `threads-${number}-${sha256(JSON.stringify(comments))}`;
  return (await cache.once(key, read, { nowMs: github.nowMs, freshMs: THREADS_FRESH_MS })).split(" ");
}
