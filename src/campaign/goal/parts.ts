// A goal that its advisor split. Its parts start in order, land one at a time, and are then judged together.

import { hasRoom } from "../job/rules.ts";
import { WHOLE_KEY } from "../limits.ts";
import type { Brief } from "../replies.ts";
import { type Campaign, freshKey, goalTicket, integrationHead, isKeyTaken, partsOf, ticketOf } from "../state.ts";
import { type Moment, run, type Step } from "../steps.ts";
import { startPointAt, takeBrief } from "../ticket/attempts.ts";
import { finish } from "../ticket/ending.ts";
import { type Goal, isOpen, lastAttempt, newTicket, type Part, type Ticket } from "../ticket/state.ts";

/** A goal that is planned again may have tickets and worktrees already, so a key that is in use is not taken over. */
export function split(campaign: Campaign, goal: Goal, briefs: Brief[]): void {
  if (isUntouched(campaign, goal)) goal.key = WHOLE_KEY;
  goal.brief = { lane: "short", approach: "", criteria: [] };
  const keys = new Map<string, string>();
  const parts = briefs.map((brief) => {
    const key = isKeyTaken(campaign, brief.key) ? freshKey(campaign, brief.key) : brief.key;
    const part: Part = { ...newTicket(key, brief.title, { name: "queued" }), kind: "part", after: brief.after };
    keys.set(brief.key, key);
    takeBrief(part, brief);
    campaign.tickets.push(part);
    return part;
  });
  for (const part of parts) part.after = part.after.map((key) => keys.get(key) ?? key);
  gatherCriteria(campaign);
}

/** Whether nothing yet depends on the goal's key. */
export function isUntouched(campaign: Campaign, goal: Ticket): boolean {
  return goal.kind === "goal" && campaign.tickets.length === 1 && goal.attempts.length === 0;
}

/** The whole goal is graded on the criteria of the parts that the operator still wants. */
export function gatherCriteria(campaign: Campaign): void {
  const wanted = partsOf(campaign).filter(({ phase, superseded }) => phase.name !== "dropped" && !superseded);
  const whole = goalTicket(campaign)?.brief;
  if (whole) whole.criteria = wanted.flatMap(({ brief }) => brief?.criteria ?? []);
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
