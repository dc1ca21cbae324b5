// The journal and the inbox without the disk. Every write is a point at which the process may die.
import { setAutoFreeze } from "immer";
import { eventSchema } from "../../../src/campaign/events.ts";
import { evolve } from "../../../src/campaign/evolve.ts";
import { initialState } from "../../../src/campaign/state.ts";

// Freezing each state slows a run. The end-to-end tests run with it.
setAutoFreeze(false);

export class Crash extends Error {}

export class MemoryJournal {
  events = [];
  keys = new Set();
  current = initialState;
  snapshot = JSON.stringify(initialState);

  constructor({ now, mayCrash, onEvent }) {
    Object.assign(this, { now, mayCrash, onEvent });
  }

  state() {
    return this.current;
  }

  recent(count) {
    return this.events.slice(this.events.length - count);
  }

  transact(decide) {
    const entries = decide(this.current).filter(({ key }) => !this.keys.has(key));
    if (entries.length === 0) return 0;
    this.mayCrash();
    for (const { key, event } of entries) {
      // `Facts` has parsed the rest already.
      const parsed = /^(move|order):/.test(key) ? eventSchema.parse(event) : event;
      const recorded = Object.assign(parsed, { seq: this.events.length + 1, at: this.now() });
      const before = this.current;
      this.current = evolve(before, recorded);
      this.events.push(recorded);
      this.keys.add(key);
      if (recorded.seq % 50 === 0) this.snapshot = JSON.stringify(this.current);
      this.onEvent(recorded, before);
    }
    this.mayCrash();
    return entries.length;
  }

  /** What a new process would read. */
  fromSnapshot() {
    const state = JSON.parse(this.snapshot);
    return this.events.slice(state.seq).reduce(evolve, state);
  }
}

export class MemoryInbox {
  waiting = [];
  posted = 0;

  post(fact) {
    this.waiting.push([`fact:${this.posted++}`, fact]);
  }

  drain(record) {
    while (this.waiting.length > 0) {
      record(...this.waiting[0]);
      this.waiting.shift();
    }
  }
}
