import { CampaignLoop } from "../../src/runtime/campaign-loop.ts";
import { Facts } from "../../src/runtime/facts.ts";
import { PLAN } from "../tools/simulator/jobs.ts";
import { MemoryInbox, MemoryJournal } from "../tools/simulator/memory.ts";

export const COMMIT = "c".repeat(40);
const BASE = "b".repeat(40);

export const brief = (key, lane = "short", after = []) => ({
  key,
  lane,
  after,
  title: key,
  approach: "So.",
  criteria: ["Works."],
  unseal: [],
});

/** The real loop in a world where every effect succeeds. Each method returns the steps that followed, and the boundary. */
export class Scenario {
  now = 0;
  journal = new MemoryJournal({ now: () => this.now, mayCrash() {}, onEvent() {} });
  facts = new Facts(this.journal, new MemoryInbox());
  loop = new CampaignLoop(
    this.journal,
    this.facts,
    {
      stage: () => ({ pane: "%1", nonce: `n${this.journal.events.length}` }),
      closePanes() {},
      moveBranch() {},
      tidy() {},
    },
    () => this.now,
  );

  /** A campaign that has had its baseline and its advice. */
  static async advised(tickets, { maxParallel = 3, maxVerifications = 2, goal = "Go." } = {}) {
    const scenario = new Scenario();
    scenario.loop.order({
      ...{
        type: "campaign.accepted",
        id: "c",
        goal,
        words: goal,
        branch: "oms/c",
        base: BASE,
        leftOut: { files: [], count: 0 },
      },
      ...{ plan: { ...PLAN, maxParallel }, approvePlan: false, label: null, remote: null, push: "never" },
      rules: {
        ...{
          deadlineMs: 86_400_000,
          retryDelaysMs: [5000, 30_000],
          maxVerifications,
          checksWaitMs: 0,
          tokenBudget: null,
        },
        ...{ claudeOnly: false, signs: false, sharedQueue: false },
      },
    });
    await scenario.advance();
    await scenario.from("baseline", {
      type: "baseline.recorded",
      baseline: { commit: BASE, checks: [], failures: [], excerpt: "", cannotStart: null },
    });
    await scenario.from("advice", { type: "advice.given", advice: { tickets, unrelated_failures: [] } });
    return scenario;
  }

  get campaign() {
    return this.journal.state().campaign;
  }

  async advance() {
    const from = this.journal.events.length;
    this.boundary = await this.loop.advance();
    const steps = this.journal.events.slice(from).map(({ type, kind }) => (kind ? `${type}(${kind})` : type));
    return [...steps, "=>", this.boundary].join(" ");
  }

  fact(fact) {
    this.facts.record(`fact:${this.journal.events.length}`, fact);
    return this.advance();
  }

  /** A fact from the first running job of that kind. */
  from(kind, fact) {
    const { id, nonce } = this.campaign.jobs.find((job) => job.kind === kind && job.status === "running");
    return this.fact({ job: id, nonce, ...fact });
  }

  answer(agreed) {
    this.loop.order({ type: "question.answered", id: this.campaign.questions[0].id, agreed, words: "So." });
    return this.advance();
  }
}
