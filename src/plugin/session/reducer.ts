import { produce } from "immer";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import type { Recorded, Reducer } from "../../journal/journal.ts";
import { must } from "../../platform/errors.ts";
import {
  type CheckRun,
  type Consent,
  GATES,
  type Handoff,
  type LedgerEntry,
  ledgerKey,
  type Prd,
  type Review,
  type Seal,
  type Session,
  type Stage,
  type State,
  type Story,
  timestamp,
} from "./state.ts";

export type SessionEvent =
  | { type: "stage-set"; stage: Stage }
  | { type: "task-added"; description: string; id: string }
  | { type: "task-completed"; id: string }
  | { type: "team-set"; teamName: string }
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
  | { type: "checks-ran"; run: CheckRun }
  | { type: "consent-given"; consent: Consent }
  | { type: "user-spoke"; tree: string }
  | { type: "conversation-took-over"; conversation: string }
  | { type: "turn-ended"; tree: string; maxIterations: number };

export type Event =
  | SessionEvent
  | { type: "opened"; found: Pick<State, "session" | "handoff" | "store"> }
  | { type: "started"; session: Session }
  | { type: "stopped" }
  | { type: "halted"; gitAnchor: Handoff["gitAnchor"] }
  | { type: "previewed"; sessionId: string }
  | { type: "resumed"; hostPid: number; maxIterations: number }
  | { type: "stored"; mode: string; json: string | null };

export const reducer: Reducer<State, Event> = {
  name: "plugin-1",
  initial: { opened: false, session: null, handoff: null, previewed: null, store: [] },
  evolve: (state, event) => produce(state, (draft) => evolve(draft, event)),
};

function evolve(state: State, event: Recorded<Event>): void {
  const now = timestamp(event.at);
  switch (event.type) {
    case "opened":
      Object.assign(state, event.found, { opened: true });
      break;
    case "started":
      Object.assign(state, { session: event.session, previewed: null });
      break;
    case "stopped":
      // Work done since the hard stop is part of what a resume brings back.
      if (state.session && state.handoff?.session.sessionId === state.session.sessionId)
        state.handoff.session = state.session;
      Object.assign(state, { session: null, previewed: null });
      break;
    case "halted": {
      const session = Object.assign(must(state.session, "session"), { halted: true });
      state.handoff = { createdAt: now, session: JSON.parse(JSON.stringify(session)), gitAnchor: event.gitAnchor };
      break;
    }
    case "previewed":
      state.previewed = event.sessionId;
      break;
    case "resumed": {
      const { hostPid, maxIterations } = event;
      const session = must(state.session ?? state.handoff?.session, "session to resume");
      state.session = {
        ...session,
        turnCount: 0,
        halted: false,
        conversation: null,
        hostPid,
        maxIterations,
        updatedAt: now,
      };
      Object.assign(state, { handoff: null, previewed: null });
      break;
    }
    case "stored":
      state.store = state.store.filter(({ mode }) => mode !== event.mode);
      if (event.json !== null) state.store.push({ mode: event.mode, json: event.json });
      break;
    default: {
      const session = must(state.session, "session");
      evolveSession(session, event, now);
      session.updatedAt = now;
      if (session.stage === "done" && state.handoff?.session.sessionId === session.sessionId) state.handoff = null;
    }
  }
}

function evolveSession(session: Session, event: SessionEvent, now: string): void {
  switch (event.type) {
    case "stage-set":
      if (session.stage === "verifying" || session.stage === "done") {
        if (event.stage === "executing") withdraw(session, ["code-quality", "completion"]);
      }
      session.stage = event.stage;
      session.stageHistory.push({ stage: event.stage, timestamp: now });
      break;
    case "task-added":
      session.tasks.push({ id: event.id, description: event.description, completed: false });
      if (session.stage === "planning" && session.planApproval === "heard") session.planApproval = "awaited";
      withdraw(session, GATES);
      break;
    case "task-completed":
      for (const task of session.tasks) if (task.id === event.id) task.completed = true;
      break;
    case "team-set":
      session.teamName = event.teamName;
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
      Object.assign(session, { seal: event.seal, checkRun: null });
      log(session, now, `Sealed the tests and checks of tree ${event.seal.tree}.`);
      break;
    case "tree-seen":
      session.tree = event.tree;
      break;
    case "checks-ran":
      session.checkRun = event.run;
      log(session, now, `Verification ${event.run.passed ? "passed" : "failed"} on tree ${event.run.tree}.`);
      break;
    case "consent-given":
      for (const kind of ["unsealed", "approved", "knownFlakes"] as const)
        session.consent[kind].push(...event.consent[kind]);
      session.checkRun = null;
      break;
    case "user-spoke":
      Object.assign(session, { rejections: [], tree: event.tree, turnTree: event.tree });
      if (session.planApproval === "awaited") session.planApproval = "heard";
      break;
    case "conversation-took-over":
      session.conversation = event.conversation;
      break;
    case "turn-ended":
      Object.assign(session, { tree: event.tree, turnTree: event.tree, maxIterations: event.maxIterations });
      session.turnCount += 1;
      break;
  }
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
