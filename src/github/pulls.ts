import { z } from "zod";
import { type CanWrite, loginSchema, writeAccess } from "./access.ts";
import { cacheSchema, ReplyCache } from "./cache.ts";
import { readChecks } from "./ci/checks.ts";
import type { GitHub } from "./client.ts";
import { asPullRequest, pullSchema } from "./drafts.ts";
import type { PullFact } from "./facts.ts";
import { readReviews } from "./reviews.ts";
import { requiredChecks } from "./rules.ts";

/** Raise `version` with any change to what a cached reply holds. */
const cursorSchema = z.object({ version: z.literal(2), replies: cacheSchema });
export type PullsCursor = z.infer<typeof cursorSchema>;

const detailSchema = pullSchema.extend({ mergeable: z.boolean().nullable(), user: loginSchema });

/** What the pull requests of one poll share. */
interface Poll {
  github: GitHub;
  cache: ReplyCache;
  canWrite: CanWrite;
  requiredByBase: Map<string, string[]>;
}

/** `cursor` is the last one returned. It is only a cache: any other value costs requests and loses nothing. */
export async function pollPulls(
  github: GitHub,
  request: { numbers: readonly number[]; cursor: unknown },
): Promise<{ cursor: PullsCursor; pulls: PullFact[] }> {
  const cache = new ReplyCache(cursorSchema.safeParse(request.cursor).data?.replies);
  const poll: Poll = { github, cache, canWrite: writeAccess(github, cache), requiredByBase: new Map() };
  const pulls: PullFact[] = [];
  for (const number of request.numbers) pulls.push(await readPull(poll, number));
  return { cursor: { version: 2, replies: cache.kept }, pulls };
}

async function readPull({ github, cache, canWrite, requiredByBase }: Poll, number: number): Promise<PullFact> {
  const pull = await github.get("pull", { pull_number: number }, detailSchema, cache);
  const { ref: target, sha: base } = pull.base;
  const basics = { ...asPullRequest(pull), head: pull.head.sha };
  if (pull.state !== "open")
    return { ...basics, checks: "none", pendingChecks: 0, summary: "", approvers: [], conflict: false, feedback: [] };

  const required = requiredByBase.get(target) ?? (await requiredChecks(github, target, cache));
  requiredByBase.set(target, required);
  const { failures, ...ci } = await readChecks(github, { head: basics.head, base, required }, cache);
  const reviews = await readReviews(github, { number, author: pull.user }, cache, canWrite);
  const feedback = [...failures, ...reviews.feedback];
  const conflict = pull.mergeable === null ? null : !pull.mergeable;
  if (conflict) {
    const [id, title] = [`conflict-${number}-${basics.head}`, `The branch conflicts with ${target}`];
    feedback.push({ id, subject: id, kind: "conflict", title, place: null, text: "", url: basics.url });
  }
  return { ...basics, ...ci, approvers: reviews.approvers, conflict, feedback };
}
