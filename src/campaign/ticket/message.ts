// The words of a ticket's commit. A candidate holds the work of every attempt so far, and its message covers all of it.
import type { CommitMessage } from "../replies.ts";
import { type Attempt, passed, type Ticket } from "./state.ts";

/** An issue's own title is a stranger's, and names a problem. The advisor's names the change. */
export function titleOf(ticket: Ticket): string {
  return (ticket.kind === "issue" && ticket.brief?.title) || ticket.title;
}

/** The message of the last earlier attempt whose work is in this one's commit. Work that was pushed has its own. */
export function inheritedMessage({ attempts, pull }: Ticket, { number }: Attempt): CommitMessage | null {
  for (const earlier of attempts.slice(0, number - 1).reverse()) {
    if (pull && (passed(earlier) || earlier.leftAlone)) break;
    if (earlier.message) return earlier.message;
  }
  return null;
}

/** A worker that gave no message leaves the earlier one standing, since its summary tells only of its own attempt. */
export function messageFor(ticket: Ticket, attempt: Attempt): CommitMessage {
  const own = { subject: titleOf(ticket), body: attempt.summary ?? "" };
  return attempt.message ?? inheritedMessage(ticket, attempt) ?? own;
}
