import { expect, test } from "vitest";
import { answerTo, FIRST_STOP } from "../../src/cli/verify/hooks/stop-answer.ts";
import { resultOf } from "../../src/cli/verify/result.ts";

const finding = (outcome, message) => ({ outcome, message, places: [{ path: "a.test.js", line: 4 }] });
const failing = resultOf("fail", { findings: [finding("fail", "It fails."), finding("ask", "A test was edited.")] });
const unnoticedAt = (line) =>
  resultOf("pass", { proof: { flags: [], unnoticed: [{ path: "a.js", line, tried: "It passes with `<` too." }] } });
const options = { sandbox: true };

test("the agent gets the failure and its place, and no question", () => {
  const { reason } = answerTo(failing, { sandbox: false }, FIRST_STOP).answer;
  expect(reason).toMatch(/- a\.test\.js:4: It fails\..*without a sandbox/s);
  expect(reason).not.toContain("edited");
});

test("an unnoticed line sends the agent back once, even when it moves", () => {
  const { answer, next } = answerTo(unnoticedAt(2), options, FIRST_STOP);
  expect(answer.reason).toContain("- a.js:2: It passes with `<` too.");
  expect(answerTo(unnoticedAt(3), options, next).answer).toEqual({
    systemMessage: expect.stringContaining("need a look"),
  });
});

test("an agent that keeps failing is let through at the sixth stop", () => {
  let last = FIRST_STOP;
  const decisions = Array.from({ length: 6 }, () => {
    const { answer, next } = answerTo(failing, options, last);
    last = next;
    return answer.decision ?? answer.systemMessage;
  });
  expect(decisions).toEqual([...Array(5).fill("block"), expect.stringContaining("It fails.")]);
});
