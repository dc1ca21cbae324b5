import { z } from "zod";
import { timeSchema } from "../access.ts";
import type { ReplyCache } from "../cache.ts";
import type { GitHub } from "../client.ts";

/** GitHub's lists can lag behind its clock, so each read of the changes starts a little before the last. */
const OVERLAP_MS = 2 * 60_000;
export const PAGE = 100;

/** `stamp` differs whenever something happened that could change a verdict on the issue. */
const listedIssueSchema = z.object({ number: z.number(), updatedMs: z.number(), stamp: z.string() });
export type ListedIssue = z.infer<typeof listedIssueSchema>;

export const listingSchema = z.object({ entries: z.array(listedIssueSchema), watermarkMs: z.number() });
export type Listing = z.infer<typeof listingSchema>;

export const issueSchema = z.object({
  number: z.number(),
  state: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
  comments: z.number(),
  updated_at: timeSchema,
  pull_request: z.object({}).nullish(),
  issue_dependencies_summary: z.object({ blocked_by: z.number() }).nullish(),
});

export function isSameLabel(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function isQueued(issue: z.infer<typeof issueSchema>, label: string): boolean {
  return issue.state === "open" && !issue.pull_request && issue.labels.some((name) => isSameLabel(name, label));
}

/**
 * The open issues with the label, oldest first. One issue leaving a long list changes every later page, so given an
 * `earlier` listing, only the issues updated since its watermark are read.
 */
export async function readListing(
  github: GitHub,
  label: string,
  earlier: Listing | null,
  cache: ReplyCache,
): Promise<Listing> {
  const listing = earlier ?? (await readAll(github, label, cache));
  return listing.entries.length > PAGE ? withChanges(github, label, listing, cache) : listing;
}

function pageSchema(label: string): z.ZodType<(ListedIssue & { queued: boolean })[]> {
  return z.array(
    issueSchema.transform((issue) => ({
      number: issue.number,
      updatedMs: issue.updated_at,
      stamp: [issue.updated_at, issue.comments, issue.issue_dependencies_summary?.blocked_by].join(" "),
      queued: isQueued(issue, label),
    })),
  );
}

async function readAll(github: GitHub, label: string, cache: ReplyCache): Promise<Listing> {
  const query = { labels: label, state: "open", sort: "created", direction: "asc" };
  const entries = new Map<number, ListedIssue>();
  let startedMs: number | undefined;
  for await (const { items } of github.pages("issues", query, pageSchema(label), cache)) {
    startedMs ??= github.nowMs;
    for (const { queued, ...entry } of items) if (queued) entries.set(entry.number, entry);
  }
  return { entries: [...entries.values()], watermarkMs: startedMs ?? 0 };
}

/** The URL has no `since`, which would move with the watermark and never match an ETag. */
async function withChanges(github: GitHub, label: string, listing: Listing, cache: ReplyCache): Promise<Listing> {
  const query = { state: "all", sort: "updated", direction: "desc" };
  const entries = new Map(listing.entries.map((entry) => [entry.number, entry]));
  let startedMs: number | undefined;
  for await (const { items, changed } of github.pages("issues", query, pageSchema(label), cache)) {
    if (startedMs === undefined && !changed) return listing;
    startedMs ??= github.nowMs;
    for (const { queued, ...entry } of items) {
      if (queued) entries.set(entry.number, entry);
      else entries.delete(entry.number);
    }
    if (items.some(({ updatedMs }) => updatedMs < listing.watermarkMs - OVERLAP_MS)) break;
  }
  return { entries: [...entries.values()].sort((a, b) => a.number - b.number), watermarkMs: startedMs ?? 0 };
}
