import { expect, test } from "vitest";
import { z } from "zod";
import { gradeAnswerSchema, gradeFrom, gradeSchema } from "../../src/campaign/grade.ts";
import { advisorReplySchema } from "../../src/campaign/replies.ts";
import { agendaOf, describeGrade, describeVerification } from "../../src/jobs/evidence-text.ts";
import { ruled } from "../../src/status/words.ts";
import { proved } from "../tools/simulator/jobs.ts";
import { COMMIT } from "./scenario.ts";

const verification = proved(COMMIT, "partial");
const agenda = agendaOf({ brief: { criteria: ["It adds.", "It rounds."] }, attempts: [{ verification }] });
const met = (number, ruling = "met") => ({ number, ruling, evidence: "See a.js:1." });
const mark = (numbers, ruling = "harmless") => ({ numbers, ruling, reason: "Only a log." });
const ANSWER = {
  ...{ verdict: "pass", summary: "So.", findings: [], caveats: [], tried: [] },
  ...{ criteria: [met(2), met(1)], marks: [mark([1, 2])] },
};
const complaintAbout = (change) =>
  gradeAnswerSchema(agenda).safeParse({ ...ANSWER, ...change }).error?.issues[0].message;

test("the numbers that a grader answers with are those that it was shown", () => {
  const grade = gradeSchema.parse(gradeFrom(gradeAnswerSchema(agenda).parse(ANSWER), agenda));
  expect(grade.criteria.map(({ criterion }) => criterion)).toEqual(["It adds.", "It rounds."]);
  expect(grade.marks.map(({ mark }) => mark.split(": ")[0])).toEqual(["a.js:1", "a.js:3"]);
  for (const [index, { mark }] of grade.marks.entries())
    expect(describeVerification(verification)).toContain(`\n${index + 1}. ${mark}\n`);
});

test.each([
  [{ criteria: [met(1)] }, "Rule once on each number from 1 to 2. You ruled on: 1."],
  [{ criteria: [met(1), met(1)] }, "You ruled on: 1, 1."],
  [{ marks: [] }, "You ruled on: none."],
  [{ marks: [mark([1, 2, 3])] }, "You ruled on: 1, 2, 3."],
  [{ criteria: [met(1), met(2, "not_met")] }, "A pass cannot have"],
  [{ marks: [mark([1]), mark([2], "defect")] }, "A pass cannot have"],
])("an answer that skips a ruling or contradicts one is refused: %j", (change, message) => {
  expect(complaintAbout(change)).toContain(message);
});

test("the grader's own failing test refuses no pass, and reaches the next worker as something that may be wrong", () => {
  const tried = [{ input: "add(0.1, 0.2)", result: "My test failed." }];
  expect(complaintAbout({ tried })).toBeUndefined();
  expect(describeGrade(gradeFrom({ ...ANSWER, tried }, agenda))).toContain("which may be wrong: add(0.1, 0.2)");
});

test("a released grade still opens", () => {
  const grade = { verdict: "fail", summary: "So.", findings: ["Wrong."] };
  expect(describeGrade(gradeSchema.parse(grade))).toBe("fail: So.\n- Wrong.");
});

test.each([
  ["grade", gradeAnswerSchema(agenda)],
  ["advice", advisorReplySchema({ maySplit: true, mayAsk: true, mayAnswer: true })],
])("every property of the %s is required, as Codex's strict output demands", (_, schema) => {
  const objects = [];
  z.toJSONSchema(schema, { override: ({ jsonSchema }) => jsonSchema.properties && objects.push(jsonSchema) });
  expect(objects.length).toBeGreaterThan(3);
  for (const { properties, required, additionalProperties } of objects)
    expect({ required, additionalProperties }).toEqual({
      required: Object.keys(properties),
      additionalProperties: false,
    });
});

test("only a revision's grader can say that a criterion was overruled, and it is then not shown as met", () => {
  const criteria = [met(1), met(2, "overruled")];
  expect(complaintAbout({ criteria })).toContain("Only the operator's review notes");
  const answer = gradeAnswerSchema(agenda, { isRevision: true }).parse({ ...ANSWER, criteria });
  const grade = gradeSchema.parse(gradeFrom(answer, agenda));
  expect(grade.criteria.map(({ ruling, criterion }) => ruled(ruling, criterion))).toEqual([
    "Met: It adds.",
    "Overruled by a review note: It rounds.",
  ]);
  expect(describeGrade(grade)).not.toContain("It rounds.");
});
