// What events and the state say about a pull request that has outlived its campaign.
import { z } from "zod";
import { commit, digest } from "../fields.ts";
import type { Remote } from "../remote.ts";
import { storedBriefSchema, unsealSchema } from "../replies.ts";

/** What a poll saw. `waiting` is the feedback that no worker has dealt with, and holds none of its text. */
export const pullSight = z.object({
  state: z.enum(["open", "closed", "merged"]),
  ci: z.string().nullable(),
  approvers: z.array(z.string()),
  waiting: z.array(z.object({ subject: z.string(), title: z.string() })),
  /** Why it cannot be read until the operator acts. */
  trouble: z.string().nullable(),
});
export type PullSight = z.infer<typeof pullSight>;

/** What a ticket inherits from the one whose branch it goes on with. `head` is where that branch stands. */
export const inheritance = z.object({
  head: commit,
  title: z.string(),
  brief: storedBriefSchema.pick({ lane: true, approach: true, criteria: true, proof: true }),
  unsealed: z.array(unsealSchema),
  unrelated: z.array(z.string()),
  notes: z.array(z.string()),
});
export type Inheritance = z.infer<typeof inheritance>;

/** The pull request that a campaign goes on with. */
export const resumedPull = inheritance.extend({
  number: z.number(),
  url: z.string(),
  /** The issue that it is for. Its words are a stranger's, and so are kept out of the campaign's goal. */
  issue: z.object({ title: z.string(), body: digest }).nullable(),
});

export interface WatchedPull {
  number: number;
  url: string;
  remote: Remote | null;
  branch: string;
  /** The id of the campaign that last pushed to it. */
  campaign: string;
  /** The subjects of feedback that has been dealt with, and so starts no more work. */
  settled: string[];
  sight: PullSight;
  /** The event that last brought something new for a worker to do. */
  newsSeq: number | null;
}
