// Notes that were marked in the diff go into the journal's queue, as `oms --goal` does, with no model in between.
import { isGiven } from "../campaign/goal/waiting.ts";
import type { Note } from "../campaign/ticket/notes.ts";
import { revisionRequest } from "../conductor/accept.ts";
import { OmsError } from "../platform/errors.ts";
import { giveOrder } from "../runtime/campaign-loop.ts";
import { openJournal } from "../runtime/services.ts";
import type { Repository } from "../workspace/repository.ts";

export function queueNotes(repository: Repository, branch: string, notes: Note[]): void {
  const request = revisionRequest(branch, notes, { words: notes.map(({ text }) => text).join("\n") });
  const journal = openJournal(repository);
  try {
    // After a kill between this order and the removal of the drafts, the same notes are sent again.
    if (isGiven(journal.state(), request.goal)) return;
    const refused = giveOrder(journal, { type: "goal.queued", ...request });
    if (refused) throw new OmsError(refused, "`oms status` lists the goals.");
  } finally {
    journal.close();
  }
}
