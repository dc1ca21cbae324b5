// The promises about answers, and about what roles notice.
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
  const noticed = new Set([...history.noticed, ...(type === "job.noticed" ? event.noticed : [])]);
  assert.deepEqual(campaign.noticed, [...noticed], "what was noticed is kept once, in its order");
}
