// Keeps GitHub's claims in step with the journal: one on each issue under way, and none on any other.
import { join } from "node:path";
import { z } from "zod";
import { type Campaign, claimantOf, liveCampaign } from "../campaign/state.ts";
import { isOpen } from "../campaign/ticket/state.ts";
import { type ClaimRequest, claimIssue, releaseClaim } from "../github/claims.ts";
import type { GitHub } from "../github/client.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { parseJson } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";

const RENEW_EVERY_MS = 5 * 60_000;
const heldSchema = z.array(z.object({ issue: z.number(), holder: z.string() })).catch([]);

export class Claims {
  private readonly file: string;
  private renewedAt = 0;

  constructor(private readonly services: Services) {
    this.file = join(services.repository.home, "github-claims.json");
  }

  /** Noted before it is made, so that a claim is released even if a kill comes between it and the admission. */
  async take(github: GitHub, campaign: Campaign, issue: number): Promise<boolean> {
    const request = { issue, holder: claimantOf(campaign) };
    this.save([...this.without(request), request]);
    return (await claimIssue(github, request)).won;
  }

  async settle(github: GitHub): Promise<void> {
    const { facts } = this.services;
    const campaign = liveCampaign(facts.state());
    const renew = Math.abs(Date.now() - this.renewedAt) >= RENEW_EVERY_MS;
    for (const request of this.held()) {
      // An open pull request keeps rivals off an issue, so its claim is no longer needed.
      const open = campaign && claimantOf(campaign) === request.holder ? campaign.tickets.filter(isOpen) : [];
      const ticket = open.find(({ issue, pull }) => issue?.number === request.issue && !pull);
      if (!ticket) {
        await releaseClaim(github, request);
        this.save(this.without(request));
      } else if (renew) {
        const claim = await claimIssue(github, { ...request, branch: ticket.issue?.branch });
        if (!claim.won) facts.inbox.post({ type: "issue.withdrawn", ticket: ticket.key, reason: claim.reason });
      }
    }
    if (renew) this.renewedAt = Date.now();
  }

  private held(): ClaimRequest[] {
    return heldSchema.parse(parseJson(readIfPresent(this.file) ?? ""));
  }

  private without({ issue, holder }: ClaimRequest): ClaimRequest[] {
    return this.held().filter((other) => other.issue !== issue || other.holder !== holder);
  }

  private save(held: ClaimRequest[]): void {
    writeAtomic(this.file, JSON.stringify(held));
  }
}
