// Whether an issue already has a pull request, which is open or was merged without closing it.
import { z } from "zod";
import { type CanWrite, loginSchema, timeSchema } from "../access.ts";
import type { ReplyCache } from "../cache.ts";
import type { GitHub } from "../client.ts";
import { type ListedPull, lastClosedPulls, openPulls } from "../drafts.ts";
import { GitHubError } from "../errors.ts";

const linksSchema = z
  .object({
    repository: z.object({
      issue: z.object({
        closedByPullRequestsReferences: z.object({
          nodes: z.array(
            z
              .object({
                number: z.number(),
                url: z.string(),
                state: z.string(),
                mergedAt: timeSchema.nullable(),
                isCrossRepository: z.boolean(),
                author: loginSchema,
              })
              .nullable(),
          ),
        }),
      }),
    }),
  })
  .transform(({ repository }) => repository.issue.closedByPullRequestsReferences.nodes.filter((node) => node !== null));

export interface Delivered {
  number: number;
  state: "open" | "merged";
}

/** Reads each list of pull requests at most once, so make a new one for each poll. */
export class Deliveries {
  private open: ListedPull[] | undefined;
  private closed: ListedPull[] | undefined;

  constructor(
    private readonly github: GitHub,
    private readonly cache: ReplyCache,
    private readonly canWrite: CanWrite,
  ) {}

  async isOpen(pull: number): Promise<boolean> {
    return (await this.openOnes()).some(({ number }) => number === pull);
  }

  /** A merge before `sinceMs` does not count: someone has since labelled or reopened the issue, and so wants more. */
  async of(issue: { number: number; url: string }, sinceMs: number): Promise<Delivered | null> {
    const open = (await this.openOnes()).find((pull) => pull.issue === issue.number);
    if (open) return { number: open.number, state: "open" };
    this.closed ??= await lastClosedPulls(this.github, this.cache);
    const merged = this.closed.find((pull) => pull.issue === issue.number && (pull.mergedMs ?? 0) >= sinceMs);
    if (merged) return { number: merged.number, state: "merged" };

    for (const { number, url, state, mergedAt, isCrossRepository, author } of await this.linked(issue.number)) {
      if (url !== issue.url.replace(/issues\/\d+$/, `pull/${number}`)) continue;
      if ((mergedAt ?? 0) >= sinceMs) return { number, state: "merged" };
      // Anyone can open a pull request from a fork, and must not be able to hold up the queue with it.
      if (state === "OPEN" && (!isCrossRepository || (await this.canWrite(author)))) return { number, state: "open" };
    }
    return null;
  }

  private async openOnes(): Promise<ListedPull[]> {
    this.open ??= await openPulls(this.github, this.cache);
    return this.open;
  }

  /** Those that GitHub links to the issue, whoever made them. Older Enterprise servers refuse the query. */
  private linked(number: number): Promise<z.infer<typeof linksSchema>> {
    return this.github.query("links", { number }, linksSchema).catch((error) => {
      if (error instanceof GitHubError && error.kind === "refused") return [];
      throw error;
    });
  }
}
