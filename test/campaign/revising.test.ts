// What a review of a branch, a follow-up and a revision start from, and how notes are marked, on real Git and a real journal.
import { mkdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { advisorReplySchema } from "../../src/campaign/replies.ts";
import { caveatsOf } from "../../src/campaign/ticket/caveats.ts";
import { chooseStart } from "../../src/conductor/base.ts";
import { goalForNoticed, listNoticed } from "../../src/conductor/noticed.ts";
import { resultToRevise, termsToRevise } from "../../src/conductor/revision.ts";
import { controlFolder } from "../../src/runtime/paths.ts";
import { openJournal } from "../../src/runtime/services.ts";
import { readDiff } from "../../src/status/diff-lines.ts";
import { ReviewView } from "../../src/status/review-view.ts";
import { adopt } from "../../src/workspace/adopt.ts";
import { Git } from "../../src/workspace/git.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { commitAll, git, makeRepo, writeFiles } from "../support/repo.ts";
import { proved } from "../tools/simulator/jobs.ts";
import { brief, Scenario } from "./scenario.ts";

function commitOn(repo, branch, files) {
  git(repo, "switch", "--quiet", ...(git(repo, "branch", "--list", branch) ? [] : ["--create"]), branch);
  writeFiles(repo, files);
  commitAll(repo, "Change it");
  git(repo, "switch", "--quiet", "main");
  return git(repo, "rev-parse", branch);
}

/** A campaign that has completed, with `head` on oms/c. */
async function completed() {
  const repo = makeRepo({ "a.js": "one\ntwo\n" }, { branch: "main" });
  const [base, head] = [git(repo, "rev-parse", "HEAD"), commitOn(repo, "oms/c", { "a.js": "one\n2\n" })];
  const repository = adopt(findRepository(repo));
  const journal = openJournal(repository);
  onTestFinished(() => journal.close());
  const scenario = new Scenario(journal);
  scenario.now = Date.now();
  await scenario.accept({ base });
  const baseline = { commit: base, checks: [], failures: [], excerpt: "", cannotStart: null };
  await scenario.from("baseline", { type: "baseline.recorded", baseline });
  await scenario.from("advice", { type: "advice.given", advice: { tickets: [brief("main")], unrelated_failures: [] } });
  await scenario.from("work", { type: "job.conversing", session: "first" });
  await scenario.from("work", { type: "job.noticed", noticed: ["b.js leaks."] });
  await scenario.from("work", { type: "worker.reported", summary: "Done.", files: head });
  await scenario.from("verify", { type: "candidate.committed", commit: head });
  await scenario.from("verify", { type: "candidate.verified", verification: proved(head, "proven") });
  await scenario.from("grade", { type: "grade.given", grade: { verdict: "pass", summary: "So.", findings: [] } });
  const services = { repository, git: new Git(repository.gitDir), facts: scenario.facts };
  return { repo, base, head, scenario, services };
}

test("a review looks at a branch from where it forked, and a follow-up knows what a merge would bring in", async () => {
  const { repo, base, head, services } = await completed();
  const start = (question, startFrom = "head") => chooseStart(services, { id: "q", startFrom, question }, []);
  writeFiles(repo, { "b.js": "later" });
  commitAll(repo, "Move on");
  expect(await start({ branch: "oms/c" })).toEqual({ base, question: { branch: { name: "oms/c", commit: head } } });
  expect(await start(undefined, "last_result")).toEqual({ base: head, unmergedFrom: base });
  await expect(start({ branch: "--all" })).rejects.toThrow("is not a commit or branch");
  await expect(start({ branch: "HEAD" }, "uncommitted")).rejects.toThrow("HEAD has no change");
  writeFiles(repo, { "b.js": "edited" });
  const edits = await start({ branch: "HEAD" }, "uncommitted");
  expect(git(repo, "diff", "--name-only", edits.base, edits.question.branch.commit)).toBe("b.js");
});

test("a revision takes over the result, the worker while its folder lasts, and the operator's own commits", async () => {
  const { repo, base, head, scenario, services } = await completed();
  const revise = () => termsToRevise(services, { id: "r", revises: { branch: "oms/c", notes: [] } });
  expect((await revise()).revision).toMatchObject({ worker: null, result: { base, head, hadProof: true } });
  mkdirSync(controlFolder(services.repository, scenario.campaign.worker.folder), { recursive: true });
  expect((await revise()).revision).toMatchObject({ worker: { session: "first" }, noticed: ["b.js leaks."] });
  const theirs = commitOn(repo, "oms/c", { "b.js": "mine" });
  expect(await revise()).toMatchObject({ base, revision: { result: { base: theirs, head: theirs, hadProof: false } } });

  const revised = { ...scenario.campaign, ...(await revise()) };
  expect(caveatsOf(revised, revised.tickets[0])).toEqual([expect.stringContaining(`after ${theirs.slice(0, 12)}`)]);

  const options = { label: null, pullRequest: false, approvePlan: false, startFrom: "head" };
  await scenario.order({ type: "goal.queued", id: "next", goal: "Next.", words: "Next.", ...options });
  expect(() => resultToRevise(services.facts.state())).toThrow("The latest are on: oms/c");
  expect((await revise()).revision.worker.session).toBe("first");
  expect(goalForNoticed(services, "c-1")).toContain("b.js leaks.");
  expect(() => goalForNoticed(services, "c-2")).toThrow("Nothing was noticed");
  git(repo, "branch", "-D", "oms/c");
  await expect(revise()).rejects.toThrow("no longer exists");
});

test("a noticed fault keeps its id through a revision", async () => {
  const { services } = await completed();
  const { revision } = await termsToRevise(services, { id: "r", revises: { branch: "oms/c", notes: [] } });
  expect(listNoticed({ id: "r", revision, noticed: [...revision.noticed, "c.js hangs."] })).toEqual([
    { id: "c-1", text: "b.js leaks." },
    { id: "r-2", text: "c.js hangs." },
  ]);
});

test("marked notes outlast the view and a refusal, a paste is never a command, and a stray note is shown", async () => {
  const { repo, services } = await completed();
  const sent = [];
  const open = async (send) => {
    const view = new ReviewView({ repository: services.repository, state: () => services.facts.state() }, send);
    await view.next();
    const press = async (...names) => {
      for (const name of names) await view.press({ name, sequence: name });
      return view.draw({ columns: 60, rows: 20 }).join("\n");
    };
    return press;
  };
  let press = await open(() => Promise.reject(new Error("The queue is full.")));
  await press("end", "return", "paste-start", "a", "return", "s", "y", "paste-end", "return");
  await press("up", "return", ..."why?!", "backspace", "return", "up", "return", "x", "escape");
  expect(await press("paste-start", "s", "y", "paste-end")).not.toContain("Not sent");
  expect(await press("s", "y")).toMatch(/2 notes[\s\S]*2 -two\n +Note: why\?[\s\S]*Not sent: The queue is full/);

  commitOn(repo, "oms/c", { "a.js": "one\nII\n" });
  press = await open(async (...batch) => sent.push(batch));
  expect(await press()).toMatch(/a.js:2, which has changed since\n +Note: a/);
  expect(await press("s", "y")).toContain("0 notes");
  const notes = [
    { place: "a.js:2", line: "+2", text: "a\nsy" },
    { place: "a.js:2 (removed)", line: "-two", text: "why?" },
  ];
  expect(sent).toEqual([["oms/c", notes]]);
});

test("a diff's lines have their files and numbers, whatever they look like", () => {
  const diff = [
    ...["diff --git a/a b.sql b/a b.sql", "--- a/a b.sql\t", "+++ /dev/null", "@@ -4,2 +0,0 @@", "--- a/comment", "-x"],
    ...[
      "diff --git a/old b/new",
      "rename to new",
      "@@ -1 +7,2 @@",
      " same",
      "+++ b/text",
      "\\ No newline at end of file",
    ],
  ];
  const places = readDiff(diff.join("\n")).flatMap(({ path, number }) => (number ? `${path}:${number}` : []));
  expect(places).toEqual(["a b.sql:4", "a b.sql:5", "new:7", "new:8"]);
});

test("an advisor gives tickets or an answer, never both, and an answer only where it may", () => {
  const reply = { change: { title: "T", branch: "t" }, unrelated_failures: [] };
  const answer = { text: "It works.", places: [], commands: [] };
  const takes = (mayAnswer, more) => advisorReplySchema({ mayAnswer }).safeParse({ ...reply, ...more }).success;
  expect(takes(true, { tickets: [], answer })).toBe(true);
  expect(takes(true, { tickets: [brief("main")], answer })).toBe(false);
  expect(takes(true, { tickets: [] })).toBe(false);
  expect(takes(false, { tickets: [], answer })).toBe(false);
});
