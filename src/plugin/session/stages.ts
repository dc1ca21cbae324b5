// The rules of the stage machine. Each function decides from a session, and changes nothing.

import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { progressSchema } from "./formats.ts";
import { awaitsApproval, hasOnlyPlanned } from "./plan.ts";
import type { Event } from "./reducer.ts";
import { GATES, type Gate, type Session, type Stage, timestamp } from "./state.ts";

/** The state does not accept a call. It names no way out, because the reply takes that from `nextStep`. */
export class Refusal extends OmsError {
  constructor(problem: string) {
    super(problem, "");
  }
}

/** A refusal may have events of its own, which are recorded before it is reported. */
export interface Decision {
  events: Event[];
  refusal?: Refusal;
}

const NEXT: Readonly<Record<Stage, readonly Stage[]>> = {
  planning: ["executing"],
  executing: ["verifying", "planning"],
  verifying: ["done", "executing"],
  done: [],
};

export function newSession(goal: string, atMs: number): Session {
  const now = timestamp(atMs);
  return {
    ...progressSchema.parse({ sessionId: `oms_${atMs}`, stage: "planning", goal, createdAt: now, updatedAt: now }),
    stage: "planning",
    stageHistory: [{ stage: "planning", timestamp: now }],
    gatesRequired: true,
    ledger: {},
    review: null,
    rejections: [],
    prd: null,
    progress: null,
    seal: null,
    tree: null,
    turnTree: null,
    checkRun: null,
    consent: { unsealed: [], approved: [], knownFlakes: [] },
    planApproval: "unneeded",
    halted: false,
    hostPid: null,
    conversation: null,
  };
}

export type Standing = "approved" | "lapsed" | "rejected" | "missing";

export function standing(session: Session, key: string, tree: string | null): Standing {
  const entry = session.ledger[key];
  if (entry?.status === "approved") return entry.tree !== null && entry.tree === tree ? "approved" : "lapsed";
  return entry?.status === "rejected" ? "rejected" : "missing";
}

export function refuse(scope: string, problem: string): Decision {
  return { events: [{ type: "gate-refused", scope, summary: problem }], refusal: new Refusal(problem) };
}

export function backToExecuting(session: Session): Event[] {
  return session.stage === "verifying" || session.stage === "done" ? [{ type: "stage-set", stage: "executing" }] : [];
}

/** Refuses unless each of `gates` is approved for `tree`. Without task-complete, the way on is through executing. */
export function needGates(session: Session, gates: readonly Gate[], tree: string): Decision | null {
  const gate = gates.find((each) => standing(session, each, tree) !== "approved");
  if (!gate) return null;
  const why = {
    lapsed: "has lapsed: the files are not the ones that it approved",
    rejected: "was rejected",
    missing: "has not been passed",
    approved: "",
  }[standing(session, gate, tree)];
  const back = gate === "task-complete" ? backToExecuting(session) : [];
  const moved = back.length > 0 ? " The stage is now executing." : "";
  const problem = `The ${gate} gate ${why}.`;
  const { events } = refuse(gate, problem);
  return { events: [...events, ...back], refusal: new Refusal(problem + moved) };
}

/** Refuses unless OMS's own checks passed on `tree`. A failure sends the session back to executing. */
export function needPassingChecks(session: Session, tree: string): Decision | null {
  const run = session.checkRun;
  if (run?.tree !== tree) return refuse("verification", "The files changed while they were being verified.");
  if (run.passed) return null;
  if (run.blocked) {
    const { events } = refuse("verification", "The checks could not run.");
    return { events, refusal: new Refusal(`${run.report}\nThe stage and the gates stay as they are.`) };
  }
  return {
    events: [
      { type: "gate-refused", scope: "verification", summary: "The checks failed." },
      ...backToExecuting(session),
    ],
    refusal: new Refusal(`${run.report}\nThe stage is now executing.`),
  };
}

/** A session from before the gates needs only the completion review, and that only once a review was asked for. */
export function gatesBeforeDone(session: Session): readonly Gate[] {
  return session.gatesRequired ? GATES : session.review ? ["completion"] : [];
}

export function setStage(session: Session, stage: Stage, tree: string): Decision {
  if (stage === session.stage) return { events: [] };
  if (!NEXT[session.stage].includes(stage)) throw new Refusal(`There is no way from ${session.stage} to ${stage}.`);
  if (awaitsApproval(session))
    throw new Refusal("The user has not approved this plan. They must send its approval code.");
  const refusal =
    stage === "verifying"
      ? needGates(session, session.gatesRequired ? ["task-complete"] : [], tree)
      : stage === "done" && (needGates(session, gatesBeforeDone(session), tree) ?? needPassingChecks(session, tree));
  return refusal || { events: [{ type: "stage-set", stage }] };
}

export function needStage(session: Session, stages: readonly Stage[], what: string): void {
  if (stages.includes(session.stage)) return;
  throw new Refusal(`${what} belongs to ${stages.join(" or ")}, and the stage is ${session.stage}.`);
}

export function addTasks(session: Session, descriptions: readonly string[]): Event[] {
  needStage(session, ["planning", "executing"], "Adding a task");
  needRoom(session.tasks.length + descriptions.length - 1, defaults.limits.tasks, "tasks");
  const first = nextNumber(session.tasks);
  return descriptions.map((description, at) => ({ type: "task-added", id: `task_${first + at}`, description }));
}

/** A plan is replaced only before any work, so that no open task can be dropped in place of being deferred. */
export function takeTasks(session: Session, stage: Stage, descriptions: readonly string[]): Event[] {
  if (stage === "planning" && hasOnlyPlanned(session))
    return [{ type: "tasks-dropped" }, ...addTasks({ ...session, tasks: [] }, descriptions)];
  const isOpen = (text: string): boolean => session.tasks.some((task) => !task.completed && task.description === text);
  return addTasks(
    session,
    descriptions.filter((text) => !isOpen(text)),
  );
}

export function needRoom(count: number, limit: number, what: string): void {
  if (count >= limit)
    throw new OmsError(`The limit of ${limit} ${what} is reached.`, "Reuse one, or start a new session.");
}

/** One more than the highest number among `ids`, so that an imported list with gaps gets no repeat. */
export function nextNumber(ids: readonly { id: string }[]): number {
  return 1 + Math.max(0, ...ids.map(({ id }) => Number(/\d+$/.exec(id)?.[0] ?? 0)));
}
