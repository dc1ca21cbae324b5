import { expect, test } from "vitest";
import { expectCompleted, FIX, oneTicket, rehearse, WRONG } from "../support/campaign.ts";
import { progressOf } from "../tools/rehearsal/models.ts";

const COMMAND = `git diff oms/base -- add.js | grep '^+[^+]'; node -p '"sum " + require("./add.js").add(20, 22)'`;
const READ_THE_END = {
  codex: (path) => ({ call: "exec_command", input: { cmd: `tail -n 3 ${path}` } }),
  claude: (path) => ({ call: "Read", input: { file_path: path, offset: 59_990, limit: 20 } }),
};

test("the graders of both engines read past a large generated file, and they and the reflection run a command on a copy of the candidate", async () => {
  const seen = {};
  const intercept = (turn, role) => {
    const { assignment, number, results } = progressOf(turn);
    if (!["grader", "reflection"].includes(role) || !assignment) return;
    // The second attempt is Codex's, so that Claude grades it.
    rehearsal.script.tickets[0].lane = "long";
    const calls = [{ call: "mcp__oms__run_command", input: { command: COMMAND } }];
    if (role === "grader") calls.push(READ_THE_END[turn.engine](`${/^\/.*\/diff$/m.exec(assignment)}/2.diff`));
    const name = `${role} ${number} on ${turn.engine}`;
    // The assignment, and then the result of each call.
    seen[name] ??= [];
    if (seen[name].length > calls.length) return;
    seen[name].push(seen[name].length === 0 ? assignment : results.at(-1).text);
    return calls[seen[name].length - 1];
  };
  const attempts = [WRONG, FIX].map((edit) => ({ run: [edit, "seq 60000 > a.generated.txt"] }));
  const rehearsal = rehearse(oneTicket(attempts), { intercept });
  expectCompleted(await rehearsal.play(), "fail/pass", "pass/pass");
  const cutDiff = (operator) =>
    expect.stringMatching(
      new RegExp(
        String.raw`M add\.js\nA a\.generated\.txt \[generated\] \[cut: read 2\.diff\][\s\S]*a [${operator}] b`,
      ),
    );
  const theEnd = expect.stringContaining("+60000");
  expect(seen).toEqual({
    "grader 1 on codex": [cutDiff("*"), expect.stringMatching(/a \* b.*\nsum 440\n/), theEnd],
    "reflection 1 on claude": [expect.any(String), expect.stringMatching(/a \* b.*\nsum 440\n/)],
    "grader 2 on claude": [
      cutDiff("+"),
      expect.stringMatching(/a \+ b.*\nsum 42\n\s*\[exit 0; commands left: 19\]/),
      theEnd,
    ],
  });
});
