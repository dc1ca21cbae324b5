import { CampaignLoop } from "../../src/runtime/campaign-loop.ts";
import { Facts } from "../../src/runtime/facts.ts";
import { PLAN } from "../tools/simulator/jobs.ts";
import { MemoryInbox, MemoryJournal } from "../tools/simulator/memory.ts";
import { resumed } from "../tools/simulator/pulls.ts";
import { revised } from "../tools/simulator/revisions.ts";

export const COMMIT = "c".repeat(40);
export const BASE = "b".repeat(40);

export const brief = (key, lane = "short", after = []) => ({
  key,
  lane,
  after,
  title: key,
  approach: "So.",
  criteria: ["Works."],
  unseal: [],
  proof: { required: false, reason: "A refactor." },
});

/** The real loop in a world where every effect succeeds. Each method returns the steps that followed, and the boundary. */
export class Scenario {
  now = 0;
  commits = 0;
  /** What the loop has recorded. */
  moves = [];

  constructor(journal = new MemoryJournal({ now: () => this.now, mayCrash() {}, onEvent() {} })) {
    this.journal = journal;
    this.facts = new Facts(journal, new MemoryInbox());
    const world = {
      accept: async ({ id, goal, resumesPull, revises }) => {
        if (revises) return { ...this.terms, id, ...revised(journal.state(), revises, true) };
        const pull = journal.state().pulls.find(({ number }) => number === resumesPull);
        return {
          ...this.terms,
          question: undefined,
          ...(!pull && { branch: `oms/${id}` }),
          id,
          goal,
          ...(pull && { resumes: resumed(pull, this.newCommit()) }),
        };
      },
      stage: () => ({ pane: "%1", nonce: `n${journal.state().seq}` }),
      closePanes() {},
      readPlan: (command) => ({ ...PLAN, checks: [{ ...PLAN.checks[0], run: command ?? "the detected command" }] }),
      moveBranch() {},
      tidy() {},
    };
    this.loop = new CampaignLoop(journal, this.facts, world, () => this.now);
  }

  accept({
    maxParallel = 3,
    maxVerifications = 2,
    goal = "Go.",
    approvePlan = false,
    push = "never",
    label = null,
    proof = "gate",
    older = false,
    question = false,
    base = BASE,
    tokenBudget = null,
    unchecked = false,
  } = {}) {
    this.terms = {
      ...{ type: "campaign.accepted", id: "c", goal, words: goal, branch: "oms/c", base, remote: null },
      ...{
        leftOut: { files: [], count: 0 },
        plan: { ...PLAN, ...(unchecked && { checks: [] }), maxParallel, proof },
        approvePlan,
        label,
        push,
      },
      ...(question && { question: { branch: null } }),
      rules: {
        ...{ deadlineMs: 86_400_000, retryDelaysMs: [5000, 30_000], maxVerifications, checksWaitMs: 3_600_000 },
        ...{ tokenBudget: tokenBudget && Number(tokenBudget), claudeOnly: false, signs: false, sharedQueue: false },
        ...(!older && { proofGate: true }),
      },
    };
    return this.order(this.terms);
  }

  /** A campaign that has had its baseline and its advice. */
  static async advised(tickets, options) {
    const scenario = new Scenario();
    await scenario.accept(options);
    await scenario.from("baseline", {
      type: "baseline.recorded",
      baseline: { commit: scenario.terms.base, checks: [], failures: [], excerpt: "", cannotStart: null },
    });
    const advice = { change: options?.change, tickets, unrelated_failures: [] };
    await scenario.from("advice", { type: "advice.given", advice });
    return scenario;
  }

  get campaign() {
    return this.journal.state().campaign;
  }

  async advance() {
    const from = this.journal.state().seq;
    this.boundary = await this.loop.advance();
    const moves = this.journal.recent(this.journal.state().seq - from);
    this.moves.push(...moves);
    const steps = moves.map(({ type, kind }) => (kind ? `${type}(${kind})` : type));
    return [...steps, "=>", this.boundary].join(" ");
  }

  newCommit() {
    return `c${String(++this.commits).padStart(6, "0")}`.padEnd(40, "0");
  }

  order(order) {
    const refused = this.loop.order(order);
    if (refused) throw new Error(refused);
    return this.advance();
  }

  fact(fact) {
    this.facts.record(`fact:${this.journal.state().seq}`, fact);
    return this.advance();
  }

  /** A fact from the first running job of that kind, for `ticket` if one is named. */
  from(kind, fact, ticket) {
    const { id, nonce } = this.campaign.jobs.find(
      (job) => job.kind === kind && job.status === "running" && job.ticket === (ticket ?? job.ticket),
    );
    return this.fact({ job: id, nonce, ...fact });
  }

  answer(agreed, words = "So.") {
    return this.order({ type: "question.answered", id: this.campaign.questions[0].id, agreed, words });
  }
}
