// Which attempts and parts a ticket's result is made of.
import { type Campaign, isSplit, partsOf } from "../state.ts";
import { type Attempt, passed, type Ticket } from "./state.ts";

export function doneParts(campaign: Campaign, ticket: Ticket): Ticket[] {
  return isSplit(campaign, ticket) ? partsOf(campaign).filter(({ phase }) => phase.name === "done") : [];
}

/** The last pass that judged the ticket's whole change, and the passes since, each of which judged one more commit. */
export function resultsOf(ticket: Ticket): Attempt[] {
  const passes = ticket.attempts.filter(passed);
  const lastWhole = passes.findLastIndex((attempt) => coversWholeChange(ticket, attempt));
  return passes.slice(Math.max(0, lastWhole));
}

/** Whether the attempt's base is that of the ticket's whole change. A follow-up on a pull request has a later one. */
export function coversWholeChange({ base, pull }: Ticket, { startPoint }: Attempt): boolean {
  return !pull || startPoint.base === base || startPoint.parents.length > 1;
}
