import { chained, copyRows, markSuspect, restoreIfMissing } from "./copies.ts";
import { DamagedJournalError, explainFault } from "./faults.ts";
import { chainHash, type Row, Store } from "./store.ts";

const EVENTS_PER_SNAPSHOT = 20;

export type Recorded<Event> = Event & { seq: number; at: number };

export interface Reducer<State, Event> {
  /** Names the shape of `State`. Change it with that shape, and old snapshots are ignored. */
  name: string;
  initial: State;
  /** Must not change its arguments. `State` must survive JSON. */
  evolve(state: State, event: Recorded<Event>): State;
}

export interface JournalRecord<Event> {
  /** An entry whose key is already in the journal is dropped, which makes every write safe to repeat. */
  key: string;
  event: Event;
}

export interface JournalOptions<State, Event> {
  path: string;
  /** A second file that gets every event before a write returns, and from which a deleted journal comes back. */
  copyPath?: string;
  reducer: Reducer<State, Event>;
  /** Throws on an event that must not be stored. A process that only reads can omit it, and then loads no schema. */
  validate?: (event: Event) => Event;
  now?: () => number;
  /** Throws when the file must not be opened, or made, at `path` any more. */
  beforeOpen?: () => void;
}

interface Position<State> {
  seq: number;
  hash: string;
  state: State;
}

/** An append-only log of events, and the state that they add up to. Any number of processes may share one. */
export class Journal<State, Event> {
  private store: Store | undefined;
  private copy: Store | undefined;
  private position: Position<State> | undefined;

  constructor(private readonly options: JournalOptions<State, Event>) {}

  state(): State {
    return this.using((store) => this.catchUp(store).state);
  }

  count(): number {
    return this.using((store) => store.head().seq);
  }

  recent(count: number): Recorded<Event>[] {
    return this.using((store) => store.last(count).map(decode<Event>));
  }

  /** Every event after `seq`, oldest first. */
  *events(seq = 0): Generator<Recorded<Event>> {
    for (const row of this.using((store) => store).after(seq)) yield decode<Event>(row);
  }

  /** The events whose keys start with `prefix`, oldest first. */
  under(prefix: string): Recorded<Event>[] {
    return this.using((store) => store.under(prefix).map(decode<Event>));
  }

  /** Saves a snapshot if there is none to start from, as after a repair or an upgrade. */
  checkpoint(): void {
    const { name } = this.options.reducer;
    this.using((store) => {
      const { seq, state } = this.catchUp(store);
      if (seq - (store.snapshot(name)?.seq ?? 0) >= EVENTS_PER_SNAPSHOT)
        store.saveSnapshot(name, { seq, state: JSON.stringify(state) });
    });
  }

  /** False when the key was already there. */
  append(key: string, event: Event): boolean {
    return this.transact(() => [{ key, event }]) > 0;
  }

  /** Decides and writes under one lock, so that no other writer comes between. Returns how many were new. */
  transact(decide: (state: State) => readonly JournalRecord<Event>[]): number {
    return this.using((store) => {
      const { position, added } = store.transaction(() => {
        const before = this.catchUp(store);
        const after = decide(before.state).reduce((at, entry) => this.write(store, at, entry), before);
        return { position: after, added: after.seq - before.seq };
      });
      this.position = position;
      if (added > 0) this.updateCopy(store);
      return added;
    });
  }

  close(): void {
    this.store?.close();
    this.copy?.close();
    this.store = this.copy = this.position = undefined;
  }

  private write(store: Store, before: Position<State>, { key, event }: JournalRecord<Event>): Position<State> {
    if (store.has(key)) return before;
    const { reducer, validate, now = Date.now } = this.options;
    const content = { seq: before.seq + 1, key, at: now(), body: JSON.stringify(validate ? validate(event) : event) };
    const row = { ...content, hash: chainHash(before.hash, content) };
    // Evolving first means that an event which the reducer cannot take is never stored.
    const state = reducer.evolve(before.state, decode<Event>(row));
    store.insert(row);
    if (row.seq % EVENTS_PER_SNAPSHOT === 0)
      store.saveSnapshot(reducer.name, { seq: row.seq, state: JSON.stringify(state) });
    return { seq: row.seq, hash: row.hash, state };
  }

  private catchUp(store: Store): Position<State> {
    let position = this.position ?? this.startingPoint(store);
    for (const row of chained(store, position.seq, position.hash)) {
      position = {
        seq: row.seq,
        hash: row.hash,
        state: this.options.reducer.evolve(position.state, decode<Event>(row)),
      };
    }
    this.position = position;
    return position;
  }

  private startingPoint(store: Store): Position<State> {
    const snapshot = store.snapshot(this.options.reducer.name);
    if (!snapshot) return { seq: 0, hash: "", state: this.options.reducer.initial };
    return { seq: snapshot.seq, hash: store.hashAt(snapshot.seq) ?? "", state: JSON.parse(snapshot.state) };
  }

  private updateCopy(store: Store): void {
    const { copyPath } = this.options;
    if (copyPath === undefined) return;
    try {
      if (this.copy?.displaced) this.copy.close();
      if (!this.copy || this.copy.displaced) this.copy = new Store(copyPath);
      copyRows(store, this.copy);
    } catch (error) {
      throw explainFault(error, copyPath);
    }
  }

  /** A journal that is shorter than its copy, or differs from it, has lost events that were acknowledged. */
  compareWithCopy(): void {
    this.using((store) => {
      this.updateCopy(store);
      const head = this.copy?.head();
      if (head && store.hashAt(head.seq) !== head.hash) {
        throw new DamagedJournalError(store.path, `it lacks event ${head.seq}, which its copy has`);
      }
    });
  }

  private using<T>(work: (store: Store) => T): T {
    const { path, copyPath } = this.options;
    try {
      if (this.store?.displaced) this.close();
      if (!this.store) this.options.beforeOpen?.();
      if (!this.store && copyPath !== undefined) restoreIfMissing(path, copyPath);
      this.store ??= new Store(path);
      return work(this.store);
    } catch (error) {
      const fault = explainFault(error, path);
      if (fault instanceof DamagedJournalError) markSuspect(path);
      throw fault;
    }
  }
}

function decode<Event>(row: Row): Recorded<Event> {
  return { ...JSON.parse(row.body), seq: row.seq, at: row.at };
}
