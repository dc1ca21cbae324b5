import { z } from "zod";
import { sha256 } from "../../platform/digest.ts";
import { type CanWrite, writeAccess } from "../access.ts";
import type { ReplyCache } from "../cache.ts";
import { claimedReason, deliveredReason, rivalClaim } from "../claims.ts";
import type { GitHub } from "../client.ts";
import { unlessMissing } from "../errors.ts";
import { type IssueFact, issueFactSchema } from "../facts.ts";
import { withoutInvisible } from "../markdown.ts";
import { Deliveries } from "./delivered.ts";
import { isQueued, issueSchema } from "./listing.ts";
import { type Labelling, lastLabelling, trustedBody } from "./trust.ts";

export const verdictSchema = z.object({
  facts: z.array(issueFactSchema),
  /** What the verdict rests on besides the issue itself: an open pull request, or a claim until it expires. */
  pull: z.number().optional(),
  untilMs: z.number().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

const detailSchema = issueSchema.extend({ title: z.string(), html_url: z.string() });
type Issue = z.infer<typeof detailSchema>;
const blockersSchema = z.array(z.object({ state: z.string(), html_url: z.string() }));

/** Judges issues during one poll, sharing what it learns of people and pull requests. */
export class Vetting {
  private readonly canWrite: CanWrite;
  readonly deliveries: Deliveries;

  constructor(
    private readonly github: GitHub,
    private readonly label: string,
    private readonly holder: string | null,
    private readonly cache: ReplyCache,
  ) {
    this.canWrite = writeAccess(github);
    this.deliveries = new Deliveries(github, cache, this.canWrite);
  }

  /** `admittedAs` is the label event under which the journal knows the issue. */
  async vet(number: number, admittedAs: number | undefined): Promise<Verdict> {
    const withdrawn = (reason: string): IssueFact[] => {
      const id = `issue-${number}-withdrawn-${admittedAs}`;
      return admittedAs === undefined ? [] : [{ kind: "withdrawn", id, number, reason, labelEventId: admittedAs }];
    };
    const issue = await unlessMissing(this.github.get("issue", { issue_number: number }, detailSchema));
    // A transferred issue redirects to its new repository, where this one's permissions mean nothing.
    if (issue?.number !== number) return { facts: withdrawn("It was deleted or transferred.") };
    if (issue.state !== "open") return { facts: withdrawn("It was closed.") };
    if (!isQueued(issue, this.label)) return { facts: withdrawn("Its label was removed.") };

    const labelling = await lastLabelling(this.github, number, this.label);
    if (admittedAs !== undefined && (labelling?.event.id ?? 0) <= admittedAs) return { facts: [] };
    const verdict = await this.judge(issue, labelling);
    return { ...verdict, facts: [...withdrawn("Its label was removed and applied again."), ...verdict.facts] };
  }

  /** Their URLs, since a blocker can be in another repository. Older Enterprise servers have no dependencies. */
  async openBlockers(number: number): Promise<string[]> {
    const all = await unlessMissing(this.github.list("blockers", { issue_number: number }, blockersSchema, this.cache));
    return (all ?? []).filter(({ state }) => state === "open").map(({ html_url }) => html_url);
  }

  private async judge({ number, title, html_url: url }: Issue, labelling: Labelling | null): Promise<Verdict> {
    const { github, holder, canWrite } = this;
    const because = (reason: string): { id: string; number: number; reason: string } => {
      return { id: `issue-${number}-${labelling?.event.id ?? 0}-${sha256(reason).slice(0, 12)}`, number, reason };
    };
    const refuse = (reason: string): Verdict => {
      const fix = "Someone with write access must remove the label and apply it again.";
      return { facts: [{ kind: "refused", ...because(`${reason} ${fix}`) }] };
    };
    if (!labelling) return refuse("GitHub has no record of who labelled it.");

    const pull = await this.deliveries.of({ number, url }, labelling.askedMs);
    if (pull?.state === "open")
      return { facts: [{ kind: "skipped", ...because(deliveredReason(pull.number)) }], pull: pull.number };
    if (pull) {
      const reason = `Pull request #${pull.number} was merged for it. Close it, or apply the label again for more work.`;
      return { facts: [{ kind: "skipped", ...because(reason) }] };
    }
    const rival = holder === null ? null : await rivalClaim(github, { issue: number, holder }, canWrite);
    if (rival) return { facts: [{ kind: "skipped", ...because(claimedReason(rival)) }], untilMs: rival.expiresMs };
    const trust = await trustedBody(github, number, labelling, canWrite);
    if ("refusal" in trust) return refuse(trust.refusal);
    const blockers = await this.openBlockers(number);
    if (blockers.length > 0) {
      return { facts: [{ kind: "deferred", ...because(`It is blocked by ${blockers.join(", ")}.`), blockers }] };
    }
    const { id: labelEventId, actor } = labelling.event;
    const id = `issue-${number}-admitted-${labelEventId}`;
    const { body } = trust;
    return {
      facts: [
        {
          kind: "admitted",
          id,
          number,
          title: withoutInvisible(title),
          body,
          url,
          labeller: actor ?? "",
          labelEventId,
        },
      ],
    };
  }
}
