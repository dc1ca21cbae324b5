// The live board, beside the conductor or as `oms status --watch`.
import type { StatusReader } from "../status/read.ts";
import type { SendNotes } from "../status/review-view.ts";
import { watchBoard } from "../status/watch.ts";
import type { Tmux } from "../tmux/tmux.ts";

export function runBoard(reader: StatusReader, tmux?: Tmux): Promise<never> {
  // The board mostly reads, so what it takes to write to the journal is loaded only when it is needed.
  const send: SendNotes = async (branch, notes) =>
    (await import("./goal.ts")).queueNotes(reader.repository, branch, notes);
  return watchBoard(reader, send, tmux);
}
