// How far a ticket's result is proven, and where a person should look. Every ending starts with this.
import { oneLine } from "../../platform/text.ts";
import { describeProof } from "../proof.ts";
import { type Campaign, isSplit } from "../state.ts";
import { hasGate } from "./gate.ts";
import { doneParts, resultsOf } from "./results.ts";
import type { Attempt, Ticket } from "./state.ts";

interface ProofSummary {
  headline: string;
  /** Each is "place: sentence", with the grader's ruling. */
  look: string[];
  /** Why the advisor asked for no test that goes from red to green. */
  exempt: string[];
}

const PROOF_OFF = "No proof: it is turned off in .oms.json.";

/** Null until an attempt has passed, and for a result that was verified before there were proofs. */
export function proofSummaryOf(campaign: Campaign, ticket: Ticket): ProofSummary | null {
  const [result, ...later] = resultsOf(ticket);
  if (!result) return null;
  if (campaign.plan.proof === "off") return { headline: PROOF_OFF, look: [], exempt: [] };
  const first = describeAttemptProof(result, changesNoBehaviour(campaign, ticket));
  if (!first) return null;
  // A follow-up on a pull request is never asked for a proof.
  const followUps = later.flatMap((attempt) => {
    const words = describeAttemptProof(attempt, true);
    return words ? [`The follow-up in attempt ${attempt.number}, taken alone. ${words.headline}`, ...words.look] : [];
  });
  const exempt = [ticket, ...doneParts(campaign, ticket)].flatMap(({ key, brief }) =>
    hasGate(campaign) && brief?.proof?.required === false ? [`${key}: ${brief.proof.reason}`] : [],
  );
  return { headline: first.headline, look: [...first.look, ...followUps], exempt };
}

/** The level first, then at most `most` places to look and as many exemptions. Each is one line. */
export function proofLines(summary: ProofSummary | null, most: number): string[] {
  const exempt = summary?.exempt.map((why) => `Exempt, ${why}`) ?? [];
  const lines = summary && [summary.headline, ...firstOf(summary.look, most), ...firstOf(exempt, most)];
  return lines?.map((line) => oneLine(line, 500)) ?? [];
}

export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more, in the report`] : lines;
}

function changesNoBehaviour(campaign: Campaign, ticket: Ticket): boolean {
  const tickets = isSplit(campaign, ticket) ? doneParts(campaign, ticket) : [ticket];
  return tickets.every(({ brief }) => brief?.proof?.required === false);
}

export function describeAttemptProof(
  { verification, grade }: Attempt,
  isExempt = false,
): Omit<ProofSummary, "exempt"> | null {
  if (!verification?.proof) return null;
  const { headline, look } = describeProof(verification.proof, isExempt);
  const rulings = new Map(grade?.marks?.map(({ mark, ruling, reason }) => [mark, ` Graded ${ruling}: ${reason}`]));
  return { headline, look: look.map((line) => line + (rulings.get(line) ?? "")) };
}
