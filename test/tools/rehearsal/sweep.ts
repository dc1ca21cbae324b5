// Kills a two-attempt campaign once, after a chosen event, and checks that nothing was lost or done twice.
import assert from "node:assert";
import { git } from "../../support/git.ts";
import { FIX, oneTicket, WRONG } from "../../support/projects.ts";

export const sweepScript = (lane, faults) =>
  oneTicket([{ run: [WRONG, "echo one > one.txt"] }, { run: [FIX] }], lane, { faults });

const ONCE_AN_ATTEMPT = [
  "attempt.started",
  "advice.given",
  "worker.reported",
  "candidate.committed",
  "candidate.verified",
  "grade.given",
];

export function assertNothingTwice(rehearsal) {
  for (const type of ONCE_AN_ATTEMPT) assert.equal(rehearsal.events(type).length, 2, type);
  for (const type of ["baseline.recorded", "reflection.given", "branch.moved"])
    assert.equal(rehearsal.events(type).length, 1, type);
  assert.equal(rehearsal.events("job.requested").filter(({ kind }) => kind === "work").length, 2);
}

export function assertRecovered(rehearsal, { campaign, tickets }) {
  const { repo } = rehearsal;
  assert.equal(campaign.state, "completed", campaign.reason);
  assert.deepEqual(
    tickets[0].attempts.map(({ verification }) => verification),
    ["fail", "pass"],
  );
  assert.equal(git(repo, "diff", "--name-only", "HEAD", campaign.commit), "add.js\none.txt");
  assert.equal(git(repo, "branch", "--list", "oms/*").trim(), campaign.branch);
  assertNothingTwice(rehearsal);
  assert.deepEqual(rehearsal.processes(), []);
  return git(repo, "rev-parse", `${campaign.commit}^{tree}`);
}
