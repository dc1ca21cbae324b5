// A goal that its advisor split. Its parts start in order, land one at a time, and are then judged together.
import type { Brief } from "../answers.ts";
import { hasRoom } from "../job/rules.ts";
import { MAIN_KEY, WHOLE_KEY } from "../limits.ts";
import { type Campaign, integrationHead, partsOf, ticketOf } from "../state.ts";
import { type Moment, run, type Step } from "../steps.ts";
import { startPointAt, takeBrief } from "../ticket/attempts.ts";
import { finish } from "../ticket/ending.ts";
import { type Goal, isOpen, lastAttempt, newTicket, type Part } from "../ticket/state.ts";

export function split(campaign: Campaign, goal: Goal, briefs: Brief[]): void {
  goal.key = WHOLE_KEY;
  goal.brief = { lane: "short", approach: "", criteria: briefs.flatMap(({ criteria }) => criteria) };
  for (const brief of briefs) {
    const part: Part = { ...newTicket(brief.key, brief.title, { name: "queued" }), kind: "part", after: brief.after };
    takeBrief(part, brief);
    campaign.tickets.push(part);
  }
}

export function planAgain(campaign: Campaign, goal: Goal, words: string): void {
  Object.assign(goal, { key: MAIN_KEY, phase: { name: "planning" }, brief: null, unsealed: [] });
  goal.notes.push(words);
  campaign.tickets = [goal];
}

export function startPart({ campaign }: Moment, part: Part): Step {
  const before = part.after.map((key) => ticketOf(campaign, key));
  const failed = before.find((ticket) => !isOpen(ticket) && ticket.phase.name !== "done");
  if (failed) return finish(part, "blocked", `It depends on ${failed.key}, which is ${failed.phase.name}.`);
  if (before.some(isOpen) || !hasRoom(campaign, part.key)) return null;
  return { type: "ticket.started", ticket: part.key, base: integrationHead(campaign) };
}

/** A part that was verified on the present head needs no second look. */
export function landPart(moment: Moment, part: Part, commit: string): Step {
  const { campaign } = moment;
  if (campaign.jobs.some(({ kind }) => kind === "integrate")) return null;
  if (lastAttempt(part).startPoint.base !== integrationHead(campaign)) return run(moment, part, "integrate");
  return { type: "ticket.landed", ticket: part.key, commit };
}

/** Once its parts are in, a split goal is verified and graded as one candidate, against the original base. */
export function checkWhole({ campaign }: Moment, goal: Goal): Step {
  const parts = partsOf(campaign);
  if (parts.some(isOpen)) return null;
  const blocked = parts.filter(({ phase }) => phase.name === "blocked").map(({ key }) => key);
  if (blocked.length === 0 && goal.head) {
    const startPoint = { ...startPointAt(goal.head), base: campaign.base };
    return { type: "attempt.started", ticket: goal.key, engine: null, ground: startPoint, followUp: true };
  }
  const done = parts.filter(({ phase }) => phase.name === "done").length;
  const tally = `${done} of ${parts.length} tickets are done; blocked: ${blocked.join(", ") || "none"}.`;
  return finish(goal, "blocked", goal.head ? `${tally} The partial result is on ${campaign.branch}.` : tally);
}
