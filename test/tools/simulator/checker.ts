// The promises, held apart from the rules that keep them. It counts from events and from what really happened.
import assert from "node:assert";
import { evolve } from "../../../src/campaign/evolve.ts";
import { initialState } from "../../../src/campaign/state.ts";

const RESULTS = {
  "worker.reported": "work",
  "grade.given": "grade",
  "reflection.given": "reflect",
  "candidate.committed": "commit",
  "candidate.delivered": "deliver",
};

export class Checker {
  tickets = new Map();
  nonces = new Map();
  results = new Set();
  branchMoves = new Set();
  polls = [];
  consented = false;

  constructor(sim) {
    this.sim = sim;
  }

  ticket(key) {
    if (!this.tickets.has(key))
      this.tickets.set(key, { attempts: 0, followUps: 0, number: 0, commit: null, engine: null });
    return this.tickets.get(key);
  }

  isProven(commit) {
    return this.sim.truth.checked.get(commit) === true && this.sim.truth.graded.get(commit) === true;
  }

  onEvent(event, before) {
    const job = before.campaign?.jobs.find(({ id }) => id === event.job);
    const key = event.ticket ?? job?.ticket;
    if (event.type === "job.bound") this.nonces.set(event.job, event.nonce);
    else if (event.nonce) assert.equal(event.nonce, this.nonces.get(event.job), "only the bound pane speaks for a job");
    if (RESULTS[event.type]) {
      const result = `${key} ${this.ticket(key).number} ${RESULTS[event.type]}`;
      assert(!this.results.has(result), `a result is recorded once: ${result}`);
      this.results.add(result);
    }
    if (/ticket.landed|candidate.integrated/.test(event.type)) this.ticket(key).landed = event.commit;
    this[event.type]?.(event, this.ticket(key), before);
  }

  "attempt.started"({ engine, followUp, ground }, ticket) {
    if (!followUp && ticket.commit) assert(!this.isProven(ticket.commit), "only a failure costs an attempt");
    if (engine) ticket[followUp ? "followUps" : "attempts"]++;
    assert(ticket.attempts <= 3 && ticket.followUps <= 3, "at most three attempts, and three follow-ups");
    Object.assign(ticket, {
      engine,
      number: ticket.number + 1,
      commit: engine ? null : ground.start,
      parent: ground.parents[0],
    });
  }

  "candidate.committed"({ commit }, ticket) {
    ticket.commit = commit;
    this.sim.truth.parents.set(commit, ticket.parent);
  }

  "job.requested"({ kind, engine }, ticket, { campaign }) {
    if (kind === "grade" && !campaign.rules.claudeOnly)
      assert.notEqual(engine, ticket.engine, "the opposite engine grades");
  }

  "ticket.ended"({ outcome }, ticket) {
    if (outcome === "done")
      assert(this.isProven(ticket.commit), "done implies a passed check and grade of that commit");
  }

  "question.answered"({ id, agreed }, _, { campaign }) {
    if (campaign.questions.find((question) => question.id === id).kind === "push") this.consented = agreed;
  }

  "queue.polled"({ result }) {
    this.polls.push(result);
  }

  "campaign.ended"({ ending }, _, { campaign }) {
    if (ending !== "completed") return;
    if (campaign.queue)
      return assert.deepEqual(this.polls.slice(-2), ["empty", "empty"], "a queue ends on two empty polls");
    const result = this.sim.branches.get(campaign.branch);
    assert(this.isProven(result), "the branch of a completed goal holds a proven commit");
    const history = [];
    for (let commit = result; commit; commit = this.sim.truth.parents.get(commit)) history.push(commit);
    for (const { kind, key, phase } of campaign.tickets) {
      if (kind === "part" && phase.name === "done")
        assert(history.includes(this.ticket(key).landed), "no landed part is lost");
    }
  }

  onStage({ engine }, { parked }) {
    assert(!(parked[engine]?.until > this.sim.clock), "nothing starts on a parked engine");
  }

  onPanes(panes, campaign) {
    const workers = panes.filter(({ kind, acted, over }) => kind === "work" && acted && !over).map(({ job }) => job);
    assert.equal(new Set(workers).size, workers.length, "one live pane a worker");
    const live = campaign.jobs.filter(({ status }) => status === "running");
    const working = live.filter(({ kind }) => kind === "work").map(({ ticket }) => ticket);
    assert.equal(new Set(working).size, working.length, "one live worker a ticket");
    assert(
      new Set(live.map(({ ticket }) => ticket)).size <= campaign.plan.maxParallel,
      "at most max_parallel tickets at once",
    );
  }

  onBranchMove(branch, commit) {
    assert(this.sim.truth.checked.get(commit), "a branch holds only a verified commit");
    assert(!this.branchMoves.has(branch + commit), "a branch moves to a commit once");
    this.branchMoves.add(branch + commit);
  }

  onPush(commit) {
    assert(this.isProven(commit) && this.consented, "only a proven commit is pushed, and only with consent");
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
