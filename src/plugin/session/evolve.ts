// How each event changes a session.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import type { Wish } from "../../campaign/checks/wishes.ts";
import { must } from "../../platform/errors.ts";
import {
  type Baseline,
  type CheckRun,
  type Consent,
  GATES,
  type LedgerEntry,
  type Leftovers,
  ledgerKey,
  type Pause,
  type Prd,
  type Prerequisite,
  type Review,
  type Seal,
  type Session,
  type Stage,
  type Story,
} from "./state.ts";

export type SessionEvent =
  | { type: "stage-set"; stage: Stage }
  | { type: "task-added"; description: string; id: string }
  | { type: "task-completed"; id: string }
  | { type: "tasks-dropped" }
  | { type: "plan-approved"; code: string }
  | { type: "team-set"; teamName: string; awaitsTools?: boolean }
  | { type: "snapshot-saved"; key: string; data: unknown }
  | { type: "prd-written"; prd: Omit<Prd, "createdAt" | "updatedAt"> }
  | { type: "story-written"; story: Story }
  | { type: "progress-written"; text: string }
  | { type: "review-requested"; review: Review }
  | { type: "approval-witnessed"; agent: string; text: string }
  | { type: "gate-resolved"; entry: LedgerEntry; criticTier?: string }
  | { type: "gate-refused"; scope: string; summary: string }
  | { type: "sealed"; seal: Seal }
  | { type: "tree-seen"; tree: string }
  | { type: "files-left"; leftovers: Leftovers }
  | { type: "strayed"; afterDone?: boolean }
  | { type: "command-ran"; tree: string }
  | { type: "prerequisites-found"; prerequisites: Prerequisite[] }
  | { type: "access-wanted"; wishes: Wish[] }
  | { type: "news-kept"; text: string | null }
  | { type: "yielded" }
  | { type: "baseline-taken"; baseline: Baseline }
  | { type: "checks-ran"; run: CheckRun }
  | { type: "consent-given"; consent: Consent & { wishes?: Wish[] } }
  | { type: "user-spoke"; tree: string; pause?: Pause; answered?: string }
  | { type: "conversation-took-over"; conversation: string }
  | { type: "turn-ended"; tree: string; maxIterations: number; mark?: string; prompted?: string };

const MAX_MARKS = 20;

export function evolveSession(session: Session, event: SessionEvent, now: string): void {
  switch (event.type) {
    case "stage-set":
      if (session.stage === "verifying" || session.stage === "done") {
        if (event.stage === "executing") withdraw(session, ["code-quality", "completion"]);
      }
      Object.assign(session, { stage: event.stage, strayed: false, changedAfterDone: false });
      if (event.stage === "done") session.lastGateFailure = null;
      session.stageHistory.push({ stage: event.stage, timestamp: now });
      break;
    case "task-added":
      session.tasks.push({ id: event.id, description: event.description, completed: false });
      withdraw(session, GATES);
      break;
    case "task-completed":
      for (const task of session.tasks) if (task.id === event.id) task.completed = true;
      break;
    case "tasks-dropped":
      session.tasks = [];
      break;
    case "plan-approved":
      session.approvedPlan = event.code;
      break;
    case "team-set":
      Object.assign(session, { teamName: event.teamName, awaitsTeamTools: event.awaitsTools });
      break;
    case "snapshot-saved": {
      const tasks = session.tasks.map((task) => ({ ...task }));
      session.snapshots = session.snapshots.filter(({ key }) => key !== event.key);
      session.snapshots.push({ key: event.key, data: event.data, createdAt: now, stage: session.stage, tasks });
      break;
    }
    case "prd-written":
      session.prd = { ...event.prd, createdAt: session.prd?.createdAt ?? now, updatedAt: now };
      withdraw(session, [
        ...GATES,
        ...Object.keys(session.ledger),
        ...(session.review ? [ledgerKey(session.review)] : []),
      ]);
      break;
    case "story-written": {
      const prd = must(session.prd, "PRD");
      const at = prd.stories.findIndex(({ id }) => id === event.story.id);
      prd.stories[at < 0 ? prd.stories.length : at] = { ...event.story, updatedAt: now };
      prd.updatedAt = now;
      if (!event.story.passes) withdraw(session, [...GATES, `story:${event.story.id}`]);
      break;
    }
    case "progress-written":
      session.progress = (session.progress ?? "") + event.text;
      break;
    case "review-requested":
      delete session.ledger[ledgerKey(event.review)];
      session.review = event.review;
      break;
    case "approval-witnessed":
      must(session.review, "review").witnessed.push({ agent: event.agent, text: event.text });
      break;
    case "gate-resolved":
      resolveGate(session, event, now);
      break;
    case "gate-refused":
      session.lastGateFailure = { scope: event.scope, summary: event.summary, at: now };
      log(session, now, `${event.scope}: ${event.summary}`);
      break;
    case "sealed":
      Object.assign(session, { seal: event.seal, checkRun: null, baseline: null });
      log(session, now, `Sealed the tests and checks of tree ${event.seal.tree}.`);
      break;
    case "tree-seen":
      session.tree = event.tree;
      break;
    case "files-left":
      session.leftovers = event.leftovers;
      break;
    case "strayed":
      session.strayed = true;
      session.changedAfterDone ||= event.afterDone;
      log(session, now, `A command changed files in ${session.stage}.`);
      break;
    case "command-ran":
      if (session.unwatched) session.turnTree = event.tree;
      Object.assign(session, { unwatched: false, mayHaveWritten: true });
      break;
    case "access-wanted":
      session.wishes = event.wishes;
      break;
    case "prerequisites-found":
      session.prerequisites = event.prerequisites;
      break;
    case "news-kept":
      session.untold = event.text;
      break;
    case "yielded":
      Object.assign(session, { unwatched: true, changedAfterDone: false });
      break;
    case "baseline-taken":
      session.baseline = event.baseline;
      break;
    case "checks-ran":
      session.checkRun = event.run;
      if (event.run.passed && session.lastGateFailure?.scope === "verification") session.lastGateFailure = null;
      log(session, now, `Verification ${event.run.passed ? "passed" : "failed"} on tree ${event.run.tree}.`);
      break;
    case "consent-given":
      grant(session, event.consent);
      if (event.consent.wishes) session.baseline = null;
      break;
    case "user-spoke":
      Object.assign(session, { rejections: [], tree: event.tree, turnTree: event.tree });
      Object.assign(session, { idleTurns: 0, strayed: false, awaitsTeamTools: false });
      Object.assign(session, { pause: event.pause, unwatched: false, changedAfterDone: false, prompted: undefined });
      if (event.answered) session.answered = [...(session.answered ?? []).slice(1 - MAX_MARKS), event.answered];
      forgetObstacles(session);
      break;
    case "conversation-took-over":
      session.conversation = event.conversation;
      break;
    case "turn-ended":
      Object.assign(session, { tree: event.tree, turnTree: event.tree, maxIterations: event.maxIterations });
      Object.assign(session, { pause: null, untold: null, prompted: event.prompted });
      session.turnCount += 1;
      if (event.mark) noteProgress(session, event.mark);
      break;
  }
}

function grant(session: Session, { supplied = [], waived = [], ...lists }: Consent): void {
  const { consent } = session;
  for (const kind of ["unsealed", "approved", "knownFlakes"] as const) consent[kind].push(...lists[kind]);
  consent.supplied = [...(consent.supplied ?? []), ...supplied];
  consent.waived = [...(consent.waived ?? []), ...waived];
  session.checkRun = null;
  if (supplied.length > 0) session.baseline = null;
  else if (session.baseline && waived.length > 0) session.baseline.question = null;
}

/** The user may have fixed what kept the checks from running. */
export function forgetObstacles(session: Session): void {
  if (session.checkRun?.blocked) session.checkRun = null;
  if (session.baseline?.cannotStart) session.baseline = null;
}

/** Going back to where the work has already been is no progress either. */
function noteProgress(session: Session, mark: string): void {
  const { marks = [], idleTurns = 0 } = session;
  if (marks.includes(mark)) session.idleTurns = idleTurns + 1;
  else Object.assign(session, { marks: [...marks.slice(1 - MAX_MARKS), mark], idleTurns: 0 });
}

function resolveGate(
  session: Session,
  { entry, criticTier }: SessionEvent & { type: "gate-resolved" },
  now: string,
): void {
  const key = ledgerKey(entry);
  session.ledger[key] = entry;
  if (session.lastGateFailure?.scope === key) session.lastGateFailure = null;
  if (session.review?.requestId !== entry.requestId) return;
  Object.assign(session.review, { status: entry.status, criticTier: criticTier ?? null });
  log(session, now, `${entry.reviewerAgentId} ${entry.status} ${key}.`);
  if (entry.status === "rejected")
    session.rejections.push({ key, tree: entry.tree ?? "", text: entry.reviewerFeedback ?? "" });
}

/** Takes back approvals, and a request that is still open, because what they judged has changed. */
function withdraw(session: Session, keys: readonly string[]): void {
  for (const key of keys) if (session.ledger[key]?.status === "approved") delete session.ledger[key];
  if (session.review?.status === "pending" && keys.includes(ledgerKey(session.review)))
    session.review.status = "withdrawn";
}

function log(session: Session, now: string, message: string): void {
  session.logs = [...session.logs.slice(1 - defaults.limits.logs), `[${now}] ${message}`];
}
