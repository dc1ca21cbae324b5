// Checks the journal, and rebuilds a damaged one. The session must be ended first, since its panes have the file open.
import { repairJournal, verifyFiles } from "../journal/copies.ts";
import { DamagedJournalError } from "../journal/faults.ts";
import { plural } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import { openJournal } from "../runtime/services.ts";
import { isSessionLive } from "../tmux/address.ts";
import { killLeftovers } from "../tmux/processes.ts";
import { Tmux } from "../tmux/tmux.ts";
import { journalPaths, type Repository } from "../workspace/repository.ts";

export async function endSession(repository: Repository): Promise<void> {
  await Tmux.of(repository).tryRun("kill-server");
  killLeftovers(repository);
  await waitFor(() => !isSessionLive(repository), { timeoutMs: 5000, everyMs: 20 });
}

/** Returns with a journal that is whole and writable, or throws why it cannot be. */
export async function repairIfDamaged(repository: Repository): Promise<void> {
  const { path, copyPath } = journalPaths(repository);
  const damage = findDamage(repository);
  if (!damage) return;
  await endSession(repository);
  const { events, kept, whole } = repairJournal(path, copyPath);
  verifyJournal(repository);
  console.error(damage.problem);
  console.error(
    `It is rebuilt with ${plural(events, "event")}. ${whole ? "Nothing is lost." : "Its copy was damaged too, so the newest events are lost."}`,
  );
  console.error(`The damaged original is kept: ${kept.join(", ")}`);
}

function findDamage(repository: Repository): DamagedJournalError | null {
  try {
    verifyJournal(repository);
    return null;
  } catch (error) {
    if (error instanceof DamagedJournalError) return error;
    throw error;
  }
}

/** Verifies the journal and its copy from their checkpoint, or with `deep` whole. Returns the number of events. */
export function verifyJournal(repository: Repository, deep = false): number {
  const { path, copyPath } = journalPaths(repository);
  const journal = openJournal(repository);
  try {
    journal.compareWithCopy();
    verifyFiles(path, copyPath, journal.count(), deep);
    journal.checkpoint();
    return journal.count();
  } finally {
    journal.close();
  }
}
