import { expect, test } from "vitest";
import { briefing, newsLine, ticketBriefing } from "../../src/conductor/briefing.ts";
import { reportOn } from "../../src/jobs/pull-report.ts";
import { RealWorld } from "../../src/runtime/real-world.ts";
import { changeOf } from "../../src/status/ending.ts";
import { reportHtml } from "../../src/status/report.ts";
import { statusText } from "../../src/status/text.ts";
import { viewCampaign, viewTicket } from "../../src/status/view.ts";
import { Git } from "../../src/workspace/git.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { makeRepo } from "../support/repo.ts";
import { answered, proved, verification } from "../tools/simulator/jobs.ts";
import { BASE, brief, COMMIT, Scenario } from "./scenario.ts";

test("a branch that was deleted is back before the ending names it, and one that was moved is left alone", async () => {
  const repository = findRepository(makeRepo({ "a.txt": "a" }));
  const git = new Git(repository.commonDir);
  const tip = async (name) => (await git.text(["rev-parse", name])).trim();
  const tidy = (branchAt) => new RealWorld({ repository, git }).tidy({ branch: "oms/c" }, { branchAt, attempts: [] });
  await tidy(await tip("HEAD"));
  expect(await tip("oms/c")).toBe(await tip("HEAD"));
  await tidy("c".repeat(40));
  expect(await tip("oms/c")).toBe(await tip("HEAD"));
});

test("the caveats of the delivered verification are in every ending", async () => {
  const caveats = ["The check e2e has no census."];
  const scenario = await Scenario.advised([brief("main")]);
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: COMMIT });
  await scenario.from("verify", { type: "candidate.committed", commit: COMMIT });
  await scenario.from("verify", {
    type: "candidate.verified",
    verification: { ...verification(COMMIT, "pass"), caveats },
  });
  await scenario.from("grade", { type: "grade.given", grade: { verdict: "pass", summary: "So.", findings: [] } });
  const state = scenario.journal.state();
  const view = viewCampaign({ state, now: 0, attended: false }, state.campaign);
  expect(view).toMatchObject({ state: "completed", caveats });
  expect(briefing(state, 0).quoted_caveats).toEqual(caveats);
  const status = {
    campaign: view,
    tickets: [],
    queued_goals: [],
    pull_requests: [],
    journal: { lately: [] },
    session: {},
    watchdog: {},
  };
  expect(statusText(status, 0)).toContain(`Caveat    ${caveats[0]}`);
  const git = new Git(findRepository(makeRepo({})).commonDir);
  expect(await reportHtml(state.campaign, view, { git }, 0)).toContain(`<th>Caveat</th><td>${caveats[0]}`);
  expect(reportOn(state.campaign, state.campaign.tickets[0]).caveats).toEqual(caveats);
});

test("an answer's ending starts with what speaks against it", async () => {
  const scenario = new Scenario();
  await scenario.accept();
  const baseline = { commit: BASE, checks: [], failures: ["test: adds"], excerpt: "", cannotStart: null };
  await scenario.from("baseline", { type: "baseline.recorded", baseline });
  const { type, answer } = answered(BASE);
  const places = [{ path: "a.js", line: 7, shows: "The fix.", quote: null }];
  await scenario.from("advice", { type, answer: { ...answer, places } });
  expect(briefing(scenario.journal.state(), 0).quoted_caveats).toEqual([
    "The answer cites a.js:7, and OMS found no such line.",
    "The answer rests on no line or command that OMS could confirm.",
    "Nothing was changed, and these still fail: test: adds",
  ]);
});

test("the conductor's ending says that Claude graded its own work", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  await scenario.fact({ type: "session.started", claudeOnly: true });
  await finishAttempt(scenario, "proven");
  expect(briefing(scenario.journal.state(), 0).quoted_caveats).toEqual([expect.stringContaining("not independent")]);
});

test("notes whose pull request was merged first are named, and are not shown as answered", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const note = { place: "a.js:1", text: "Rename it" };
  const [ticket] = scenario.campaign.tickets;
  const attempts = [{ ...ticket.attempts[0], answers: [{ ...note, answer: "Renamed." }] }];
  const pull = { number: 3, url: "pull/3", checks: "closed", feedback: [] };
  const campaign = {
    ...{ ...scenario.campaign, revision: { notes: [note], result: null }, end: { ending: "completed", at: 0 } },
    tickets: [{ ...ticket, attempts, pull, reviewNotes: [note], phase: { name: "done" } }],
  };
  expect(viewCampaign({ state: scenario.journal.state(), now: 0 }, campaign)).toMatchObject({
    review_notes: [],
    caveats: ["#3 was merged or closed before this note was dealt with: a.js:1: Rename it"],
  });
});

async function finishAttempt(scenario, kind, grade = {}, ticket = undefined, message = undefined) {
  const commit = scenario.newCommit();
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: commit, message }, ticket);
  await scenario.from("verify", { type: "candidate.committed", commit }, ticket);
  await scenario.from("verify", { type: "candidate.verified", verification: proved(commit, kind) }, ticket);
  const given = { verdict: "pass", summary: "So.", findings: [], ...grade };
  await scenario.from("grade", { type: "grade.given", grade: given }, ticket);
  return commit;
}

const viewOf = (scenario) => viewCampaign({ state: scenario.journal.state(), now: 0 }, scenario.campaign);

test("every ending leads with the level, the places to look, the exemption and the grader's caveats", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  await finishAttempt(scenario, "partial", {
    marks: [{ mark: "a.js:3: The tests still pass without it.", ruling: "doubtful", reason: "It guards <b>." }],
    criteria: [{ criterion: "Works.", ruling: "unclear", evidence: "It needs a database." }],
    caveats: ["Not tried on Windows."],
  });
  const lead = [
    "Partly proven: 1 test went from red to green, but the tests miss 1 of 3 changed lines, code in 1 file was not tried and 1 line is flagged.",
    "a.js:1: A linter is silenced.",
    "a.js:3: The tests still pass without it. Graded doubtful: It guards <b>.",
    "b.sh: Not tried.",
    "Exempt, main: A refactor.",
  ];
  const caveats = ['The grader could not confirm "Works.": It needs a database.', "The grader: Not tried on Windows."];
  const state = scenario.journal.state();
  const { campaign } = state;
  expect(Object.entries(briefing(state, 0)).slice(1, 3)).toEqual([
    ["quoted_proof", lead],
    ["quoted_caveats", caveats],
  ]);
  expect(reportOn(campaign, campaign.tickets[0])).toMatchObject({ proof: lead, caveats });

  const tickets = [viewTicket({ state, now: 0 }, campaign, campaign.tickets[0])];
  expect(tickets[0].attempts[0].proof).toMatchObject({
    ...{ level: "partial", red_green: ["it works"], unnoticed: [{ path: "a.js", line: 3 }] },
    flags: [{ kind: "suppression", path: "a.js", line: 1 }],
  });
  const text = statusText(
    {
      campaign: viewOf(scenario),
      tickets,
      queued_goals: [],
      pull_requests: [],
      journal: { lately: [] },
      session: {},
      watchdog: {},
    },
    0,
  );
  const rows = text.split("\n").map((line) => line.slice(10));
  expect(rows.slice(1, 9)).toEqual([expect.stringMatching(/^completed after/), ...lead, ...caveats]);

  const sources = { git: new Git(findRepository(makeRepo({})).commonDir), evidence: { read() {}, pathOf() {} } };
  const [top] = (await reportHtml(campaign, viewOf(scenario), sources, 0)).split("<h2>");
  expect(top).toMatch(/<strong>Partly proven[\s\S]*It guards &lt;b&gt;[\s\S]*Not tried on Windows/);
});

test("a follow-up on a pull request stands beside the proof of the whole change, and not in its place", async () => {
  const scenario = await Scenario.advised([brief("main")], { push: "allowed" });
  const commit = await finishAttempt(scenario, "proven", {}, undefined, { subject: "Add sum", body: "It is sum()." });
  await scenario.from("deliver", { type: "candidate.delivered", commit, pull: { number: 1, url: "pull/1" } });
  await scenario.fact({ type: "pull.feedback", ticket: "main", kind: "review", text: "d".repeat(64) });
  const ground = { base: commit, parents: [commit], start: commit };
  await scenario.from("refresh", { type: "follow_up.prepared", ground, feedback: "Rename it.", covers: [] });
  await finishAttempt(scenario, "unproven", {}, undefined, { subject: "Rename it", body: "It is total()." });
  expect(changeOf(scenario.campaign, scenario.campaign.tickets[0])).toMatchObject({
    title: "Add sum",
    description: "Follow-up: Rename it\nIt is total().\n\nBefore that:\nIt is sum().",
  });
  expect(viewOf(scenario).proof).toMatchObject({
    headline: expect.stringMatching(/^Proven/),
    look: [expect.stringMatching(/^The follow-up in attempt 2, taken alone. Unproven/)],
  });
});

test("a revision's description starts with what it changed", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  await finishAttempt(scenario, "proven", {}, undefined, { subject: "Rename it", body: "It is total()." });
  const result = { head: BASE, title: "Add sum", description: "It is sum()." };
  expect(changeOf({ ...scenario.campaign, revision: { result } }, scenario.campaign.tickets[0])).toMatchObject({
    title: "Add sum",
    description: "After review: Rename it\nIt is total().\n\nBefore that:\nIt is sum().",
  });
});

test.each([
  [false, /^Unproven \(no proof was asked for\): no test went/],
  [true, /^Unproven: no test went/],
])("an unproven result says whether a proof was asked for: %s", async (required, headline) => {
  const tickets = [{ ...brief("main"), proof: { required, reason: "So." } }];
  const scenario = await Scenario.advised(tickets, { proof: "report" });
  await finishAttempt(scenario, "unproven");
  expect(viewOf(scenario).proof.headline).toMatch(headline);
});

test("a split goal ends with the proof of the whole, and keeps what the graders of its parts said", async () => {
  const scenario = await Scenario.advised([brief("a"), brief("b", "short", ["a"])]);
  await finishAttempt(scenario, "partial", { caveats: ["Slow."] }, "a");
  const commit = await finishAttempt(scenario, "partial", {}, "b");
  await scenario.from("verify", { type: "candidate.verified", verification: proved(commit, "proven") });
  await scenario.from("grade", { type: "grade.given", grade: { verdict: "pass", summary: "So.", findings: [] } });
  expect(viewOf(scenario)).toMatchObject({
    proof: { headline: expect.stringMatching(/^Proven/), look: [], exempt: ["a: A refactor.", "b: A refactor."] },
    caveats: ["The grader of a: Slow."],
  });
});

test("the advisor names the branch, and a commit's message outlasts a retry that gives none", async () => {
  const scenario = await Scenario.advised([brief("main")], { change: { title: "Add sums", branch: "sums" } });
  expect(scenario.campaign.branch).toBe("oms/sums-c");
  const message = { subject: "feat: add sums", body: "The whole change." };
  await finishAttempt(scenario, "proven", { verdict: "fail" }, undefined, message);
  await retry(scenario);
  await finishAttempt(scenario, "proven");
  const [ticket] = scenario.campaign.tickets;
  expect(reportOn(scenario.campaign, ticket)).toMatchObject({ title: message.subject, summary: message.body });
});

async function retry(scenario, reflection = "Look again.") {
  await scenario.from("reflect", { type: "reflection.given", reflection });
  if (scenario.campaign.end) return;
  await scenario.from("advice", { type: "advice.given", advice: { tickets: [brief("main")], unrelated_failures: [] } });
}

const sourcesOf = () => ({
  git: new Git(findRepository(makeRepo({})).commonDir),
  evidence: { read: () => "the log", pathOf: String },
});
const textOf = (scenario, options) => {
  const moment = { state: scenario.journal.state(), now: 0 };
  const tickets = scenario.campaign.tickets.map((ticket) => viewTicket(moment, scenario.campaign, ticket));
  return statusText({ campaign: viewOf(scenario), tickets, queued_goals: [], pull_requests: [], session: {} }, 0, {
    brief: true,
    ...options,
  });
};

test("a blocked ending says what was tried and what would help, and the conductor can say why it failed", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const check = { name: "test", run: "sealed", ok: false, exit: 1, durationMs: 0, counts: null, log: "d".repeat(64) };
  let commit: string;
  for (const number of [1, 2, 3]) {
    commit = scenario.newCommit();
    const failed = {
      ...verification(commit, "fail"),
      problems: [`Problem ${number}.`],
      excerpt: "3 !== 4",
      checks: [check, check],
    };
    await scenario.from("work", { type: "worker.reported", summary: `Idea ${number}.`, files: commit });
    await scenario.from("verify", { type: "candidate.committed", commit });
    await scenario.from("verify", { type: "candidate.verified", verification: failed });
    await scenario.from("grade", {
      type: "grade.given",
      grade: { verdict: "fail", summary: "No.", findings: ["A defect."] },
    });
    await retry(scenario, `Cause ${number}: ${"long ".repeat(3000)}`);
  }
  const text = textOf(scenario, { columns: 60 });
  expect(text).toMatch(
    /Tried +main, attempt 1: Idea 1.\s+Failed: Problem 1.[\s\S]*Idea 3[\s\S]*A defect[\s\S]*Diagnosis Cause 3[\s\S]*"Try main again/,
  );
  expect(text).toContain(`git switch --detach ${commit.slice(0, 12)}`);
  expect(text.split("\n").filter((line) => line.length > 60)).toEqual([]);

  const state = scenario.journal.state();
  expect(newsLine(state, 0)).toMatch(/Idea 1[\s\S]*Problem 3[\s\S]*Cause 3[\s\S]*Try main again/);
  expect(ticketBriefing(state, "main").attempts[0]).toMatchObject({
    quoted_worker_said: "Idea 1.",
    quoted_check_output: "3 !== 4",
    quoted_findings: ["A defect."],
    quoted_diagnosis: expect.stringMatching(/^Cause 1/),
  });

  const html = await reportHtml(scenario.campaign, viewOf(scenario), sourcesOf(), 0);
  expect(html).toMatch(/What was tried[\s\S]*What would help[\s\S]*<details class="card" id="main.1">/);
  expect(html).toMatch(
    />Check &quot;test&quot;, with the original tests[\s\S]*>Rerun 1 of check &quot;test[\s\S]*<pre>3 !&#x3D;&#x3D; 4/,
  );
});

test("a split goal is named as a whole, and ends with the subject of each part", async () => {
  const change = { title: "Move to v2", branch: "v2" };
  const scenario = await Scenario.advised([brief("a"), brief("b", "short", ["a"])], { change });
  await finishAttempt(scenario, "proven", {}, "a", { subject: "Add v2", body: "" });
  expect(viewOf(scenario)).toMatchObject({ change: null, commands: { merge: null } });
  const commit = await finishAttempt(scenario, "proven", {}, "b", { subject: "Drop v1", body: "" });
  const diffstat = {
    count: 3,
    added: 2,
    removed: 1,
    files: [
      { path: "a.js", added: 2, removed: 1 },
      { path: "b.png", added: null, removed: null },
    ],
  };
  await scenario.from("verify", { type: "candidate.verified", verification: proved(commit, "proven"), diffstat });
  const criteria = [{ criterion: "Works.", ruling: "met", evidence: "See a.js:2." }];
  await scenario.from("grade", {
    type: "grade.given",
    grade: { verdict: "pass", summary: "So.", findings: [], criteria },
  });
  expect(textOf(scenario)).toContain(`
Change    Move to v2
          - Add v2
          - Drop v1
Files     3 files changed, +2 -1
          a.js   +2 -1
          b.png  binary
          … and 1 more
Criteria  Met: Works.
            See a.js:2.
`);
  expect(briefing(scenario.journal.state(), 0)).toMatchObject({
    quoted_change: { title: "Move to v2", criteria: ["Met: Works. See a.js:2."] },
    merge: "git merge oms/v2-c",
  });
});

test("a split goal with a blocked ticket has no result, and names the branch of what was done", async () => {
  const scenario = await Scenario.advised([brief("bad"), brief("child", "short", ["bad"]), brief("good")]);
  await finishAttempt(scenario, "proven", {}, "good");
  for (let attempt = 1; attempt <= 3; attempt++) {
    if (attempt > 1)
      await scenario.from(
        "advice",
        { type: "advice.given", advice: { tickets: [brief("bad")], unrelated_failures: [] } },
        "bad",
      );
    await finishAttempt(scenario, "proven", { verdict: "fail" }, "bad");
    await scenario.from("reflect", { type: "reflection.given", reflection: "Hm." }, "bad");
  }
  expect(viewOf(scenario)).toMatchObject({ state: "blocked", branch: null, commit: null, partial_branch: "oms/c" });
});

test("a no to more tokens stops the campaign, and says why", async () => {
  const scenario = await Scenario.advised([brief("main")], { tokenBudget: 400 });
  await scenario.from("work", { type: "job.active", action: "So.", tokens: { input: 500, output: 0 } });
  await scenario.answer(false, "no");
  expect(viewOf(scenario)).toMatchObject({ state: "stopped", reason: "The token budget was used up." });
});
