// What a person who reviews a ticket's result reads first: how far it is proven, where to look, and the caveats.
import { oneLine } from "../../platform/text.ts";
import { answerCaveats } from "../goal/answer.ts";
import type { Grade } from "../grade.ts";
import { describeProof } from "../proof.ts";
import { type Campaign, isSplit, partsOf } from "../state.ts";
import { hasGate } from "./gate.ts";
import { describeNote, type Note } from "./notes.ts";
import { type Attempt, isOpen, passed, type Ticket } from "./state.ts";

export interface Lead {
  headline: string;
  /** Each is "place: sentence", with the grader's ruling. */
  look: string[];
  /** Why the advisor asked for no test that goes from red to green. */
  exempt: string[];
}

const PROOF_OFF = "No proof: it is turned off in .oms.json.";

/** Null until an attempt has passed, and for a result that was verified before there were proofs. */
export function leadOf(campaign: Campaign, ticket: Ticket): Lead | null {
  const [result, ...later] = resultsOf(ticket);
  if (!result) return null;
  if (campaign.plan.proof === "off") return { headline: PROOF_OFF, look: [], exempt: [] };
  const first = describeAttempt(result, changesNoBehaviour(campaign, ticket));
  if (!first) return null;
  // A follow-up on a pull request is never asked for a proof.
  const followUps = later.flatMap((attempt) => {
    const words = describeAttempt(attempt, true);
    return words ? [`The follow-up in attempt ${attempt.number}, taken alone. ${words.headline}`, ...words.look] : [];
  });
  const exempt = [ticket, ...doneParts(campaign, ticket)].flatMap(({ key, brief }) =>
    hasGate(campaign) && brief?.proof?.required === false ? [`${key}: ${brief.proof.reason}`] : [],
  );
  return { headline: first.headline, look: [...first.look, ...followUps], exempt };
}

/** The level first, then at most `most` places to look and as many exemptions. Each is one line. */
export function leadLines(lead: Lead | null, most: number): string[] {
  const exempt = lead?.exempt.map((why) => `Exempt, ${why}`) ?? [];
  const lines = lead && [lead.headline, ...firstOf(lead.look, most), ...firstOf(exempt, most)];
  return lines?.map((line) => oneLine(line, 500)) ?? [];
}

export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more, in the report`] : lines;
}

function changesNoBehaviour(campaign: Campaign, ticket: Ticket): boolean {
  const tickets = isSplit(campaign, ticket) ? doneParts(campaign, ticket) : [ticket];
  return tickets.every(({ brief }) => brief?.proof?.required === false);
}

export function describeAttempt({ verification, grade }: Attempt, isExempt = false): Omit<Lead, "exempt"> | null {
  if (!verification?.proof) return null;
  const { headline, look } = describeProof(verification.proof, isExempt);
  const rulings = new Map(grade?.marks?.map(({ mark, ruling, reason }) => [mark, ` Graded ${ruling}: ${reason}`]));
  return { headline, look: look.map((line) => line + (rulings.get(line) ?? "")) };
}

/** The limits of the verification and the grade that the ticket's result rests on, and what is amiss on GitHub. */
export function caveatsOf(campaign: Campaign, ticket: Ticket): string[] {
  const results = resultsOf(ticket);
  if (results.length === 0)
    return [...answerCaveats(campaign, ticket), ...overtakenNotes(campaign, ticket), ...pullCaveats(ticket)];
  const fromParts = doneParts(campaign, ticket).flatMap((part) =>
    resultsOf(part).flatMap(({ grade }) => caveatsIn(grade, part)),
  );
  const own = results.flatMap(({ verification, grade }) => [
    ...(verification?.caveats ?? []),
    ...caveatsIn(grade, ticket),
  ]);
  return [
    ...new Set([
      ...overtakenNotes(campaign, ticket),
      ...pullCaveats(ticket),
      ...revisionCaveats(campaign),
      ...own,
      ...fromParts,
    ]),
  ];
}

/** The operator's notes for which nothing has been delivered yet. */
export function openNotes({ revision }: Campaign, { reviewNotes = [] }: Ticket): Note[] {
  return revision?.notes.filter((note) => reviewNotes.some((open) => describeNote(open) === describeNote(note))) ?? [];
}

/** A pull request that is merged ends its ticket at once, however far a revision has come. */
function overtakenNotes(campaign: Campaign, ticket: Ticket): string[] {
  const { pull } = ticket;
  if (pull?.checks !== "closed") return [];
  return openNotes(campaign, ticket).map(
    (note) =>
      `#${pull.number} was merged or closed before this note was dealt with: ${oneLine(describeNote(note), 300)}`,
  );
}

function revisionCaveats({ revision }: Campaign): string[] {
  if (!revision?.result?.hasOtherCommits) return [];
  const base = revision.result.base.slice(0, 12);
  return [
    `The branch has commits that OMS did not make, so the proof and the files cover only what came after ${base}.`,
  ];
}

function pullCaveats(ticket: Ticket): string[] {
  const { pull, attempts } = ticket;
  if (!pull) return [];
  const untouched = attempts.flatMap(({ leftAlone, summary }) => {
    const about = leftAlone?.length ? ` for ${oneLine(leftAlone.join("; "), 200)}` : "";
    return leftAlone
      ? [`The worker changed nothing in #${pull.number}${about}. It said: ${oneLine(summary ?? "", 500)}`]
      : [];
  });
  const isAmiss = pull.ci?.isClean === false && !isOpen(ticket);
  return [...(isAmiss ? [`CI on #${pull.number} is not green: ${pull.ci?.summary}.`] : []), ...untouched];
}

function caveatsIn(grade: Grade | null, { kind, key }: Ticket): string[] {
  const who = kind === "goal" ? "The grader" : `The grader of ${key}`;
  const unclear = grade?.criteria?.filter(({ ruling }) => ruling === "unclear") ?? [];
  return [
    ...unclear.map(({ criterion, evidence }) => `${who} could not confirm "${criterion}": ${evidence}`),
    ...(grade?.caveats ?? []).map((caveat) => `${who}: ${caveat}`),
  ];
}

function doneParts(campaign: Campaign, ticket: Ticket): Ticket[] {
  return isSplit(campaign, ticket) ? partsOf(campaign).filter(({ phase }) => phase.name === "done") : [];
}

/** The last pass that judged the ticket's whole change, and the passes since, each of which judged one more commit. */
export function resultsOf(ticket: Ticket): Attempt[] {
  const passes = ticket.attempts.filter(passed);
  return passes.slice(
    Math.max(
      0,
      passes.findLastIndex((attempt) => isWhole(ticket, attempt)),
    ),
  );
}

/** Whether the attempt's base is that of the ticket's whole change. A follow-up on a pull request has a later one. */
export function isWhole({ base, pull }: Ticket, { startPoint }: Attempt): boolean {
  return !pull || startPoint.base === base || startPoint.parents.length > 1;
}
