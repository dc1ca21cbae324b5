import { expect, test } from "vitest";
import { printable } from "../../src/platform/text.ts";
import { FIX, gate, lastSeenBy, oneTicket, rehearse, SOUND, WRONG } from "../support/campaign.ts";
import { commitAll, git, makeRepo } from "../support/repo.ts";

const KEYS = { F1: "\x1bOP", F5: "\x1b[15~", F6: "\x1b[17~" };
const SECRET = "hunter2-hunter2";
/** On a file that asks for it, the check prints a line and waits until it is killed. */
const CHECK = `if grep -q WAIT add.js; then echo "so far $API_TOKEN"; sleep 600; fi; node --test`;

test("a goal can be watched, ends in a commit to sign and an ending to act on, and is then history", async () => {
  const settings = { checks: [{ name: "test", run: CHECK }], env: { API_TOKEN: SECRET }, proof: "off" };
  const repo = makeRepo({ ...SOUND, ".oms.json": JSON.stringify(settings) });
  for (const subject of ["feat: one", "fix(x): two", "docs: three"]) commitAll(repo, subject);
  const report = (subject) => ({
    call: "mcp__oms__report",
    input: { status: "done", summary: "Mine.", commit: { subject, body: "" } },
  });
  const commit = { subject: "test(add): cover zero", body: "Zero had no test." };
  const attempts = [
    {
      run: [WRONG, "echo 'test(\"zero\", () => assert.equal(subject.add(0, 0), 0));' >> add.test.js"],
      calls: [report("Cover zero")],
      commit,
    },
    { run: [FIX], summary: "Undid the product." },
  ];
  const script = oneTicket(attempts, "short", { change: { title: "test: cover zero", branch: "cover-zero" } });
  const held = gate("worker", ({ number, results }) => number === 1 && results.length === 3);
  const rehearsal = rehearse(script, { repo, intercept: held.intercept });
  const shows = (pattern) =>
    rehearsal.until(`the board to show ${pattern}`, async () => pattern.test(await rehearsal.screen("board")));
  await rehearsal.begin();
  await rehearsal.until("the worker's edits", () => held.reached);
  rehearsal.client.write(KEYS.F6);
  await shows(/main: diff of attempt 1, so far[\s\S]*\+export const add = \(a, b\) => a \* b/);
  rehearsal.client.write(KEYS.F1);
  await shows(/main writing #1/);
  expect(await rehearsal.focused()).toBe("conductor");
  held.release();
  await rehearsal.finish();

  const { id, branch, commands } = (await rehearsal.status()).campaign;
  expect(branch).toBe(`oms/cover-zero-${id}`);
  expect(git(repo, "log", "--format=%B", `HEAD..${branch}`)).toBe(`${commit.subject}\n\n${commit.body}`);
  expect(lastSeenBy(rehearsal, "worker", 1).results.at(-1)).toContain(
    "Not taken. Subjects follow Conventional Commits",
  );
  expect(lastSeenBy(rehearsal, "worker", 2).assignment).toMatch(
    /docs: three[\s\S]*keep or correct[\s\S]*Zero had no test/,
  );
  await rehearsal.say("Why did it fail at first?", "read_status", { ticket: "main" });
  const told = () => JSON.stringify(rehearsal.turns("conductor").at(-1).messages);
  await rehearsal.until("the evidence", () => told().includes("quoted_check_output"));
  expect(told()).toMatch(/Zero had no test.*add.test.js \+1 -0.*2 == 3/);

  rehearsal.earlierCampaign = id;
  Object.assign(rehearsal.script, { goal: "Now wait", change: { title: "chore: wait", branch: "wait" } });
  rehearsal.script.tickets[0].attempts = [{ run: ["echo // WAIT >> add.js"] }];
  await rehearsal.giveGoal();
  await rehearsal.until("the checks", () => rehearsal.state().campaign.tickets[0].attempts[0]?.commit);
  rehearsal.client.write(KEYS.F5);
  await shows(/main: output, live[\s\S]*so far \[redacted\]/);
  await rehearsal.detach();
  expect(printable(rehearsal.client.output.split("\x1b[?1049l").at(-1))).toMatch(
    /State +completed after[\s\S]*Change +test\(add\): cover zero[\s\S]*1 file changed[\s\S]*Met: The goal is met[\s\S]*Adds to the tests in add.test.js[\s\S]*Merge +git merge oms\/cover-zero[\s\S]*Goal +Now wait[\s\S]*Paused/,
  );

  const run = async (...args) => (await rehearsal.run(args)).stdout;
  const refs = () => git(repo, "for-each-ref", `refs/oms/${id}/tickets`);
  expect(await run("status", "--history")).toMatch(
    /completed +test: cover zero\n +oms\/cover-zero-\w+, not merged\n.*running/,
  );
  expect(JSON.parse(await run("status", "--history", id, "--json")).campaign).toMatchObject({ branch, commands });
  expect(await run("doctor", "--clean")).toMatch(/Removed:[\s\S]*cache[\s\S]*can still go on/);
  expect(refs()).not.toBe("");
  git(repo, ...commands.merge.split(" ").slice(1));
  expect(await run("doctor", "--leftovers")).toContain(
    `would remove:\n  refs      refs/oms/${id}/tickets/main/ (4 refs)`,
  );
  await run("doctor", "--clean");
  expect(refs()).toBe("");
});
