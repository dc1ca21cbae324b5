// The gate's promises: nothing that owes a proof passes without one or a yes, and nothing else is failed for lacking one.
import assert from "node:assert";

export class GateWatch {
  /** Ticket keys whose first advice called for a proof. */
  required = new Set();
  /** Commits whose checks passed, and that the gate failed. */
  refused = new Set();
  /** For each ticket, what the verifier last reported. */
  reported = new Map();

  onEvent(event, before, { campaign }, history) {
    const key = event.ticket ?? before.campaign?.jobs.find(({ id }) => id === event.job)?.ticket;
    const was = before.campaign?.tickets.find((one) => one.key === key);
    if (event.type === "advice.given" && was.phase.name === "planning") {
      const added = campaign.tickets.slice(before.campaign.tickets.length);
      const planned = added.length > 0 ? added : [campaign.tickets[before.campaign.tickets.indexOf(was)]];
      for (const [index, { proof }] of event.advice.tickets.entries())
        this.required[proof?.required ? "add" : "delete"](planned[index].key);
    }
    if (event.revision?.result?.brief.proof.required) this.required.add("main");
    if (event.type === "ticket.revived" && this.required.has(key)) this.required.add(event.key);
    if (event.type === "candidate.verified" && was.phase.name === "verifying") {
      this.reported.set(key, event.verification);
      this.refused.delete(event.verification.commit);
    }
    if (event.question?.kind === "unproven") {
      const [id] = event.question.subjects;
      assert(!history.agreed.has(id), "a yes about a missing proof is not asked for again");
      assert(!before.campaign.questions.some(({ subjects }) => subjects[0] === id), "nor asked twice at once");
      assert(!this.reported.get(event.question.ticket).uncovered, "nor asked after a yes to uncovered code");
    }
    const agreed = [...history.agreed, ...history.subjectsAgreedBy(event, before)];
    for (const ticket of campaign.tickets) {
      const earlier = before.campaign?.tickets.find((one) => one.key === ticket.key)?.phase.name;
      if (ticket.phase.name === "grading" && ["verifying", "unproven"].includes(earlier))
        this.judge(campaign, ticket, agreed);
    }
  }

  judge({ rules, plan, tickets, revision }, { key, kind, pull, attempts }, agreed) {
    const { verdict, commit, proof, uncovered } = this.reported.get(key);
    const { verification, followUp } = attempts.at(-1);
    if (verdict !== "pass") return;
    const parts = kind === "goal" ? tickets.filter((one) => one.kind === "part") : [];
    const isRequired = (parts.length > 0 ? parts : [{ key }]).some((one) => this.required.has(one.key));
    const isOn = rules.proofGate && plan.proof !== "report" && plan.proof !== "off";
    const owes =
      isOn && isRequired && revision?.result?.hadProof !== false && !pull && !uncovered && proof?.redGreen.length === 0;
    if (verification.verdict === "fail") {
      assert(owes, "the gate fails only a change of behaviour that has no red-to-green test");
      this.refused.add(commit);
    } else if (owes && !followUp && parts.length === 0) {
      const excuses = [`proof:ticket:${key}`, proof.undecided && "proof:undecided"];
      if (this.reported.get(key).checks.every(({ counts }) => !counts)) excuses.push("proof:no-census");
      assert(
        excuses.some((id) => agreed.includes(id)),
        "only a yes lets a change of behaviour pass with no red-to-green test",
      );
    }
  }
}
