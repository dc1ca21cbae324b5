import { z } from "zod";
import { OmsError } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import { cacheSchema, ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import type { IssueFact } from "./facts.ts";
import { type ListedIssue, listingSchema, PAGE, readListing } from "./queue/listing.ts";
import { type Verdict, Vetting, verdictSchema } from "./queue/vetting.ts";

/** Issues vetted in a poll beyond its `limit`. At about four requests each, 60 polls use half an hour's quota. */
const SPARE_VETTINGS = 10;
/** Deferred issues whose blockers are read at every poll. The rest rely on the count in GitHub's list. */
const MAX_WATCHED = 50;

/** Raise `version` with any change to what a cached reply holds. */
const cursorSchema = z.object({
  version: z.literal(2),
  scope: z.string(),
  replies: cacheSchema,
  /** Kept only while more than a page of issues wait. */
  listing: listingSchema.nullable(),
  verdicts: z.record(z.string(), verdictSchema.extend({ stamp: z.string() })),
});
export type QueueCursor = z.infer<typeof cursorSchema>;

export interface QueueRequest {
  label: string;
  /** Every issue that this campaign has admitted, finished or not. None is admitted twice for one label event. */
  known: readonly { number: number; labelEventId: number }[];
  /** The most issues to admit. With 0, the poll still reports withdrawals and counts what waits. */
  limit: number;
  /** This campaign's name in claims, or null when the queue is not shared. */
  holder: string | null;
  /** The last one returned. It is only a cache: any other value costs requests and loses nothing. */
  cursor: unknown;
}

export interface QueuePoll {
  cursor: QueueCursor;
  /** All that is true now, oldest issue first. An issue is admitted again and again until it is `known`. */
  facts: IssueFact[];
  /** Issues that this poll did not get to. */
  waiting: number;
  /** The whole list was read, nothing was admitted, and nothing waits. */
  empty: boolean;
}

export function checkLabel(label: string): void {
  if (/^[^,\p{Cc}]{1,50}$/u.test(label) && label === label.trim()) return;
  throw new OmsError(
    `"${oneLine(label, 60)}" cannot be a queue's label.`,
    "Name one label, of at most 50 characters, with no comma and no space at either end.",
  );
}

/** Throws when any request fails, so a failed poll never looks empty. */
export async function pollQueue(github: GitHub, request: QueueRequest): Promise<QueuePoll> {
  const { label, limit, holder } = request;
  checkLabel(label);
  const scope = JSON.stringify([github.remote.url, label, holder]);
  const parsed = cursorSchema.safeParse(request.cursor).data;
  const earlier = parsed?.scope === scope ? parsed : undefined;
  const cache = new ReplyCache(earlier?.replies);
  const listing = await readListing(github, label, earlier?.listing ?? null, cache);
  const listedMs = github.nowMs;

  const known = new Map(
    request.known.toSorted((a, b) => a.labelEventId - b.labelEventId).map((one) => [one.number, one.labelEventId]),
  );
  const listed = new Set(listing.entries.map(({ number }) => number));
  // A list can skip an issue when its pages shift, so one that has gone is looked up before it is called withdrawn.
  const gone = [...known.keys()].filter((number) => !listed.has(number));
  const entries: ListedIssue[] = [
    ...gone.map((number) => ({ number, updatedMs: 0, stamp: "gone" })),
    ...listing.entries,
  ];

  const vetting = new Vetting(github, label, holder, cache);
  const isStillTrue = recheck(github, vetting);
  const verdicts: QueueCursor["verdicts"] = {};
  const facts: IssueFact[] = [];
  let [vetted, admitted, waiting] = [0, 0, 0];
  for (const { number, updatedMs, stamp } of entries) {
    const admittedAs = known.get(number);
    const remembered = earlier?.verdicts[number];
    if (remembered?.stamp === `${stamp} ${admittedAs}` && (await isStillTrue(number, remembered))) {
      verdicts[number] = remembered;
      facts.push(...remembered.facts);
      continue;
    }
    if (vetted >= limit + SPARE_VETTINGS || (admitted >= limit && admittedAs === undefined)) {
      waiting++;
      continue;
    }
    vetted++;
    const verdict = await vetting.vet(number, admittedAs);
    const admission = verdict.facts.find((fact) => fact.kind === "admitted");
    if (admission && admitted >= limit) {
      facts.push(...verdict.facts.filter((fact) => fact !== admission));
      waiting++;
      continue;
    }
    facts.push(...verdict.facts);
    if (admission) admitted++;
    // Times are whole seconds: a second change within this one would leave the stamp as it is.
    if (updatedMs >= listedMs || (stamp === "gone" && verdict.facts.length === 0)) continue;
    // An admission is cached with no facts, under the stamp that the issue will have once the journal knows it.
    verdicts[number] = admission
      ? { facts: [], stamp: `${stamp} ${admission.labelEventId}` }
      : { ...verdict, stamp: `${stamp} ${admittedAs}` };
  }
  return {
    cursor: { version: 2, scope, replies: cache.kept, listing: waiting > PAGE ? listing : null, verdicts },
    facts: facts.sort((a, b) => a.number - b.number),
    waiting,
    empty: admitted === 0 && waiting === 0 && !earlier?.listing,
  };
}

/** A verdict can lapse without any change to its issue. */
function recheck(github: GitHub, vetting: Vetting): (number: number, verdict: Verdict) => Promise<boolean> {
  let watched = 0;
  return async (number, { facts, pull, untilMs }) => {
    if (untilMs !== undefined) return github.nowMs < untilMs;
    if (pull !== undefined) return vetting.deliveries.isOpen(pull);
    const deferral = facts.find((fact) => fact.kind === "deferred");
    if (!deferral || ++watched > MAX_WATCHED) return true;
    return deferral.blockers.join() === (await vetting.openBlockers(number)).join();
  };
}
