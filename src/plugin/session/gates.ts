// The two gates that the lead passes by itself, and the scorecard that every gate takes.

import { z } from "zod";
import { OmsError } from "../../platform/errors.ts";
import { parseJson } from "../../platform/text.ts";
import { scorecardSchema } from "./formats.ts";
import type { Event } from "./reducer.ts";
import { backToExecuting, type Decision, needGates, needStage, refuse } from "./stages.ts";
import type { LedgerEntry, Scorecard, Session } from "./state.ts";

/** What a decision needs from outside. */
export interface Moment {
  tree: string;
  now: string;
  /** A fresh id. */
  id: string;
}

export function readScorecard(text: string | undefined): Scorecard {
  const value = parseJson(text ?? "");
  const result = scorecardSchema.safeParse(value);
  if (result.success) return result.data;
  throw new OmsError(
    value === undefined
      ? "The scorecard is missing, or is not JSON."
      : `The scorecard has a mistake:\n${z.prettifyError(result.error)}`,
    'Send JSON such as {"pass":true,"summary":"what was done","evidence":["a command and its result"]}.',
  );
}

/** Why a scorecard cannot open a gate, or null. */
export function flawIn(scorecard: Scorecard): string | null {
  if (!scorecard.pass) return `The scorecard says that it does not pass: ${scorecard.summary}`;
  if (scorecard.evidence.length === 0) return "The scorecard has no evidence.";
  return scorecard.testExitCode ? `The scorecard says that the tests exited with ${scorecard.testExitCode}.` : null;
}

function openWork({ tasks, prd }: Session): string[] {
  return [...tasks.filter((task) => !task.completed), ...(prd?.stories.filter((story) => !story.passes) ?? [])].map(
    ({ id }) => id,
  );
}

function unfinished(session: Session, { deferred = [], taskIds = [], noTasksReason }: Scorecard): string | null {
  const known = [...session.tasks, ...(session.prd?.stories ?? [])].map(({ id }) => id);
  const stranger = deferred.find(({ id }) => !known.includes(id));
  if (stranger) return `There is no task or story ${stranger.id} to defer.`;
  // A story passes only by its own review, so `taskIds` cannot finish one.
  const finished = session.tasks.map(({ id }) => id).filter((id) => taskIds.includes(id));
  const left = openWork(session).filter((id) => !finished.includes(id) && !deferred.some((each) => each.id === id));
  if (left.length > 0) return `Still open, and not deferred with a reason: ${left.join(", ")}.`;
  const hasStories = session.prd?.refined && session.prd.stories.length > 0;
  return session.tasks.length > 0 || hasStories || noTasksReason
    ? null
    : "There are no tasks, no refined PRD and no noTasksReason.";
}

/** A task-complete scorecard also completes the tasks that it names, and moves the session to verifying. */
export function submitGate(
  session: Session,
  scope: "task-complete" | "task-reconcile",
  scorecard: Scorecard,
  moment: Moment,
): Decision {
  const first = scope === "task-complete";
  needStage(session, [first ? "executing" : "verifying"], `The ${scope} gate`);
  const blocked = !first && session.gatesRequired && needGates(session, ["task-complete"], moment.tree);
  if (blocked) return blocked;
  const entry: LedgerEntry = {
    scope,
    storyId: null,
    status: scorecard.pass ? "approved" : "rejected",
    requestId: moment.id,
    scorecard,
    reviewerAgentId: "executor",
    reviewerFeedback: scorecard.summary,
    requestedAt: moment.now,
    resolvedAt: moment.now,
    tree: moment.tree,
  };
  const flaw = flawIn(scorecard) ?? (first ? unfinished(session, scorecard) : null);
  const resolved: Event = { type: "gate-resolved", entry };
  if (flaw && scorecard.pass) return refuse(scope, flaw);
  if (flaw) {
    const { events, refusal } = refuse(scope, flaw);
    return { events: [resolved, ...events, ...backToExecuting(session)], refusal };
  }
  if (!first) return { events: [resolved] };
  const isFinished = (id: string): boolean =>
    Boolean(scorecard.taskIds?.includes(id)) && !scorecard.deferred?.some((each) => each.id === id);
  const completions = session.tasks
    .filter(({ id, completed }) => !completed && isFinished(id))
    .map(({ id }): Event => ({ type: "task-completed", id }));
  return { events: [...completions, resolved, { type: "stage-set", stage: "verifying" }] };
}
