// The promises about answers, about revisions, about screenshots, and about what roles notice.
import assert from "node:assert";

export function checkGoalInvariants({ event, after: { campaign }, history, world }) {
  const { type } = event;
  if (campaign.question && type === "job.requested")
    assert.equal(event.kind, "answer", "a question runs no check and no worker");
  if (type === "answer.given") assert(!history.hasCandidate, "an answer never stands in for work that was judged");
  if (history.isAnswered) {
    assert(!["job.requested", "answer.given"].includes(type), "nothing follows an answer");
    assert(campaign.answer && !world.branches.has(campaign.branch), "an answer is kept, and makes no branch");
  }
  if (campaign.revision) checkRevision(event, campaign, world);
  for (const { commit, screenshots } of campaign.tickets.flatMap(({ attempts }) => attempts))
    if (screenshots) assert.equal(screenshots.after.images[0].name, commit, "a screenshot shows its own candidate");
  const noticed = new Set([...history.noticed, ...(type === "job.noticed" ? event.noticed : [])]);
  assert.deepEqual(campaign.noticed, [...noticed], "what was noticed is kept once, in its order");
}

function checkRevision(event, { revision: { notes, worker, result }, tickets, jobs, branch }, world) {
  assert(
    tickets.every(({ kind }) => kind === "goal"),
    "a revision is never split",
  );
  const attempts = tickets.flatMap((ticket) => ticket.attempts);
  if (event.type === "job.requested" && event.kind === "work") {
    const { session } = jobs.find(({ id }) => id === event.job);
    const goesOn = attempts.length === 1 && worker?.engine === event.engine;
    assert(
      session === null || (goesOn && session === worker.session),
      "only a first attempt goes on with the worker's conversation",
    );
  }
  if (!result) return;
  if (event.type === "attempt.started") {
    const { base, parents } = event.ground;
    assert.deepEqual([base, parents], [result.base, [result.head]], "the whole change is judged, with one more commit");
  }
  assert(world.historyOf(world.branches.get(branch)).includes(result.head), "a revision keeps the branch's commits");
  if (event.type === "campaign.ended" && event.ending === "completed")
    assert.equal(attempts.at(-1).answers.length, notes.length, "a revision completes only with each note answered");
}
