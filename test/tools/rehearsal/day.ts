// The steps of a working day on one rehearsal: a question, "then fix it", and a review of the result.
import assert from "node:assert";
import { git } from "../../support/git.ts";
import { FIX, oneTicket } from "../../support/projects.ts";

export const ANSWER = "It subtracts, in add.js.";
export const NOTICED = "package.json has no name.";
const NOTICED_BY_WORKER = "add.test.js tries no negative number.";
const RENAME = "echo 'export const add = (left, right) => left + right;' > add.js";

export const dayScript = (lane, faults = []) =>
  oneTicket([{ run: [FIX], noticed: [NOTICED_BY_WORKER] }], lane, {
    goal: "Why is add() wrong? Change nothing.",
    accept: { question: true },
    answer: ANSWER,
    support: {
      places: [1, 7].map((line) => ({ path: "add.js", line, shows: "The minus." })),
      commands: [{ command: "echo seen; exit 3", shows: "It fails." }],
    },
    noticed: [NOTICED],
    faults,
  });

/** Runs the campaign that `begin` starts to its end, with the script changed first. */
export async function nextCampaign(rehearsal, changes, begin) {
  const { id } = rehearsal.state().campaign;
  Object.assign(rehearsal.script, changes);
  await begin();
  await rehearsal.until("the next campaign", () => rehearsal.state().campaign.id !== id);
  await rehearsal.finish();
  return (await rehearsal.status()).campaign;
}

export const thenFixIt = (rehearsal) =>
  nextCampaign(rehearsal, { answer: null, goal: "Fix add", noticed: [] }, () =>
    rehearsal.say("Then fix it", "accept_goal", { start_from: "last_result" }),
  );

/** `send` gives the notes, for which the scripted worker renames the parameters. */
export function revise(rehearsal, send) {
  const [ticket] = rehearsal.script.tickets;
  const attempts = [{ run: [RENAME], grade: "pass", commit: { subject: "Rename the parameters", body: "" } }];
  return nextCampaign(rehearsal, { tickets: [{ ...ticket, attempts }] }, send);
}

export const sayNotes = (rehearsal, branch) =>
  rehearsal.say("Rename a, and rename b", "advance_campaign", {
    order: { kind: "revise", branch, notes: ["Rename a", "rename b"] },
  });

export async function playDay(rehearsal) {
  await rehearsal.begin();
  await rehearsal.finish();
  await thenFixIt(rehearsal);
  await revise(rehearsal, () => sayNotes(rehearsal));
  await rehearsal.detach();
  return rehearsal.status();
}

/** Nothing of the day was lost or done twice. Returns the result's tree. */
export function assertDayRecovered(rehearsal, { campaign }) {
  const { repo } = rehearsal;
  assert.equal(campaign.state, "completed", campaign.reason);
  assert.equal(git(repo, "branch", "--list", "oms/*").trim(), campaign.branch);
  assert.equal(git(repo, "log", "--format=%s", `HEAD..${campaign.branch}`), "Rename the parameters\nFix add");
  assert.deepEqual(campaign.noticed, [NOTICED_BY_WORKER]);
  assert.equal(campaign.review_notes.length, 2);
  const counts = { "answer.given": 1, "advice.given": 1, "attempt.started": 2, "grade.given": 2, "branch.moved": 2 };
  for (const [type, count] of Object.entries(counts)) assert.equal(rehearsal.events(type).length, count, type);
  const [first, second] = rehearsal
    .events("worker.reported")
    .map(({ job }) => rehearsal.events("job.conversing").findLast((event) => event.job === job).session);
  assert.equal(second, first, "the same worker's conversation");
  return git(repo, "rev-parse", `${campaign.commit}^{tree}`);
}
