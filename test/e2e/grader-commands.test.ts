import { expect, test } from "vitest";
import { expectCompleted, FIX, oneTicket, rehearse, WRONG } from "../support/campaign.ts";
import { progressOf } from "../tools/rehearsal/models.ts";

const COMMAND = `git diff oms/base -- add.js | grep '^+[^+]'; node -p '"sum " + require("./add.js").add(20, 22)'`;

test("the graders of both engines, and the reflection, run a command on a copy of the candidate", async () => {
  const asked = new Set();
  const seen = {};
  const intercept = (turn, role) => {
    const { assignment, number, results } = progressOf(turn);
    const name = `${role} ${number} on ${turn.engine}`;
    if (!["grader", "reflection"].includes(role) || !assignment) return;
    if (asked.has(name)) {
      seen[name] ??= results.at(-1).text;
      return;
    }
    asked.add(name);
    // The second attempt is Codex's, so that Claude grades it.
    rehearsal.script.tickets[0].lane = "long";
    return { call: "mcp__oms__run_command", input: { command: COMMAND } };
  };
  const rehearsal = rehearse(oneTicket([{ run: [WRONG] }, { run: [FIX] }]), { intercept });
  expectCompleted(await rehearsal.play(), "fail/pass", "pass/pass");
  expect(seen).toEqual({
    "grader 1 on codex": expect.stringMatching(/a \* b.*\nsum 440\n/),
    "reflection 1 on claude": expect.stringMatching(/a \* b.*\nsum 440\n/),
    "grader 2 on claude": expect.stringMatching(/a \+ b.*\nsum 42\n\s*\[exit 0; commands left: 19\]/),
  });
});
