// One campaign on the real reducer, loop, waker and recovery, in a world where everything else is dice.

import { openOffers } from "../../../src/campaign/attachment/state.ts";
import { nextGoal } from "../../../src/campaign/goal/waiting.ts";
import { conductorNeedsHuman } from "../../../src/campaign/job/retries.ts";
import { QUESTIONS } from "../../../src/campaign/question/kinds.ts";
import { admissionLimit, pollToRecord } from "../../../src/campaign/queue/rules.ts";
import { branchOf, freshKey, goalTicket, liveCampaign } from "../../../src/campaign/state.ts";
import { isOpen } from "../../../src/campaign/ticket/state.ts";
import { Waker } from "../../../src/conductor/waker.ts";
import { CampaignLoop } from "../../../src/runtime/campaign-loop.ts";
import { Facts } from "../../../src/runtime/facts.ts";
import { Recovery } from "../../../src/watchdog/recovery.ts";
import { Checker } from "./checker.ts";
import { PLAN, stepJob, verification } from "./jobs.ts";
import { Crash, MemoryInbox, MemoryJournal } from "./memory.ts";
import { resumedTerms, seeLeftPull, takeUpOffer } from "./pulls.ts";
import { seeded } from "./random.ts";
import { revisedTerms, sendNotes } from "./revisions.ts";

const MAX_CALM_TICKS = 20_000;
const HOUR_MS = 3_600_000;

export class Simulation {
  clock = 0;
  steady = 0;
  serial = 0;
  stormy = false;
  panes = [];
  /** Panes that were ended, whose last words may still arrive. */
  ghosts = [];
  wakes = [];
  branches = new Map();
  truth = { checked: new Map(), graded: new Map(), parents: new Map() };

  /** With `routineWakes` the session takes each wake, and without, a model that can fail or be parked. */
  constructor(seed, routineWakes = seed % 2 === 0) {
    const random = seeded(seed);
    Object.assign(this, { random, routineWakes, checker: new Checker(this), inbox: new MemoryInbox() });
    Object.assign(this, {
      skill: random.pick([0.3, 0.6, 0.85, 0.95]),
      queuesGoals: random.chance(0.1),
      revises: random.chance(0.2),
      answers: random.chance(0.1),
      parts: random.pick([1, 1, 2, 4]),
      issues: random.chance(0.25) ? 1 + random.below(3) : null,
    });
    this.journal = new MemoryJournal({
      now: () => this.clock,
      mayCrash: () => this.mayCrash(),
      onEvent: (...args) => this.onEvent(...args),
    });
    this.facts = new Facts(this.journal, this.inbox);
    this.startProcesses();
  }

  faulty(odds) {
    return this.stormy && this.random.chance(odds);
  }

  /** Once it has died, a process can do nothing more, whatever it catches. */
  mayCrash() {
    this.dead ||= this.faulty(0.01);
    if (this.dead) throw new Crash();
  }

  /** The loop would take a broken promise for a fault of the world, so it is kept to be thrown again. */
  check(work) {
    try {
      work();
    } catch (error) {
      this.broken ??= error;
    }
  }

  onEvent(event, before) {
    const after = this.journal.state();
    if (event.type === "candidate.committed") {
      const { ticket } = before.campaign.jobs.find(({ id }) => id === event.job);
      const { attempts } = before.campaign.tickets.find(({ key }) => key === ticket);
      const [parent] = attempts.at(-1).startPoint.parents;
      if (parent !== event.commit) this.truth.parents.set(event.commit, parent);
    }
    this.check(() => this.checker.onEvent(event, before, after));
  }

  isProven(commit) {
    const { checked, graded } = this.truth;
    return checked.get(commit) === true && graded.get(commit) === true && !this.checker.gate.refused.has(commit);
  }

  historyOf(commit) {
    return commit ? [commit, ...this.historyOf(this.truth.parents.get(commit))] : [];
  }

  /** Takes up a journal from elsewhere, whose word on its commits is believed. From here on every attempt passes. */
  resume(events) {
    for (const { seq, at, ...event } of events) {
      this.clock = at;
      const { campaign } = this.journal.state();
      const ticket = campaign?.tickets.find(
        ({ key }) => key === campaign.jobs.find(({ id }) => id === event.job)?.ticket,
      );
      if (event.verification) this.truth.checked.set(event.verification.commit, event.verification.verdict === "pass");
      if (event.grade) this.truth.graded.set(ticket.attempts.at(-1).commit, event.grade.verdict === "pass");
      if (event.type === "candidate.integrated") {
        this.truth.checked.set(event.commit, true);
        this.truth.parents.set(event.commit, campaign.tickets[0].head);
      }
      this.journal.transact(() => [{ key: `earlier:${seq}`, event }]);
    }
    Object.assign(this, { skill: 1, answers: false, issues: 0, serial: 1e6 });
    this.restartSession();
  }

  newCommit(parent) {
    const commit = (++this.serial).toString(16).padStart(40, "0");
    this.truth.parents.set(commit, parent);
    return commit;
  }

  startProcesses() {
    this.dead = false;
    this.loop = new CampaignLoop(this.journal, this.facts, this.world(), () => this.clock);
    this.waker = new Waker(this.facts, (wake) => {
      // Lost, or repeated.
      for (let copies = this.faulty(0.2) ? this.random.pick([0, 2]) : 1; copies > 0; copies--) this.wakes.push(wake);
      return true;
    });
    this.recovery = new Recovery(this.facts, HOUR_MS / 2);
  }

  /** Each effect can die before or after it acts, can fail, and lets the jobs run on meanwhile. */
  world() {
    const effect =
      (act) =>
      async (...args) => {
        this.mayCrash();
        this.refusing = this.faulty(this.refusing ? 0.5 : 0.01);
        if (this.refusing) throw new Error("The world said no.");
        const result = act(...args);
        if (this.random.chance(0.2)) this.stepPane();
        this.mayCrash();
        return result;
      };
    return {
      accept: effect(({ id, goal, resumesPull, revises }) => {
        if (this.faulty(0.2)) throw new Error("The world said no.");
        const terms = { ...this.terms, id, goal, branch: `oms/${id}`, label: null, base: this.newCommit() };
        const question = resumesPull === undefined && !revises && this.random.chance(0.5) ? terms.question : undefined;
        return { ...terms, question, ...resumedTerms(this, resumesPull), ...revisedTerms(this, revises) };
      }),
      stage: effect((_, job) => {
        this.check(() => this.checker.onStage(job, this.journal.state()));
        this.closePanes((pane) => pane.job === job.id);
        this.panes.push({ job: job.id, kind: job.kind, nonce: `n${++this.serial}`, acted: false, over: false });
        return { pane: "%1", nonce: `n${this.serial}` };
      }),
      closePanes: effect((keep) => this.closePanes(({ nonce }) => !keep.includes(nonce))),
      readPlan: effect(() => ({ ...PLAN, maxParallel: this.journal.state().campaign.plan.maxParallel })),
      moveBranch: effect((campaign, ticket, commit) => {
        const branch = branchOf(campaign, ticket);
        if (this.branches.get(branch) !== commit) this.check(() => this.checker.onBranchMove(branch, commit));
        this.branches.set(branch, commit);
      }),
      tidy: effect(() => {}),
    };
  }

  closePanes(chosen) {
    this.ghosts.push(...this.panes.filter(chosen));
    this.panes = this.panes.filter((pane) => !chosen(pane));
  }

  stepPane() {
    const pane = this.random.pick(this.panes.filter(({ over, hung }) => !over && !hung));
    const { campaign } = this.journal.state();
    const job = pane && campaign.jobs.find(({ nonce, status }) => nonce === pane.nonce && status === "running");
    // A real job knows what it has posted. This one reads it from the journal, so it waits for that.
    if (!job || this.inbox.waiting.some(([, { nonce }]) => nonce === pane.nonce)) return;
    pane.acted = true;
    for (const fact of stepJob(this, campaign, job)) {
      this.inbox.post(fact.type === "engine.parked" ? fact : { ...fact, job: job.id, nonce: job.nonce });
      pane.over =
        !/^(job\.(conversing|active|held|noticed)|unseal\.requested|candidate\.committed|engine\.parked)$/.test(
          fact.type,
        );
      if (pane.over && fact.type !== "worker.reported") this.closePanes((other) => other === pane);
    }
  }

  /** A ghost claims a pass that nobody earned. */
  haunt() {
    const { campaign } = this.journal.state();
    const ghost = this.random.pick(this.ghosts);
    const job = ghost && campaign.jobs.find(({ id }) => id === ghost.job);
    const commit = job && campaign.tickets.find(({ key }) => key === job.ticket).attempts.at(-1)?.commit;
    if (!commit || job.nonce === ghost.nonce) return;
    const lie =
      job.kind === "grade"
        ? { type: "grade.given", grade: { verdict: "pass", summary: "Boo.", findings: [] } }
        : { type: "candidate.verified", verification: verification(commit, "pass") };
    this.inbox.post({ ...lie, job: job.id, nonce: ghost.nonce });
  }

  async conduct() {
    if (this.wakes.length === 0) return;
    this.wakes.splice(this.random.below(this.wakes.length), 1);
    if (!this.routineWakes && this.faulty(0.05))
      return this.inbox.post({
        type: "conductor.interrupted",
        cause: this.random.pick(["outage", "login"]),
        message: "Down.",
      });
    if (this.random.chance(0.05))
      this.inbox.post({ type: "conductor.used", session: "s", tokens: { input: this.serial, output: 0 } });
    await this.loop.advance();
  }

  async operate() {
    const state = this.journal.state();
    const { questions, tickets } = state.campaign;
    const question = this.random.pick(questions);
    const ticket = this.random.pick(tickets)?.key;
    const words = "So be it.";
    if (question)
      this.loop.order({
        type: "question.answered",
        id: question.id,
        words,
        agreed: !QUESTIONS[question.kind].yesOrNo || !this.faulty(0.2),
      });
    const blocked = tickets.find(({ phase }) => phase.name === "blocked" && !phase.revivedAs)?.key;
    if (blocked && this.faulty(0.5))
      this.loop.order({
        type: "ticket.revived",
        ticket: blocked,
        key: freshKey(state.campaign, blocked),
        edits: this.random.chance(0.5) ? this.newCommit() : null,
        words,
      });
    takeUpOffer(this);
    if (this.revises) sendNotes(this);
    if (this.queuesGoals && this.faulty(0.3)) this.loop.order({ ...this.orderAboutGoals(state), words });
    if (openOffers(state).length > 0) {
      const decided = [{ name: "a.md", mediaType: "text/plain", bytes: 1, digest: "d".repeat(64) }];
      this.loop.order({ type: "attachment.decided", decided, words });
    } else this.loop.order({ type: "attachment.removed", name: "a.md", words });
    if (ticket && this.faulty(0.08)) {
      const steering = [
        ...Array(4).fill({ type: "ticket.guided", ticket }),
        { type: "ticket.revived", ticket, key: freshKey(state.campaign, ticket), edits: null },
        { type: "ticket.dropped", ticket },
        ...Array(2).fill({
          type: "ticket.replanned",
          ticket,
          files: this.random.chance(0.7) ? this.newCommit() : null,
        }),
        { type: "ticket.replanned", ticket: goalTicket(state.campaign)?.key ?? ticket, files: null },
        { type: "engines.unparked" },
        { type: "ticket.guided", ticket, attachments: [{ name: "a.md", problem: "Mentioned.", offered: "/a.md" }] },
        ...Array(2).fill({ type: "checks.disputed" }),
        { type: "deadline.extended", byMs: HOUR_MS },
        ...(this.random.chance(0.3) ? [{ type: "campaign.stopped" }] : []),
      ];
      this.loop.order({ ...this.random.pick(steering), words });
      await this.loop.advance();
    } else if (conductorNeedsHuman(state)) await this.loop.advance();
  }

  orderAboutGoals({ waiting, seq }) {
    const id = this.random.pick(waiting)?.request.id;
    if (waiting.length > 1 || (id && this.random.chance(0.4)))
      return { type: this.random.pick(["goal.released", "goal.cancelled"]), id };
    const options = { label: null, pullRequest: false, approvePlan: false };
    const startFrom = this.random.pick(["head", "last_result"]);
    return { type: "goal.queued", id: `g${seq}`, goal: `Go ${seq}.`, startFrom, ...options };
  }

  isOver() {
    const state = this.journal.state();
    return state.campaign.end !== null && !nextGoal(state);
  }

  poll() {
    const record = (fact) => fact && this.facts.record(`github:${++this.serial}`, fact);
    seeLeftPull(this);
    const campaign = liveCampaign(this.journal.state());
    if (!campaign) return;
    if (this.faulty(0.2))
      return record(
        pollToRecord(campaign, { result: "failed", notes: ["Down."], needsHuman: this.random.chance(0.2) }),
      );
    for (const one of campaign.tickets) {
      const { key: ticket, pull, issue, phase } = one;
      if (pull && this.faulty(0.15))
        record({
          type: "pull.feedback",
          ticket,
          kind: this.random.pick(["check", "review", "conflict"]),
          text: this.newCommit().padStart(64, "0"),
          subject: `s${this.random.below(8)}`,
        });
      if (pull?.checks === "pending" && this.random.chance(0.5)) {
        const now = this.faulty(0.1) ? { checks: "closed", merged: this.random.chance(0.5) } : { checks: "settled" };
        record({ type: "pull.changed", ticket, head: pull.pushed, ci: { summary: "1 passed", isClean: true }, ...now });
      }
      if (issue && phase.name === "blocked" && !phase.notified) record({ type: "issue.notified", ticket });
      if (issue && isOpen(one) && this.faulty(0.02)) record({ type: "issue.withdrawn", ticket, reason: "Closed." });
    }
    if (!campaign.queue && campaign.hasWaited) this.issues = null;
    const empty = !this.issues;
    if (this.issues && admissionLimit(campaign) > 0) {
      const number = this.issues;
      record({
        type: "issue.admitted",
        key: `issue-${number}`,
        title: "An issue",
        issue: { number, url: "", body: "0".repeat(64), labelEvent: number, branch: `oms/${number}` },
      });
      this.issues--;
    }
    record(
      pollToRecord(liveCampaign(this.journal.state()), {
        result: empty ? "empty" : "waiting",
        notes: [],
        needsHuman: false,
      }),
    );
  }

  async watch() {
    await this.recovery.noticeDeadPanes(async () => this.panes.map(({ nonce }) => nonce));
    this.recovery.noticeStalls(this.steady);
  }

  /** A detach or a reboot, and then bare `oms`. */
  restartSession() {
    const { stormy } = this;
    this.closePanes(() => true);
    Object.assign(this, {
      stormy: false,
      wakes: [],
      clock: this.clock + (this.random.chance(0.05) ? 30 * HOUR_MS : 1000),
    });
    this.journal.current = this.journal.fromSnapshot();
    this.startProcesses();
    this.facts.drain();
    this.facts.record(`session:${++this.serial}`, { type: "session.started", routineWakes: this.routineWakes });
    this.stormy = stormy;
  }

  misfortune() {
    const pane = this.random.pick(this.panes);
    const kind = this.random.below(6);
    if (kind === 0) this.restartSession();
    if (kind === 1) this.closePanes((other) => other === pane);
    if (kind === 2 && pane) pane.hung = true;
    if (kind === 3 || kind === 4) this.haunt();
    if (kind === 5) {
      const jumpMs = this.random.pick([-HOUR_MS, HOUR_MS, 30 * HOUR_MS]);
      this.clock += jumpMs;
      this.facts.record(`resumed:${++this.serial}`, { type: "session.resumed", jumpMs });
    }
  }

  async tick() {
    const before = this.journal.state();
    const idle =
      this.panes.every(({ over, hung }) => over || hung) && this.wakes.length + this.inbox.waiting.length === 0;
    const elapsedMs = this.random.below(idle ? 60_000 : 2000);
    this.clock += elapsedMs;
    this.steady += elapsedMs;
    try {
      if (this.faulty(0.06)) this.misfortune();
      const roll = this.random.below(12);
      if (roll < 3) this.stepPane();
      else if (roll < 6) {
        this.facts.drain();
        this.waker.tick(this.clock, this.steady);
      } else if (roll < 9) await this.conduct();
      else if (roll === 9) await this.operate();
      else if (roll === 10) await this.watch();
      else this.poll();
    } catch (error) {
      if (!(error instanceof Crash) && error.message !== "The world said no.") throw error;
      if (this.random.chance(0.5)) this.restartSession();
      else this.startProcesses();
    }
    if (this.broken) throw this.broken;
    if (this.journal.state() !== before) this.checker.onPanes(this.panes);
  }

  async run() {
    const { random } = this;
    const pushes = this.issues !== null || random.chance(0.2);
    this.terms = {
      ...{
        type: "campaign.accepted",
        id: "c",
        goal: "Go.",
        words: "Go.",
        branch: "oms/c",
        base: this.newCommit(),
        remote: null,
      },
      leftOut: { files: [], count: 0 },
      plan: {
        ...PLAN,
        checks: random.chance(0.03) ? [] : PLAN.checks,
        maxParallel: 1 + random.below(3),
        proof: random.pick(["gate", "gate", "gate", "gate", "report", "off"]),
      },
      approvePlan: random.chance(0.25),
      ...(this.answers && this.issues === null && random.chance(0.4) && { question: { branch: null } }),
      label: this.issues === null ? null : "ready",
      push: pushes ? random.pick(["ask", "ask", "allowed"]) : "never",
      rules: {
        ...{ deadlineMs: 24 * HOUR_MS, retryDelaysMs: [5000, 30_000], checksWaitMs: HOUR_MS, sharedQueue: false },
        ...{ maxVerifications: 1 + random.below(2), tokenBudget: random.chance(0.1) ? 300 : null },
        ...{ claudeOnly: random.chance(0.1), signs: random.chance(0.2), proofGate: random.chance(0.9) },
        keptEndedTickets: random.pick([0, 1, 30]),
      },
    };
    this.loop.order(this.terms);
    this.facts.record("session:0", { type: "session.started", routineWakes: this.routineWakes });
    this.stormy = true;
    for (let ticks = random.below(800); ticks > 0 && !(this.isOver() && random.chance(0.02)); ticks--)
      await this.tick();
    this.stormy = false;
    return this.finish();
  }

  async finish() {
    // The deadline would end any run, so it is moved out of the way: this one must end by its own rules.
    if (!this.isOver()) this.loop.order({ type: "deadline.extended", words: "More.", byMs: 1e6 * HOUR_MS });
    for (let ticks = 0; ticks < MAX_CALM_TICKS && !this.isOver(); ticks++) await this.tick();
    await this.loop.advance();
    this.checker.atEnd(this.journal, this.panes);
    return this.journal.events;
  }
}

/** Throws an error that names the seed, and carries the run's events. */
export async function simulate(seed, routineWakes) {
  const simulation = new Simulation(seed, routineWakes);
  try {
    return await simulation.run();
  } catch (cause) {
    throw Object.assign(
      new Error(
        `Seed ${seed}: ${cause.message}\nReplay it: npm run simulate -- --from ${seed} --seeds 1 --turns ${simulation.routineWakes ? "when_needed" : "every_wake"}`,
        { cause },
      ),
      { events: simulation.journal.events },
    );
  }
}
