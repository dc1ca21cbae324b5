import { produce } from "immer";
import type { Recorded, Reducer } from "../../journal/journal.ts";
import { must } from "../../platform/errors.ts";
import { evolveSession, forgetObstacles, type SessionEvent } from "./evolve.ts";
import { type Handoff, type Session, type State, type Stopped, timestamp } from "./state.ts";

export type Event =
  | SessionEvent
  | { type: "opened"; found: Pick<State, "session" | "handoff" | "store"> }
  | { type: "started"; session: Session }
  | { type: "stopped"; stopped?: Omit<Stopped, "at" | "turnEnded"> }
  | { type: "stopping-turn-ended"; left: Stopped["left"] }
  | { type: "halted"; gitAnchor: Handoff["gitAnchor"]; stuck?: string }
  | { type: "offered"; conversation: string | null }
  | { type: "team-setting-kept"; setting: State["teamSetting"] }
  | { type: "previewed"; sessionId: string }
  | { type: "resumed"; hostPid: number; maxIterations: number }
  | { type: "stored"; mode: string; json: string | null };

/** The events by which the model takes up the work again after a message of the user's. */
const WORK = /^(stage|task|tasks|team|prd|story|review|gate)-/;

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
      Object.assign(state, { session: event.session, previewed: null, stopped: null });
      break;
    case "stopped":
      // Work done since the hard stop is part of what a resume brings back.
      if (state.session && state.handoff?.session.sessionId === state.session.sessionId)
        state.handoff.session = state.session;
      Object.assign(state, { session: null, previewed: null });
      state.stopped = event.stopped ? { ...event.stopped, at: now, turnEnded: false } : null;
      break;
    case "stopping-turn-ended":
      if (state.stopped) Object.assign(state.stopped, { left: event.left, turnEnded: true });
      break;
    case "halted": {
      const session = Object.assign(must(state.session, "session"), { halted: true });
      const { gitAnchor, stuck } = event;
      state.handoff = { createdAt: now, session: JSON.parse(JSON.stringify(session)), gitAnchor, stuck };
      break;
    }
    case "offered":
      state.offeredIn = event.conversation;
      break;
    case "team-setting-kept":
      state.teamSetting = event.setting;
      break;
    case "previewed":
      state.previewed = event.sessionId;
      break;
    case "resumed": {
      const { hostPid, maxIterations } = event;
      const session = must(state.session ?? state.handoff?.session, "session to resume");
      state.session = {
        ...session,
        turnCount: 0,
        idleTurns: 0,
        halted: false,
        pause: null,
        conversation: null,
        hostPid,
        maxIterations,
        updatedAt: now,
      };
      forgetObstacles(state.session);
      Object.assign(state, { handoff: null, previewed: null, stopped: null });
      break;
    }
    case "stored":
      state.store = state.store.filter(({ mode }) => mode !== event.mode);
      if (event.json !== null) state.store.push({ mode: event.mode, json: event.json });
      break;
    default: {
      const session = must(state.session, "session");
      evolveSession(session, event, now);
      if (session.pause === "listening" && WORK.test(event.type)) session.pause = null;
      session.updatedAt = now;
      if (session.stage === "done" && state.handoff?.session.sessionId === session.sessionId) state.handoff = null;
    }
  }
}
