// A queue may finish thousands of tickets. The older ones leave the state for the journal, so that no step slows with them.
import type { Tokens } from "../job/events.ts";
import { addGrowth } from "../job/rules.ts";
import { NO_TOKENS } from "../job/state.ts";
import { KEPT_ENDED_TICKETS } from "../limits.ts";
import type { Campaign } from "../state.ts";
import type { Handlers, Step } from "../steps.ts";
import { isRevived, outcomeOf, type Ticket } from "../ticket/state.ts";

export const archiveHandlers = {
  "ticket.archived"({ campaign, ticket }) {
    const { archive } = campaign;
    campaign.tickets = campaign.tickets.filter(({ key }) => key !== ticket.key);
    const line = `${ticket.key} ${ticket.issue?.number} ${ticket.issue?.labelEvent}\n`;
    archive.index += line;
    archive.count++;
    if (ticket.phase.name === "blocked" && !isRevived(ticket)) archive.blocked++;
    archive.tokens = Object.values(ticket.tokens).reduce(
      (sum: Tokens, used) => addGrowth(sum, NO_TOKENS, used),
      archive.tokens,
    );
  },
} satisfies Handlers;

/** A pull request that is open may still send its ticket back to a worker. */
function isSettled(ticket: Ticket): boolean {
  const { phase, pull } = ticket;
  if (!outcomeOf(ticket)?.tidied || (phase.name === "blocked" && !phase.notified)) return false;
  return !pull || pull.checks === "closed" || isRevived(ticket);
}

export function decideArchive({ queue, tickets, rules }: Campaign): Step {
  const settled = queue ? tickets.filter(isSettled) : [];
  const [oldest] = settled;
  if (!oldest || settled.length <= (rules.keptEndedTickets ?? KEPT_ENDED_TICKETS)) return null;
  return { type: "ticket.archived", ticket: oldest.key, record: { ...oldest } };
}

/** Every issue that the campaign has admitted, archived or not. */
export function admittedIssues({ archive, tickets }: Campaign): { number: number; labelEventId: number }[] {
  const archived = [...archive.index.matchAll(/ (\d+) (\d+)$/gm)].map(([, number, labelEvent]) => ({
    number: Number(number),
    labelEventId: Number(labelEvent),
  }));
  const present = tickets.flatMap(({ issue }) =>
    issue ? { number: issue.number, labelEventId: issue.labelEvent } : [],
  );
  return [...archived, ...present];
}

/** The start of the journal keys under which a campaign's archived tickets are found again. */
export const archivePrefix = ({ id }: Campaign): string => `archive:${id}:`;
