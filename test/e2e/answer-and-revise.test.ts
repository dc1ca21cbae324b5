import { expect, test } from "vitest";
import { lastSeenBy, rehearse } from "../support/campaign.ts";
import { git } from "../support/repo.ts";
import { ANSWER, assertDayRecovered, dayScript, NOTICED, revise, sayNotes, thenFixIt } from "../tools/rehearsal/day.ts";

const KEYS = { F7: "\x1b[18~", end: "\x1b[F" };

test("a question is answered, then fixed, then revised on the same branch, and what was noticed becomes a goal", async () => {
  const rehearsal = rehearse(dayScript("short"));
  const shows = (pattern, role = "board") =>
    rehearsal.until(`the ${role} to show ${pattern}`, async () => pattern.test(await rehearsal.screen(role)));
  await rehearsal.begin();
  await rehearsal.finish();
  const asked = await rehearsal.status();
  expect(asked.tickets).toEqual([]);
  expect(asked.campaign).toMatchObject({ state: "completed", answer: ANSWER, branch: null, noticed: [NOTICED] });
  expect(asked.campaign.answer_support).toMatchObject({
    places: [{ quote: "export const add = (a, b) => a - b;" }, { quote: null }],
    commands: [{ exit: 3, output: "seen\n" }],
  });
  await shows(/It subtracts[\s\S]*package.json has no name/, "conductor");

  const fixed = await thenFixIt(rehearsal);
  expect(lastSeenBy(rehearsal, "worker").assignment).toMatch(/ended in this answer[\s\S]*It subtracts[\s\S]*add.js:1/);

  const revised = await revise(rehearsal, async () => {
    rehearsal.client.write(KEYS.F7);
    await shows(/0 notes[\s\S]*1 \+export const add = \(a, b\) => a \+ b/);
    rehearsal.client.write(`\rKeep it short\r${KEYS.end}\rquite vague names\rs`);
    await shows(/Send 2 notes/);
    rehearsal.client.write("y");
  });
  assertDayRecovered(rehearsal, { campaign: revised });
  expect(revised.review_notes).toEqual([
    { place: "add.js", text: "Keep it short", answer: "A scripted answer to note 1." },
    { place: "add.js:1", text: "quite vague names", answer: "A scripted answer to note 2." },
  ]);
  expect(JSON.stringify(rehearsal.turns("worker").at(-1).messages)).toMatch(/a \+ b;' > add.js.*quite vague names/);
  expect(lastSeenBy(rehearsal, "grader").assignment).toMatch(/A scripted answer to note 2[\s\S]*-export .* a - b/);
  expect(revised.commands).toMatchObject({ review: fixed.commands.review, merge: fixed.commands.merge });
  expect(git(rehearsal.repo, ...revised.commands.latest.split(" ").slice(1))).toMatch(
    /-export .* a \+ b;\n\+export .* left/,
  );

  // The first starts at once, so the second names its result, and waits.
  await rehearsal.say("Queue the first thing you noticed", "accept_goal", { noticed: `${asked.campaign.id}-1` });
  await rehearsal.until("the fault to be a goal", () => rehearsal.state().campaign.goal.includes(NOTICED));
  await sayNotes(rehearsal, fixed.branch);
  await rehearsal.until("the notes to wait", () => rehearsal.state().waiting.length > 0);
  expect(rehearsal.state().waiting[0].request.revises.notes.map(({ text }) => text)).toEqual(["Rename a", "rename b"]);
});
