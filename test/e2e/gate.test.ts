import { expect, test } from "vitest";
import { expectCompleted, lastSeenBy, rehearse, SOUND, testOf } from "../support/campaign.ts";

const write = (path, text) => `cat > ${path} <<'EOF'\n${text}EOF`;

test("a test that asserts nothing costs the attempt, as run_checks foretold, and a real one is proven", async () => {
  const source = write("tax.js", "export const tax = (price) => price / 5;\n");
  const tests = ["assert.ok(subject.tax);", "assert.equal(subject.tax(10), 2);"];
  const attempts = tests.map((body, index) => ({
    run: [source, write("tax.test.js", testOf("tax", body))],
    calls: index === 0 ? [{ call: "mcp__oms__run_checks", input: {} }] : [],
  }));
  const files = { ...SOUND, ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "node --test" }] }) };
  const rehearsal = rehearse({ goal: "Add tax()", tickets: [{ proof: "required", attempts }] }, { files });
  const status = await rehearsal.play();
  expectCompleted(status, "fail/pass", "pass/pass");
  expect(status.tickets[0].attempts.map(({ proof }) => proof)).toMatchObject([
    { level: "unproven", red_green: [], unnoticed: [{ path: "tax.js", line: 1 }] },
    { level: "proven", red_green: [expect.stringContaining("tax works")], unnoticed: [], flags: [] },
  ]);
  expect(lastSeenBy(rehearsal, "worker", 1).results.at(-1)).toMatch(
    /Verification: fail[\s\S]*Add a test that fails without the change[\s\S]*Marked lines[\s\S]*\d\. tax\.js:1: /,
  );
  expect(rehearsal.events("grade.given")[0].grade.marks.at(-1).mark).toMatch(/^tax\.js:1: /);
  expect(status.campaign.proof.headline).toMatch(/^Proven: 1 test went from red to green/);
});
