// What a draft pull request says about its ticket.
import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import { type Campaign, isSplit, partsOf } from "../campaign/state.ts";
import { caveatsOf } from "../campaign/ticket/caveats.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { proofLines, proofSummaryOf } from "../campaign/ticket/proof-summary.ts";
import { failureOf, lastAttempt, passed, type Ticket } from "../campaign/ticket/state.ts";
import { describeSealedChange } from "../campaign/verification-text.ts";
import type { PullReport } from "../github/pull-text.ts";
import { must } from "../platform/errors.ts";

export function reportOn(campaign: Campaign, ticket: Ticket): PullReport {
  const last = lastAttempt(ticket);
  const { checks, notes, sealedChanges } = must(last.verification, "verification");
  const { engine, verdict, summary, criteria = [] } = must(last.grade, "grade");
  const caveats = caveatsOf(campaign, ticket);
  const tickets = isSplit(campaign, ticket) ? [...partsOf(campaign), ticket] : [ticket];
  const attempts = tickets.flatMap((one) => one.attempts);
  return {
    title: isSplit(campaign, ticket) ? ticket.title : messageFor(ticket, last).subject,
    issue: ticket.issue?.number ?? null,
    proof: proofLines(proofSummaryOf(campaign, ticket), Number.POSITIVE_INFINITY),
    caveats,
    summary: tickets
      .flatMap((one) => one.attempts.slice(-1).map((at) => messageFor(one, at).body))
      .filter(Boolean)
      .join("\n\n"),
    checks: checks.map(({ name, run, ok, counts }) => ({ name: `${name} (${run})`, ok, counts })),
    grade: { engine, verdict, reason: summary },
    criteria: criteria.map(({ criterion, ruling, evidence }) => `${criterion} (${ruling}: ${evidence})`),
    attempts: attempts.flatMap((one) =>
      one.engine ? [{ engine: one.engine, outcome: passed(one) ? "passed" : failureOf(one) }] : [],
    ),
    unsealed: tickets.flatMap(({ unsealed }) => unsealed.map(({ path, reason }) => `${path}: ${reason}`)),
    notes: [
      ...notes.filter((note) => !caveats.includes(note)),
      ...sealedChanges.map(describeSealedChange),
      ...(campaign.rules.claudeOnly ? [SAME_ENGINE_NOTE] : []),
    ],
  };
}
