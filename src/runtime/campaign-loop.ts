import { decide, refusal } from "../campaign/decide.ts";
import type { Move, Order } from "../campaign/events.ts";
import type { Accepted, GoalRequest } from "../campaign/goal/events.ts";
import { nextGoal } from "../campaign/goal/waiting.ts";
import type { Job } from "../campaign/job/state.ts";
import { ask } from "../campaign/question/kinds.ts";
import { archivePrefix } from "../campaign/queue/archive.ts";
import { type Campaign, liveCampaign, type State } from "../campaign/state.ts";
import type { Boundary, Effect } from "../campaign/steps.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import type { Plan } from "../campaign/verification.ts";
import { messageOf } from "../platform/errors.ts";
import type { CampaignJournal, Facts } from "./facts.ts";

const MAX_STEPS = 40;

type CampaignEffect = Exclude<Effect, { do: "accept" }>;

/** The quick things that an advance does. Each may be cut short at any point, and is then done again from its start. */
export interface World {
  /** Reads what a goal's campaign is sealed with. */
  accept(request: GoalRequest): Promise<Accepted>;
  /** Opens an inert pane for the job, having ended any that it had before. */
  stage(campaign: Campaign, job: Job): Promise<{ pane: string; nonce: string }>;
  /** Ends every job's pane but those that `keep` names by nonce. */
  closePanes(keep: readonly string[]): Promise<void>;
  readPlan(command: string | null): Promise<Plan>;
  moveBranch(campaign: Campaign, ticket: Ticket, commit: string): Promise<void>;
  tidy(campaign: Campaign, ticket: Ticket): Promise<void>;
}

/** Calls `decide` and carries out each step. Nothing else starts work, and only one caller may be in it at a time. */
export class CampaignLoop {
  /** The journal's length when the panes last matched it. */
  private reconciledAt = -1;

  constructor(
    private readonly journal: CampaignJournal,
    private readonly facts: Facts,
    private readonly world: World,
    private readonly now: () => number = Date.now,
  ) {}

  /** Null when the order was taken, or else why not. */
  order(order: Order): string | null {
    return giveOrder(this.journal, order);
  }

  async advance(): Promise<Boundary> {
    this.record(({ wakes, conductorTrouble }) =>
      wakes.sent > wakes.claimed || conductorTrouble ? { type: "wake.claimed", wake: wakes.sent } : null,
    );
    let boundary: Boundary = "step_limit";
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      this.facts.drain();
      const state = this.journal.state();
      const step = decide(state, this.now());
      if (typeof step === "string") {
        boundary = step;
        break;
      }
      // If a fact has come in meanwhile, the move is dropped and decided afresh.
      if ("type" in step) this.record((latest) => (latest.seq === state.seq ? step : null));
      else if (step.do === "accept") await this.start(step.request);
      else await this.perform(state, step);
    }
    await this.reconcile();
    return boundary;
  }

  private record(choose: (state: State) => Move | Accepted | null): void {
    this.journal.transact((state) => {
      const event = choose(state);
      const prefix = event?.type === "ticket.archived" && state.campaign ? archivePrefix(state.campaign) : "move:";
      return event ? [{ key: prefix + (state.seq + 1), event }] : [];
    });
  }

  /** Starts a queued goal. One that cannot start is held, with the reason, for the operator. */
  private async start(request: GoalRequest): Promise<void> {
    const outcome = await this.world
      .accept(request)
      .catch((error): Move => ({ type: "goal.held", id: request.id, reason: messageOf(error) }));
    this.record((latest) => (nextGoal(latest)?.request.id === request.id ? outcome : null));
  }

  private async perform(state: State, effect: CampaignEffect): Promise<void> {
    const campaign = state.campaign as Campaign;
    let outcome: Move;
    try {
      // Git can trip over a worktree that another job is adding or removing, so a person is asked only about a repeat.
      outcome = await this.act(campaign, effect).catch(() => this.act(campaign, effect));
    } catch (error) {
      const ticket = effect.do === "branch" ? effect.ticket.key : null;
      this.record((latest) => {
        const live = liveCampaign(latest);
        return live && ask({ state: latest, campaign: live, now: this.now() }, "fault", messageOf(error), ticket);
      });
      return;
    }
    this.record(() => outcome);
  }

  private async act(campaign: Campaign, effect: CampaignEffect): Promise<Move> {
    switch (effect.do) {
      case "stage":
        return { type: "job.bound", job: effect.job.id, ...(await this.world.stage(campaign, effect.job)) };
      case "stop":
      case "pause":
        await this.world.closePanes(nonces(campaign).filter((nonce) => nonce !== effect.job.nonce));
        return { type: effect.do === "stop" ? "job.stopped" : "job.paused", job: effect.job.id };
      case "seal":
        return { type: "plan.sealed", plan: await this.world.readPlan(effect.command), forAll: true };
      case "branch":
        await this.world.moveBranch(campaign, effect.ticket, effect.commit);
        return { type: "branch.moved", ticket: effect.ticket.key, commit: effect.commit };
      case "tidy":
        await this.world.closePanes(nonces(campaign));
        await this.world.tidy(campaign, effect.ticket);
        return { type: "ticket.tidied", ticket: effect.ticket.key };
    }
  }

  /** Closes every job's pane that the journal no longer binds to a job. */
  private async reconcile(): Promise<void> {
    const { seq, campaign } = this.journal.state();
    if (seq === this.reconciledAt) return;
    await this.world.closePanes(campaign ? nonces(campaign) : []);
    this.reconciledAt = seq;
  }
}

function nonces(campaign: Campaign): string[] {
  return campaign.jobs.flatMap(({ nonce }) => nonce ?? []);
}

export function giveOrder(journal: CampaignJournal, order: Order): string | null {
  let refused: string | null = null;
  journal.transact((state) => {
    refused = refusal(state, order);
    return refused ? [] : [{ key: `order:${state.seq + 1}`, event: order }];
  });
  return refused;
}
