import { type CampaignEvent, type Fact, factSchema } from "../campaign/events.ts";
import { isStale } from "../campaign/job/rules.ts";
import type { State } from "../campaign/state.ts";
import type { Journal } from "../journal/journal.ts";
import type { Inbox } from "./inbox.ts";

export type CampaignJournal = Pick<Journal<State, CampaignEvent>, "state" | "transact">;

/** The journal as jobs, the observer and the watchdog get it. They can read it and add facts, but cannot start work. */
export class Facts {
  readonly #journal: CampaignJournal;

  constructor(
    journal: CampaignJournal,
    readonly inbox: Inbox,
  ) {
    this.#journal = journal;
  }

  state(): State {
    return this.#journal.state();
  }

  /** False for a fact that is already there, or stale. */
  record(key: string, fact: Fact): boolean {
    const event = factSchema.parse(fact);
    return this.#journal.transact((state) => (isStale(state, event) ? [] : [{ key, event }])) > 0;
  }

  drain(): void {
    this.inbox.drain((key, fact) => this.record(key, fact));
  }
}
