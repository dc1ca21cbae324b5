// The promises about a campaign's checks, which the operator can change while it runs.
import assert from "node:assert";

export function checkPlanInvariants({ event, before, after, history, ticket }) {
  const { type } = event;
  const { plan, jobs, tickets } = after.campaign;
  const now = JSON.stringify(plan);
  assert(jobs.filter(({ kind }) => kind === "propose").length <= 1, "one advisor at a time looks for checks");
  if (before.campaign && now !== history.plan && type !== "plan.sealed") {
    const question = before.campaign.questions.find(({ id }) => id === event.id);
    assert(event.agreed && ["needs", "proposal"].includes(question.kind), "only a yes changes the checks");
    const wanted = question.kind === "proposal" ? history.proposal : before.campaign.plan;
    assert.deepEqual([plan.setup, plan.checks], [wanted.setup, wanted.checks], "and only to what was shown");
  }
  for (const path of plan.copy)
    assert(
      [...history.agreed, ...history.subjectsAgreedBy(event, before)].includes(`file ${path}`),
      "nothing is supplied unasked",
    );
  if (type === "plan.sealed")
    for (const path of before.campaign.plan.copy) assert(plan.copy.includes(path), "what was supplied stays");

  if (type === "attempt.started") {
    assert(!history.disputed, "no attempt starts while the operator disputes the checks");
    const { baseline } = ticket.kind === "part" ? tickets.findLast(({ kind }) => kind === "goal") : ticket;
    assert.equal(history.baselinePlans.get(baseline.commit), now, "the baseline is that of the checks in force");
    for (const { kind, name } of baseline.needs ?? [])
      assert(
        history.answered.has(`${kind} ${name}`),
        "no attempt starts before the operator has heard what the checks lack",
      );
  }
  if (type === "ticket.landed" || (type === "job.requested" && event.kind === "deliver"))
    assert.equal(history.ticket(ticket.key).verifiedPlan, now, "work lands only as verified by the checks in force");
}
