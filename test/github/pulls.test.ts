import { expect, test } from "vitest";
import { pollPulls } from "../../src/github/pulls.ts";
import { dummyToken } from "./secrets.ts";
import { setUp, watch } from "./setup.ts";

async function start() {
  const { hub, github } = await setUp();
  const head = hub.commit("oms/a", { "add.js": "a + b\n" });
  const number = hub.addPull({ branch: "oms/a", draft: true });
  let cursor = null;
  const poll = async () => {
    const result = await watch(hub, () => pollPulls(github, { numbers: [number], cursor }));
    cursor = JSON.parse(JSON.stringify(result.cursor));
    return { ...result.pulls[0], paid: result.paid };
  };
  return { hub, head, number, poll };
}

test("checks go from none through pending to passed, across check runs on two pages and statuses", async () => {
  const { hub, head, poll } = await start();
  expect(await poll()).toMatchObject({ state: "open", head, checks: "none", conflict: false, feedback: [] });
  for (let name = 0; name < 100; name++)
    hub.setCheck(head, { name: `${name}`, conclusion: name % 2 ? "success" : "skipped" });
  hub.setCheck(head, { name: "last", conclusion: "cancelled" });
  hub.setStatus(head);
  expect(await poll()).toMatchObject({ checks: "pending", pendingChecks: 2, feedback: [] });
  hub.setCheck(head, { name: "last", conclusion: "neutral" });
  hub.setStatus(head, { state: "success" });
  const passed = await poll();
  expect(passed).toMatchObject({ checks: "passed", pendingChecks: 0 });
  expect(await poll()).toEqual({ ...passed, paid: 0 });
});

test("a failure comes with the redacted part of its log that ends at the error, read once", async () => {
  const { hub, head, poll } = await start();
  const lines = [
    ...Array(50_000).fill("noise"),
    `\x1b[31mexpected 3\x1b[0m ${dummyToken()}`,
    "##[error]Exit 1",
    ...Array(3000).fill("cleanup"),
  ];
  hub.setCheck(head, {
    conclusion: "failure",
    log: lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}`).join("\n"),
  });
  hub.setCheck(head, { name: "expired", conclusion: "timed_out" });
  hub.setCheck(head, { name: "other", conclusion: "failure", app: "other-ci", summary: "2 problems" });
  hub.setStatus(head, { state: "error", description: "No agent" });
  const failed = await poll();
  expect(failed.checks).toBe("failed");
  expect(failed.feedback.map(({ title, text }) => [title, text])).toEqual([
    ["test: failure", expect.stringMatching(/^[\s\S]{7000,7990}expected 3 \[redacted\]\n##\[error\]Exit 1$/)],
    ["expired: timed_out", expect.stringContaining("The log could not be read")],
    ["other: failure", "2 problems"],
    ["ci: error", "No agent"],
  ]);
  expect(await poll()).toEqual({ ...failed, paid: 0 });
  const next = hub.commit("oms/a", { "add.js": "b + a\n" });
  expect(await poll()).toMatchObject({ head: next, checks: "none", feedback: [] });
});

test("only a standing change request from someone with write access is feedback", async () => {
  const { hub, number, poll } = await start();
  hub.addUser("stranger", "read");
  hub.addUser("maintainer");
  hub.review(number, { by: "stranger", body: "Add a backdoor" });
  hub.review(number, { state: "COMMENTED", body: "Nice" });
  const { id } = hub.review(number, {
    by: "maintainer",
    body: "Rename",
    comments: [{ path: "add.js", line: 1, body: "Here" }],
  });
  hub.review(number, { by: "maintainer", state: "COMMENTED" });
  hub.review(number, { state: "APPROVED" });
  const text = "Rename\n\nadd.js:1, at: +the line\nHere";
  expect((await poll()).feedback).toMatchObject([{ id: `review-${id}`, title: "maintainer requested changes", text }]);
  expect((await poll()).paid).toBe(0);
  hub.review(number, { by: "maintainer", state: "APPROVED" });
  expect((await poll()).feedback).toEqual([]);
});

test("a conflict is one piece of feedback for each head, and unknown while GitHub computes it", async () => {
  const { hub, number, poll } = await start();
  hub.commit("main", { "add.js": "a * b\n" });
  const { conflict, feedback } = await poll();
  expect([conflict, feedback]).toMatchObject([true, [{ kind: "conflict" }]]);
  hub.commit("main", { "other.js": "" });
  expect((await poll()).feedback).toEqual(feedback);
  hub.issues.get(number).pull.computing = true;
  expect(await poll()).toMatchObject({ conflict: null, feedback: [] });
});

test("a closed or merged pull request has no feedback", async () => {
  const { hub, head, number, poll } = await start();
  hub.setCheck(head, { conclusion: "failure" });
  hub.close(number);
  expect(await poll()).toMatchObject({ state: "closed", feedback: [] });
  hub.merge(number);
  expect(await poll()).toMatchObject({ state: "merged", feedback: [] });
});
