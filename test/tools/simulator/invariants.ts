// The promises, held apart from the rules that keep them. They are judged from the events and from what really
// happened in the simulated world, and use none of the rules' own helpers.

import assert from "node:assert";
import { checkGoalInvariants } from "./goal-invariants.ts";
import { checkPlanInvariants } from "./plan-invariants.ts";

/** The jobs that a ticket may have in each phase. A worker stays until its candidate is graded. */
const JOBS_IN = {
  answering: ["answer"],
  planning: ["advice"],
  advising: ["advice"],
  working: ["work"],
  ruling: ["work", "ruling"],
  verifying: ["work", "verify"],
  asking: ["work"],
  unproven: ["work"],
  grading: ["work", "grade"],
  reflecting: ["work", "reflect"],
  delivering: ["work", "integrate", "deliver"],
  delivered: ["work", "refresh"],
};
/** The checks can be corrected in any phase. */
const ABOUT_CHECKS = ["baseline", "propose"];
const RESULTS = ["worker.reported", "grade.given", "reflection.given", "candidate.committed", "candidate.delivered"];
const sum = (tokens) => tokens.reduce((total, { input, output }) => total + input + output, 0);
const spent = ({ conductorTokens, archive, tickets }) =>
  sum([conductorTokens, archive.tokens, ...tickets.flatMap(({ tokens }) => Object.values(tokens))]);

/** Runs after every event. `history` does not hold that event yet. */
export function checkInvariants({ event, before, after, history, world }) {
  const { campaign } = after;
  const { type } = event;
  const job = before.campaign?.jobs.find(({ id }) => id === event.job);
  const key = event.ticket ?? job?.ticket;
  const ticket = before.campaign?.tickets.find((one) => one.key === key);
  const now = campaign.tickets.find((one) => one.key === key);
  const past = history.ticket(key);

  const live = campaign.jobs.filter(({ status }) => status === "bound" || status === "running");
  assert(new Set(live.map((one) => one.ticket)).size <= campaign.plan.maxParallel, "at most max_parallel tickets");
  const checking = live.filter(({ kind }) => ["baseline", "verify", "integrate"].includes(kind));
  assert(checking.length <= campaign.rules.maxVerifications, "no more checks at once than cores");
  assert(campaign.jobs.filter(({ kind }) => kind === "integrate").length <= 1, "parts land one at a time");
  assert(!campaign.end || campaign.jobs.length + campaign.questions.length === 0, "nothing outlives its campaign");
  for (const one of campaign.tickets) {
    const kinds = campaign.jobs.filter((other) => other.ticket === one.key).map(({ kind }) => kind);
    assert.equal(new Set(kinds).size, kinds.length, "one job of a kind for a ticket");
    for (const kind of kinds.filter((name) => !ABOUT_CHECKS.includes(name)))
      assert(JOBS_IN[one.phase.name]?.includes(kind), `no ${kind} job while ${one.phase.name}`);
    for (const { path } of one.unsealed) assert(history.mayUnseal.has(path), "only what was asked for is unsealed");
  }
  for (const id of [...after.waived, ...after.knownFlakes, ...campaign.approved])
    assert(
      history.agreed.has(id) || history.subjectsAgreedBy(event, before).includes(id),
      "only a yes weakens a check",
    );

  if (type === "ticket.archived") {
    assert(["done", "blocked", "dropped"].includes(ticket.phase.name), "only a ticket that has ended is archived");
    assert.deepEqual(event.record, ticket, "and the journal keeps all of it");
    assert.equal(spent(campaign), spent(before.campaign), "and its tokens still count");
  }

  if (type === "pull.seen") assert.equal(campaign, before.campaign, "news of an earlier pull request starts no work");
  if (
    type === "pull.feedback" &&
    before.pulls.some(({ url, settled }) => url === ticket?.pull?.url && settled.includes(event.subject))
  )
    assert.deepEqual(now, ticket, "feedback that has been dealt with is not taken again");

  checkPlanInvariants({ event, before, after, history, ticket });
  checkGoalInvariants({ event, before, after, history, world });
  if (event.nonce && type !== "job.bound")
    assert.equal(event.nonce, history.nonces.get(event.job), "only the bound pane speaks for a job");
  if (RESULTS.includes(type)) assert(!past.results.has(type), `${type} is recorded once for an attempt`);

  if (type === "attempt.started" || type === "ticket.started") {
    assert(!history.awaitsPlan, "no work starts before the plan is approved");
    for (const other of ticket.after ?? []) {
      assert(history.ticket(other).done, "a ticket starts only once its dependencies are done");
      const base = event.base ?? event.ground.base;
      assert(world.historyOf(base).includes(history.ticket(other).landed), "and from a commit that holds them");
    }
    const owner = ticket.kind === "part" ? campaign.tickets.findLast(({ kind }) => kind === "goal") : ticket;
    assert(owner.baseline && !owner.baseline.cannotStart, "no work starts until the checks are known to start");
    for (const id of owner.unrelated) assert(history.answered.has(id), "nor before old failures are ruled on");
  }
  if (type === "attempt.started" && event.engine) {
    // A new plan from the operator sets aside even work that has passed.
    const isAnswered = past.results.has("follow_up.answered");
    const stands = (isAnswered || world.isProven(past.commit)) && !past.results.has("ticket.replanned");
    assert(event.followUp || !stands, "only a failure or a new plan costs an attempt");
    const overtaken = stands && !past.results.has("candidate.delivered") && !isAnswered && !past.refused;
    const used = event.followUp ? past.followUps : past.attempts;
    assert(used < 3 || overtaken, "at most three attempts, and three follow-ups unless verified work has yet to land");
    if (past.started > 0 && !stands) {
      const isReviewed = past.results.has("reflection.given") || past.results.has("ticket.replanned");
      assert(isReviewed && past.results.has("advice.given"), "a retry is advised afresh");
      assert.equal(event.ground.start, past.files, "and starts from the last attempt's files");
    }
    if (past.started === 0 && past.edits) assert.equal(event.ground.start, past.edits, "a revival keeps the edits");
  }
  if (ticket?.brief && now && !now.brief) assert(event.words, "only the operator reopens a plan");
  if (type === "job.requested" && event.kind === "grade")
    assert(!ticket.attempts.at(-1).superseded, "work on an older plan is not graded");
  if (type === "advice.given" && ticket.brief)
    for (const field of ["criteria", "proof"])
      assert.deepEqual(now.brief[field], ticket.brief[field], `later advice never changes the ${field}`);
  if (type === "job.requested" && event.kind === "grade" && !campaign.rules.claudeOnly)
    assert.notEqual(event.engine, past.engine, "the opposite engine grades");
  if (campaign.rules.claudeOnly && before.campaign?.id === campaign.id && !before.campaign.rules.claudeOnly) {
    const { kind } = before.campaign.questions.find(({ id }) => id === event.id) ?? {};
    assert(kind === "alone" && event.agreed, "only the operator's yes drops Codex");
    assert(
      campaign.jobs.every(({ engine, status }) => engine !== "codex" || status === "finished"),
      "from every job",
    );
  }
  if (type === "job.requested") {
    assert(event.engine !== "codex" || !campaign.rules.claudeOnly, "claude_only runs no Codex");
    assert(event.at < campaign.deadlineAt, "nothing starts after the deadline");
    assert(spent(campaign) < (campaign.tokenLimit ?? Number.POSITIVE_INFINITY), "nor once the budget is used");
  }
  // A campaign that went on with a pull request may have found nothing to push, and then claims no result.
  if (type === "ticket.ended" && event.outcome === "done" && (past.commit || !campaign.resumes))
    assert(world.isProven(past.commit), "done implies a passed check and grade of that commit");
  if (type === "ticket.ended" && event.outcome === "blocked" && past.started > 0)
    assert(past.attempts === 3 || past.followUps >= 3, "a ticket is blocked only once a budget is spent");

  if (type !== "campaign.ended" || event.ending !== "completed") return;
  if (campaign.queue) {
    assert.deepEqual(history.polls.slice(-2), ["empty", "empty"], "a queue ends on two empty polls");
    for (const { key: issue, phase } of campaign.tickets)
      assert(phase.name !== "blocked" || history.ticket(issue).notified, "and with a comment on each blocked issue");
    return;
  }
  if (history.isAnswered) return;
  if (campaign.resumes && campaign.tickets.every(({ branchAt }) => branchAt === null)) return;
  const result = world.branches.get(campaign.branch);
  assert(world.isProven(result), "the branch of a completed goal holds a proven commit");
  for (const { kind, key: part, phase } of campaign.tickets) {
    if (kind === "part" && phase.name === "done")
      assert(world.historyOf(result).includes(history.ticket(part).landed), "no landed part is lost");
  }
}
