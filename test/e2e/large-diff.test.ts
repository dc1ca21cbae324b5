import { expect, test } from "vitest";
import { expectCompleted, FIX, oneTicket, rehearse } from "../support/campaign.ts";
import { progressOf } from "../tools/rehearsal/models.ts";

test.each([
  ["codex", "short", (path) => ({ call: "exec_command", input: { cmd: `tail -n 3 ${path}` } })],
  ["claude", "long", (path) => ({ call: "Read", input: { file_path: path, offset: 59_990, limit: 20 } })],
])("%s grades past a large generated file, and can read the part that was cut", async (engine, lane, read) => {
  const seen = {};
  const intercept = (turn, role) => {
    const { assignment, results } = progressOf(turn);
    if (role !== "grader" || !assignment || seen.rest) return;
    if (seen.assignment) {
      seen.rest = results.at(-1).text;
      return;
    }
    Object.assign(seen, { assignment, engine: turn.engine });
    return read(`${/^\/.*\/diff$/m.exec(assignment)}/2.diff`);
  };
  const rehearsal = rehearse(oneTicket([{ run: [FIX, "seq 60000 > a.generated.txt"] }], lane), { intercept });
  expectCompleted(await rehearsal.play(), "pass/pass");
  expect(seen.engine).toBe(engine);
  expect(seen.assignment).toMatch(/M add\.js\nA a\.generated\.txt \[generated\] \[cut: read 2\.diff\][\s\S]*a \+ b/);
  expect(seen.rest).toContain("+60000");
});
