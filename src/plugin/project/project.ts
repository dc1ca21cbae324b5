import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { DamagedJournalError } from "../../journal/faults.ts";
import { Journal } from "../../journal/journal.ts";
import { OmsError } from "../../platform/errors.ts";
import type { Host } from "../hosts/host.ts";
import { statePath } from "../places.ts";
import type { Moment } from "../session/gates.ts";
import { type Event, reducer } from "../session/reducer.ts";
import type { Decision } from "../session/stages.ts";
import { type Session, type State, timestamp } from "../session/state.ts";
import { excludePrivateFiles } from "./exclude.ts";
import { Files } from "./files.ts";
import { keepOriginals, readEarlierState } from "./import.ts";
import { VIEW_FILES, writeViews } from "./views.ts";

/** One project's journal, which any number of servers and hooks may hold at once. */
export class Project {
  readonly files: Files;
  private readonly journal: Journal<State, Event>;
  private readonly path: string;

  private constructor(
    readonly root: string,
    readonly host: Host,
  ) {
    this.path = statePath(root, "journal.sqlite");
    this.files = new Files(root);
    this.journal = new Journal({ path: this.path, reducer });
  }

  static async during<Result>(
    root: string,
    host: Host,
    work: (project: Project) => Promise<Result> | Result,
  ): Promise<Result> {
    const project = new Project(root, host);
    try {
      return await work(project);
    } catch (error) {
      if (!(error instanceof DamagedJournalError)) throw error;
      const fix =
        "Ask the user to move journal.sqlite* out of that folder. OMS then rebuilds the session from state.json, and its gates are passed again.";
      throw new OmsError(error.problem, fix, { cause: error });
    } finally {
      project.journal.close();
    }
  }

  /** Creates nothing in a project that has no state. */
  state(): State {
    const hasState = ["journal.sqlite", "store", ...VIEW_FILES].some((name) => existsSync(statePath(this.root, name)));
    return hasState ? this.change(() => []) : reducer.initial;
  }

  session(): Session {
    return activeSession(this.state());
  }

  /** Decides and records under the journal's lock. Returns the state that follows. */
  change(decide: (state: State) => Decision | Event[]): State {
    this.importOnce();
    let refusal: OmsError | undefined;
    this.journal.transact((state) => {
      const decision = decide(state);
      refusal = Array.isArray(decision) ? undefined : decision.refusal;
      return (Array.isArray(decision) ? decision : decision.events).map((event) => ({ key: randomUUID(), event }));
    });
    // Under the lock again, so that a slower process never writes an older view over a newer one.
    this.journal.transact((state) => {
      writeViews(this.root, this.host, state);
      return [];
    });
    if (refusal) throw refusal;
    return this.journal.state();
  }

  changeSession(decide: (session: Session) => Decision | Event[]): Session {
    this.session();
    return activeSession(this.change((state) => decide(activeSession(state))));
  }

  /** Reads the files as they are now, and records a change in them. */
  async look(): Promise<Moment & { session: Session }> {
    const tree = await this.treeOf(this.session());
    await excludePrivateFiles(this.root, this.files);
    const session = this.changeSession((known) => (known.tree === tree ? [] : [{ type: "tree-seen", tree }]));
    return { session, tree, now: timestamp(Date.now()), id: randomUUID() };
  }

  /** The session with the files as they are now. It records nothing, so it wakes no session that was left. */
  async peek(): Promise<Session> {
    const session = this.session();
    return { ...session, tree: await this.treeOf(session) };
  }

  /** The files as they are now, less what only the checks have left behind. */
  async treeOf({ leftovers }: Session): Promise<string> {
    const seen = await this.files.tree();
    return leftovers?.seen === seen ? leftovers.countsAs : seen;
  }

  private importOnce(): void {
    if (this.journal.state().opened) return;
    this.journal.transact((state) => {
      if (state.opened) return [];
      const found = readEarlierState(this.root);
      keepOriginals(this.root);
      return [{ key: "opened", event: { type: "opened", found } }];
    });
  }
}

function activeSession({ session, handoff }: State): Session {
  if (session) return session;
  throw new OmsError(
    "No OMS session is active here.",
    `Call the start tool with a goal${handoff ? ", or the resume tool for the saved session" : ""}.`,
  );
}
