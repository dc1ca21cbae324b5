import { expect, test } from "vitest";
import { claimIssue, releaseClaim } from "../../src/github/claims.ts";
import { GitHub } from "../../src/github/client.ts";
import { poller, READY, setUp } from "./setup.ts";

const MINUTE = 60_000;

async function start() {
  const { hub, github } = await setUp();
  const issue = hub.addIssue(READY);
  const wins = async (holder, more = {}) => (await claimIssue(github, { issue, holder, ...more })).won;
  return { hub, github, issue, wins };
}

test.each(["rival", "operator"])("the operator and a machine logged in as %s race for ten issues", async (login) => {
  const { hub, github } = await setUp();
  const other = new GitHub(github.remote, hub.addUser(login), { paced: false });
  for (let count = 0; count < 10; count++) {
    const issue = hub.addIssue(READY);
    // Neither comment lands until both machines have seen the issue unclaimed.
    const waiting = [];
    const before = () =>
      new Promise((resolve) => {
        if (waiting.push(resolve) === 2) for (const release of count % 2 ? waiting.reverse() : waiting) release();
      });
    hub.fault("none", { on: /POST/, times: 2, before });
    const results = await Promise.all([
      claimIssue(github, { issue, holder: "a" }),
      claimIssue(other, { issue, holder: "b" }),
    ]);
    expect(results.filter(({ won }) => won)).toHaveLength(1);
    expect(hub.comments(issue)).toHaveLength(1);
  }
});

test("a claim is kept by renewing it, and lapses by GitHub's clock", async () => {
  const { hub, github, issue, wins } = await start();
  const { untilMs } = await claimIssue(github, { issue, holder: "a" });
  expect(untilMs).toBeLessThanOrEqual(Date.now() + 30 * MINUTE);
  hub.advanceClock(25 * MINUTE);
  expect(await wins("a")).toBe(true);
  hub.advanceClock(25 * MINUTE);
  expect(await wins("b")).toBe(false);
  expect(hub.comments(issue)).toHaveLength(1);
  hub.advanceClock(6 * MINUTE);
  expect(await wins("b")).toBe(true);
  expect(await wins("a")).toBe(false);
  expect(hub.comments(issue)).toHaveLength(1);
});

test("a renewal that lands after the expiry does not displace the successor", async () => {
  const { hub, wins } = await start();
  await wins("a");
  hub.advanceClock(29 * MINUTE);
  const before = async () => {
    hub.advanceClock(2 * MINUTE);
    await wins("b");
  };
  hub.fault("none", { on: /PATCH/, before });
  expect(await wins("a")).toBe(false);
  expect(await wins("b")).toBe(true);
});

test("a stranger's claim counts for nothing, and a release frees only the holder's own", async () => {
  const { hub, github, issue, wins } = await start();
  hub.addUser("stranger", "read");
  hub.comment(issue, `<!-- oms:claim ${"0".repeat(24)} minutes=999 -->`, "stranger");
  expect(await wins("a")).toBe(true);
  await releaseClaim(github, { issue, holder: "b" });
  expect(await wins("b")).toBe(false);
  await releaseClaim(github, { issue, holder: "a" });
  expect(await wins("b")).toBe(true);
  hub.deleteIssue(issue);
  await expect(releaseClaim(github, { issue, holder: "b" })).resolves.toBeUndefined();
});

test("an issue that a rival has delivered cannot be claimed", async () => {
  const { hub, issue, wins } = await start();
  hub.addPull({ branch: "oms/b", body: `<!-- oms:issue ${issue} -->` });
  expect(await wins("a")).toBe(false);
  expect(hub.comments(issue)).toEqual([]);
  expect(await wins("b", { branch: "oms/b" })).toBe(true);
});

test("a claim is not won while GitHub's list lags behind it", async () => {
  const { hub, wins } = await start();
  hub.fault("reply", { on: /GET .*comments/, skip: 1, reply: { body: [] } });
  await expect(wins("a")).rejects.toMatchObject({ kind: "outage" });
  expect(await wins("a")).toBe(true);
});

test("the queue skips a rival's issues, at no cost, until they are released or expire", async () => {
  const { hub, github } = await start();
  hub.addIssue(READY);
  hub.addIssue(READY);
  for (const [index, holder] of ["b", "b", "a"].entries()) await claimIssue(github, { issue: index + 1, holder });
  const poll = poller(hub, github, "a");
  expect((await poll()).said).toEqual(["skipped 1", "skipped 2", "admitted 3"]);
  expect(await poll()).toMatchObject({ empty: true, paid: 0 });
  await releaseClaim(github, { issue: 1, holder: "b" });
  expect((await poll()).said).toEqual(["admitted 1", "skipped 2"]);
  hub.advanceClock(31 * MINUTE);
  expect((await poll()).said).toEqual(["admitted 2"]);
});

test("a claim on an issue that has been deleted is lost, and is no error", async () => {
  const { hub, github, issue, wins } = await start();
  expect(await wins("a")).toBe(true);
  hub.deleteIssue(issue);
  expect(await claimIssue(github, { issue, holder: "a" })).toEqual({
    won: false,
    reason: expect.stringContaining("deleted"),
  });
});
