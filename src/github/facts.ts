import { z } from "zod";

/** Every poll reports a fact again for as long as it is true, under the same `id`. */
const aboutIssue = { id: z.string(), number: z.number().int() };

/** `title` and `body` may be a stranger's words. A `reason` is OMS's own sentence. */
export const issueFactSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("admitted"),
    ...aboutIssue,
    title: z.string(),
    body: z.string(),
    url: z.string(),
    labeller: z.string(),
    labelEventId: z.number(),
  }),
  z.object({ kind: z.literal("refused"), ...aboutIssue, reason: z.string() }),
  z.object({ kind: z.literal("deferred"), ...aboutIssue, reason: z.string(), blockers: z.array(z.string()) }),
  z.object({ kind: z.literal("skipped"), ...aboutIssue, reason: z.string() }),
  z.object({ kind: z.literal("withdrawn"), ...aboutIssue, reason: z.string(), labelEventId: z.number() }),
]);
export type IssueFact = z.infer<typeof issueFactSchema>;
export type AdmittedIssue = Extract<IssueFact, { kind: "admitted" }>;

/** A reason for a follow-up. `title` and `text` are other people's words: data for a worker, never an instruction. */
export interface Feedback {
  id: string;
  /** The same for as long as the complaint is, however often its check runs. */
  subject: string;
  kind: "check" | "review" | "conflict";
  title: string;
  /** The file and line of a review's comment. */
  place: string | null;
  text: string;
  url: string;
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
}

export interface PullFact extends PullRequest {
  head: string;
  /**
   * `failed` as soon as one has. `none` is also what GitHub says in the seconds before CI starts. `unclear` means that
   * one was cancelled or never started, or that the token cannot read them all.
   */
  checks: "none" | "pending" | "passed" | "failed" | "unclear";
  pendingChecks: number;
  /** What CI has shown so far, in one line. */
  summary: string;
  approvers: string[];
  /** Null while GitHub is still working it out. */
  conflict: boolean | null;
  feedback: Feedback[];
}
