// What a campaign takes over from the earlier one whose branch it goes on with.
import { attachmentsFor } from "../campaign/attachment/state.ts";
import type { Attachment } from "../campaign/fields.ts";
import type { Inheritance } from "../campaign/pull/fields.ts";
import { type Campaign, withParts } from "../campaign/state.ts";
import { titleOf } from "../campaign/ticket/message.ts";
import { describeNote } from "../campaign/ticket/notes.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import { must } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { StatusReader } from "../status/read.ts";

/** The campaign as it ended, and the names of the attachments that the operator has taken back since. */
export function replayCampaign({ repository }: Services, id: string): { last: Campaign; removed: string[] } {
  const reader = new StatusReader(repository);
  const then = reader.stateOf(id);
  return { last: must(reader.wholeState(then).campaign, "campaign"), removed: reader.removedAttachments(then.seq) };
}

export function attachmentsFrom(last: Campaign, ticket: Ticket, removed: readonly string[]): Attachment[] {
  return attachmentsFor(last, ticket).filter((one) => "digest" in one && !removed.includes(one.name));
}

export function inheritanceFrom(last: Campaign, ticket: Ticket, head: string): Inheritance {
  // A review that was dealt with still binds the next worker and grader. One that was given up does not.
  const reviewed = last.end?.ending === "completed" ? (last.revision?.notes ?? []) : [];
  const isGoalReworded = !last.revision && !last.resumes && !last.queue && last.words !== last.goal;
  return {
    head,
    title: titleOf(ticket),
    brief: ticket.brief ?? { lane: "short", approach: ticket.title, criteria: [ticket.title] },
    unsealed: withParts(last, ticket).flatMap(({ unsealed }) => unsealed),
    unrelated: ticket.unrelated ?? [],
    notes: [
      ...(isGoalReworded ? [last.words] : []),
      ...ticket.notes,
      ...reviewed.map((note) => `In an earlier review: ${describeNote(note)}`),
    ],
  };
}
