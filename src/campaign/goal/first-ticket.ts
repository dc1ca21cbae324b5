// Where a goal's ticket begins. One that goes on with an earlier result has its criteria already, and skips the advisor.
import { oneLine } from "../../platform/text.ts";
import { MAIN_KEY } from "../limits.ts";
import type { Inheritance } from "../pull/fields.ts";
import { type Goal, newStandalone } from "../ticket/state.ts";
import type { Accepted } from "./events.ts";

type Terms = Pick<Accepted, "goal" | "base" | "resumes" | "revision" | "question">;

export function firstTicket({ goal, base, resumes, revision, question }: Terms, at: number): Goal {
  const ticket: Goal = { ...newStandalone(MAIN_KEY, oneLine(goal, 72)), kind: "goal", base };
  if (revision) ticket.reviewNotes = [...revision.notes];
  if (question) return { ...ticket, phase: { name: "answering" } };
  if (resumes) {
    // It starts where the ticket before it stopped: delivered, and awaiting review.
    const { number, url, head } = resumes;
    const pull = { number, url, pushed: head, pushedAt: at, checks: "pending" as const, feedback: [] };
    return { ...ticket, ...inherit(resumes), phase: { name: "delivered" }, pull };
  }
  if (!revision?.result) return ticket;
  // The new commit goes on top of the branch, and the whole change is judged again. So the tests that the goal itself
  // added are not sealed, and a note can have them renamed or dropped.
  const { head, base: judgedFrom } = revision.result;
  const next = { startPoint: { base: judgedFrom, parents: [head], start: head }, followUp: true, feedback: null };
  return {
    ...ticket,
    ...inherit(revision.result),
    base: judgedFrom,
    head,
    branchAt: head,
    phase: { name: "ready", next },
  };
}

function inherit({ title, brief, unsealed, unrelated, notes }: Inheritance) {
  return { title, brief, unrelated, unsealed: [...unsealed], notes: [...notes] };
}
