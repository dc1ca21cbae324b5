// Runs the invariants after each event, and watches the few things that happen in the world with no event.
import assert from "node:assert";
import { evolve } from "../../../src/campaign/evolve.ts";
import { initialState } from "../../../src/campaign/state.ts";
import { GateWatch } from "./gate-invariants.ts";
import { History } from "./history.ts";
import { checkInvariants } from "./invariants.ts";

export class Checker {
  history = new History();
  gate = new GateWatch();
  branchMoves = new Set();

  constructor(sim) {
    this.sim = sim;
  }

  /** The queued goals, oldest first, and those that the operator has told to start. */
  queued = [];
  released = new Set();

  onGoals({ type, id }, { campaign, waiting }) {
    if (type === "goal.queued") this.queued.push(id);
    if (type === "goal.released" || (type === "goal.queued" && campaign.end)) this.released.add(id);
    if (type === "campaign.accepted" && campaign) {
      assert(campaign.end && this.queued.includes(id), "a queued goal starts once, and only when no campaign runs");
      const first = waiting.find(({ held }) => !held).request.id;
      const isItsTurn = campaign.end.ending === "completed" && id === first;
      assert(isItsTurn || this.released.has(id), "and in its turn after a completed one, or at the operator's word");
    }
    if (type === "campaign.accepted" || type === "goal.cancelled")
      this.queued = this.queued.filter((one) => one !== id);
  }

  onEvent(event, earlier, after) {
    this.onGoals(event, earlier);
    assert.deepEqual(
      after.waiting.map(({ request }) => request.id),
      this.queued,
      "no queued goal is lost",
    );
    const isNew = event.type === "campaign.accepted";
    if (isNew)
      Object.assign(this, { history: new History([...after.waived, ...after.knownFlakes]), gate: new GateWatch() });
    const before = isNew ? { ...earlier, campaign: null } : earlier;
    this.gate.onEvent(event, before, after, this.history);
    checkInvariants({ event, before, after, history: this.history, world: this.sim });
    this.history.add(event, before, after);
  }

  onStage({ engine }, { parked }) {
    assert(!(parked[engine]?.until > this.sim.clock), "nothing starts on a parked engine");
  }

  onPanes(panes) {
    const workers = panes.filter(({ kind, acted, over }) => kind === "work" && acted && !over).map(({ job }) => job);
    assert.equal(new Set(workers).size, workers.length, "one live pane a worker");
  }

  onBranchMove(branch, commit) {
    assert(this.sim.truth.checked.get(commit), "a branch holds only a verified commit");
    assert(!this.branchMoves.has(branch + commit), "a branch moves to a commit once");
    this.branchMoves.add(branch + commit);
  }

  onPush(commit) {
    assert(this.sim.isProven(commit) && this.history.mayPush, "only a proven commit is pushed, and only with consent");
  }

  atEnd(journal, panes) {
    assert(journal.state().campaign.end, "every run ends once the faults do");
    assert.deepEqual(panes, [], "no pane outlives its campaign");
    assert.equal(
      JSON.stringify(journal.fromSnapshot()),
      JSON.stringify(journal.events.reduce(evolve, initialState)),
      "snapshot equals replay",
    );
  }
}
