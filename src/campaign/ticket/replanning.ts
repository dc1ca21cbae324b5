// The operator has answered the advisor, or wants other criteria or another split. Only their word reopens a plan.
import { isUntouched } from "../goal/parts.ts";
import { MAIN_KEY } from "../limits.ts";
import { listQuestions } from "../question/kinds.ts";
import { type Campaign, closeQuestions, extendsBranch, integrationHead, isSplit, partsOf } from "../state.ts";
import { firstAttempt } from "./attempts.ts";
import { endTicket } from "./ending.ts";
import { latestFiles, type NextAttempt, nextAttempt, type Planned, type Ticket } from "./state.ts";

/** A revision, or work on an open pull request, goes on from its branch as one ticket. */
export function maySplit(campaign: Campaign, ticket: Ticket): boolean {
  return ticket.kind === "goal" && ticket.phase.name === "planning" && !extendsBranch(campaign, ticket);
}

export function planAgain(campaign: Campaign, ticket: Ticket, words: string, at: number): void {
  const { phase } = ticket;
  const open = phase.name === "planning" ? phase : null;
  ticket.notes.push(open?.questions ? `The advisor asked:\n${listQuestions(open.questions)}\nReply: ${words}` : words);
  if (phase.name === "baselining") return;

  const before = open ? open.before : planOf(campaign, ticket);
  const carried = workSoFar(ticket);
  campaign.jobs = campaign.jobs.filter((job) => job.ticket !== ticket.key);
  closeQuestions(campaign, ({ kind, ticket: key }) => key === ticket.key || kind === "plan");
  // A question has no plan. It is answered afresh, with these words.
  if (phase.name === "answering") return;
  for (const attempt of ticket.attempts) attempt.superseded = true;
  Object.assign(ticket, { phase: { name: "planning" }, brief: null, unsealed: [] });
  if (maySplit(campaign, ticket)) setPartsAside(campaign, at);
  if (isUntouched(campaign, ticket)) ticket.key = MAIN_KEY;
  const next =
    maySplit(campaign, ticket) && isSplit(campaign, ticket) ? firstAttempt(integrationHead(campaign)) : carried;
  ticket.phase = { name: "planning", ...(before && { before }), ...(next && { next }) };
}

const hasLanded = ({ phase }: Ticket): boolean => phase.name === "delivered" || phase.name === "done";

function planOf(campaign: Campaign, ticket: Ticket): Planned[] {
  return (isSplit(campaign, ticket) ? partsOf(campaign) : [ticket])
    .filter(({ phase }) => phase.name !== "dropped")
    .map((one) => ({ key: one.key, title: one.title, criteria: one.brief?.criteria ?? [], hasLanded: hasLanded(one) }));
}

function workSoFar(ticket: Ticket): NextAttempt | null {
  const last = ticket.attempts.at(-1);
  if (nextAttempt(ticket) || !last) return nextAttempt(ticket);
  const { startPoint, followUp, feedback } = last;
  return { startPoint: { ...startPoint, start: latestFiles(last) }, followUp, feedback };
}

/** What has landed stays on the branch. The other parts end, and those that never began leave no trace. */
function setPartsAside(campaign: Campaign, at: number): void {
  for (const part of partsOf(campaign)) {
    part.superseded = true;
    if (hasLanded(part)) continue;
    part.unsealed = [];
    if (part.phase.name !== "dropped") endTicket(campaign, part, "dropped", "The goal was planned again.", at);
  }
  campaign.tickets = campaign.tickets.filter(
    ({ kind, startedAt, revives }) => kind !== "part" || startedAt !== null || revives !== null,
  );
}
