import { existsSync } from "node:fs";
import type { CampaignEvent } from "../campaign/events.ts";
import { campaignReducer } from "../campaign/evolve.ts";
import { everyCampaign } from "../campaign/goal/history.ts";
import { archivePrefix } from "../campaign/queue/archive.ts";
import { initialState, NO_ARCHIVE, type State } from "../campaign/state.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import { Journal } from "../journal/journal.ts";
import { OmsError } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { isSessionLive, socketPath } from "../tmux/address.ts";
import { diskUseFile, journalPaths, mayHaveBranch, type Repository, requireInPlace } from "../workspace/repository.ts";
import { happenings } from "./happenings.ts";
import {
  type CampaignView,
  listedTickets,
  type TicketView,
  viewCampaign,
  viewPulls,
  viewTicket,
  viewWaiting,
} from "./view.ts";

const RECENT_EVENTS = 8;
/** Most events are bookkeeping, so it takes more of them to find a few worth telling. */
const SEARCHED_EVENTS = 40;

export interface Status {
  schema: 1;
  campaign: CampaignView | null;
  tickets: TicketView[];
  queued_goals: ReturnType<typeof viewWaiting>;
  pull_requests: ReturnType<typeof viewPulls>;
  journal: {
    events: number;
    recent: { seq: number; at: string; type: string; subject: string | null }[];
    lately: { at: string; text: string }[];
  };
  session: { live: boolean; socket: string };
  watchdog: { last_repair: { at: string; what: string } | null };
  disk_bytes: number | null;
}

/** Reads only, and makes no journal where there is none. */
export class StatusReader {
  private readonly journal: Journal<State, CampaignEvent>;

  constructor(readonly repository: Repository) {
    this.journal = new Journal<State, CampaignEvent>({
      ...journalPaths(repository),
      reducer: campaignReducer,
      beforeOpen: () => requireInPlace(repository),
    });
  }

  private get exists(): boolean {
    return Object.values(journalPaths(this.repository)).some((path) => existsSync(path));
  }

  state(): State {
    if (!this.exists) return initialState;
    const state = this.journal.state();
    // SQLite takes an emptied file for a new one.
    if (state.seq === 0) this.journal.compareWithCopy();
    return state;
  }

  /** The state as a campaign left it, from that campaign's own events. `id` may be the start of one. */
  stateOf(id: string): State {
    const state = this.state();
    const [past, other] = everyCampaign(state).filter((one) => one.id.startsWith(id));
    if (!past || other)
      throw new OmsError(`The id ${id} matches no campaign, or more than one.`, "`oms status --history` lists them.");
    if (past.id === state.campaign?.id) return state;
    let replayed = initialState;
    for (const event of this.journal.events(past.firstSeq - 1)) {
      if (event.seq > past.lastSeq) break;
      replayed = campaignReducer.evolve(replayed, event);
    }
    // The conductor's totals run on from one campaign to the next.
    return {
      ...replayed,
      campaign: replayed.campaign && { ...replayed.campaign, conductorTokens: past.conductorTokens },
    };
  }

  /** The names of the attachments that the operator has taken back after event `seq`. */
  removedAttachments(seq: number): string[] {
    const names: string[] = [];
    for (const event of this.journal.events(seq)) if (event.type === "attachment.removed") names.push(event.name);
    return names;
  }

  /** The state with its archived tickets put back, which takes time in proportion to them. */
  wholeState(state = this.state()): State {
    const { campaign } = state;
    if (!campaign || campaign.archive.count === 0) return state;
    const archived = this.journal
      .under(archivePrefix(campaign))
      .flatMap((event) => (event.type === "ticket.archived" && event.seq <= state.seq ? [event.record] : []));
    const tickets = [...(archived as unknown as Ticket[]), ...campaign.tickets];
    return { ...state, campaign: { ...campaign, tickets, archive: NO_ARCHIVE } };
  }

  /** The operator may delete the result's branch at any time after the campaign has ended. */
  private withoutLostBranch(view: CampaignView): CampaignView {
    if (view.branch === null || mayHaveBranch(this.repository, view.branch)) return view;
    const gone = `The branch ${view.branch} no longer exists. To get it back: git branch ${view.branch} ${view.commit}`;
    return { ...view, branch: null, commands: null, caveats: [gone, ...view.caveats] };
  }

  status(now = Date.now(), state = this.state()): Status {
    const { campaign, lastRepair } = state;
    const moment = { state, now, attended: isSessionLive(this.repository) };
    const newest = this.exists ? this.journal.recent(SEARCHED_EVENTS).filter(({ seq }) => seq <= state.seq) : [];
    const recent = newest.slice(-RECENT_EVENTS).map((event) => ({
      seq: event.seq,
      at: new Date(event.at).toISOString(),
      type: event.type,
      subject: "ticket" in event ? event.ticket : "job" in event ? event.job : null,
    }));
    const view = campaign && this.withoutLostBranch(viewCampaign(moment, campaign));
    // No order reaches a campaign that another has replaced.
    if (view?.remedies.length && view.id !== this.state().campaign?.id) view.remedies = [];
    return {
      schema: 1,
      campaign: view,
      tickets: campaign ? listedTickets(campaign).map((ticket) => viewTicket(moment, campaign, ticket)) : [],
      queued_goals: viewWaiting(state),
      pull_requests: viewPulls(state),
      journal: { events: state.seq, recent, lately: happenings(newest, campaign?.tickets.length !== 1) },
      session: { live: moment.attended, socket: socketPath(this.repository) },
      watchdog: { last_repair: lastRepair && { at: new Date(lastRepair.at).toISOString(), what: lastRepair.what } },
      disk_bytes: Number(readIfPresent(diskUseFile(this.repository))) || null,
    };
  }
}
