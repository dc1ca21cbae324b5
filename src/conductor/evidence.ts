// A result or a failure as the conductor is told it, so that it can say what changed and why something failed.
// It gets what the journal holds, and no file or diff. Whatever a model or a test wrote is in a `quoted_` field.
import { type Campaign, ownerOf } from "../campaign/state.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { firstOf } from "../campaign/ticket/proof-summary.ts";
import { type Attempt, failureOf, hasFailed, type Ticket } from "../campaign/ticket/state.ts";
import { describeSealedChange } from "../campaign/verification-text.ts";
import { clip, oneLine } from "../platform/text.ts";
import { type Change, changeOf, type Setback } from "../status/ending.ts";
import { diffstatLines, ruled } from "../status/words.ts";

const LISTED = 10;
const DETAILED_ATTEMPTS = 3;

const few = (lines: readonly string[] | undefined, most: number, maxChars: number): string[] =>
  firstOf(lines?.map((line) => oneLine(line, maxChars)) ?? [], most);

/** With `most` of each list. An ending has few, since it must fit in a wake. */
export function briefChange({ title, description, diffstat, criteria }: Change, most: number): object {
  const rulings = criteria.map(
    ({ criterion, ruling, evidence }) => `${ruled(ruling, oneLine(criterion, 200))} ${evidence ?? ""}`,
  );
  return {
    title: oneLine(title, 200),
    description: clip(description, 150 * most),
    files:
      diffstat &&
      diffstatLines({ ...diffstat, files: diffstat.files.slice(0, most) }).map((line) => oneLine(line, 200)),
    criteria: few(rulings, most, 350),
  };
}

export function briefSetback({ key, tried, diagnosis }: Setback): object {
  const attempts = tried.map(({ number, did, failure }) => `${number}: ${oneLine(did ?? "", 150)} Failed: ${failure}`);
  return {
    key,
    tried: few(attempts.slice(-DETAILED_ATTEMPTS), LISTED, 350),
    diagnosis: diagnosis && clip(diagnosis, 1000),
  };
}

export function ticketEvidence(campaign: Campaign, ticket: Ticket): object {
  const change = changeOf(campaign, ticket);
  const { baseline } = ownerOf(campaign, ticket);
  return {
    quoted_change: change && briefChange(change, 3 * LISTED),
    quoted_criteria: !change && few(ticket.brief?.criteria, 3 * LISTED, 300),
    quoted_failing_on_base: few(baseline?.cannotStart ? [baseline.cannotStart] : baseline?.failures, LISTED, 500),
    attempts: ticket.attempts.map((attempt, index, { length }) => ({
      ...{ number: attempt.number, engine: attempt.engine, commit: attempt.commit },
      verification: attempt.verification?.verdict,
      grade: attempt.grade && { engine: attempt.grade.engine, verdict: attempt.grade.verdict },
      quoted_failure: hasFailed(attempt) && clip(failureOf(attempt), 1000),
      ...(index >= length - DETAILED_ATTEMPTS && details(ticket, attempt)),
    })),
  };
}

function details(ticket: Ticket, attempt: Attempt): object {
  const { summary, verification, grade, reflection, diffstat } = attempt;
  return {
    quoted_subject: summary && oneLine(messageFor(ticket, attempt).subject, 200),
    quoted_worker_said: summary && clip(summary, 1000),
    quoted_files: diffstat && hasFailed(attempt) && few(diffstatLines(diffstat), LISTED, 200),
    quoted_sealed_changes: few(verification?.sealedChanges.map(describeSealedChange), LISTED, 200),
    quoted_problems: few(verification?.problems, LISTED, 300),
    quoted_check_output: verification && clip(verification.excerpt, 2500),
    quoted_grader_said: grade && clip(grade.summary, 600),
    quoted_findings: few(grade?.findings, LISTED / 2, 400),
    quoted_diagnosis: reflection && clip(reflection, 2000),
  };
}
