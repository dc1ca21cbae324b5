// What a person should know before they trust a ticket's result.
import { oneLine } from "../../platform/text.ts";
import { answerCaveats } from "../goal/answer.ts";
import type { Grade } from "../grade.ts";
import type { Campaign } from "../state.ts";
import { describeNote, type Note } from "./notes.ts";
import { doneParts, resultsOf } from "./results.ts";
import { isOpen, type Ticket } from "./state.ts";

/** The limits of the verification and the grade that the ticket's result rests on, and what is wrong on GitHub. */
export function caveatsOf(campaign: Campaign, ticket: Ticket): string[] {
  const results = resultsOf(ticket);
  if (results.length === 0)
    return [...answerCaveats(campaign, ticket), ...missedNotes(campaign, ticket), ...pullCaveats(ticket)];
  const fromParts = doneParts(campaign, ticket).flatMap((part) =>
    resultsOf(part).flatMap(({ grade }) => caveatsIn(grade, part)),
  );
  const own = results.flatMap(({ verification, grade }) => [
    ...(verification?.caveats ?? []),
    ...caveatsIn(grade, ticket),
  ]);
  return [
    ...new Set([
      ...missedNotes(campaign, ticket),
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
function missedNotes(campaign: Campaign, ticket: Ticket): string[] {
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
  const endedRed = pull.ci?.isClean === false && !isOpen(ticket);
  return [...(endedRed ? [`CI on #${pull.number} is not green: ${pull.ci?.summary}.`] : []), ...untouched];
}

function caveatsIn(grade: Grade | null, { kind, key }: Ticket): string[] {
  const who = kind === "goal" ? "The grader" : `The grader of ${key}`;
  const unclear = grade?.criteria?.filter(({ ruling }) => ruling === "unclear") ?? [];
  return [
    ...unclear.map(({ criterion, evidence }) => `${who} could not confirm "${criterion}": ${evidence}`),
    ...(grade?.caveats ?? []).map((caveat) => `${who}: ${caveat}`),
  ];
}
