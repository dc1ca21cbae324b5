// A grade as the journal holds it, and the answer that a grader must give to make one.
import { z } from "zod";
import { lessonsSchema, noticedSchema } from "./replies.ts";

const sentence = z.string().min(1).max(4000);
const MAX_ITEMS = 50;
/** A grader is shown, and rules on, this many criteria and this many marked lines. */
export const MAX_RULED = 300;

const core = z.object({
  verdict: z.enum(["pass", "fail"]),
  summary: z.string().min(1).max(20_000),
  findings: z.array(sentence).max(MAX_ITEMS),
});
/** `overruled`: a note in the operator's review contradicts the criterion, so it no longer applies. */
const criterionRuling = z.enum(["met", "not_met", "unclear", "overruled"]);
export type CriterionRuling = z.infer<typeof criterionRuling>;
const onCriterion = z.object({ ruling: criterionRuling, evidence: sentence });
const onMark = z.object({ ruling: z.enum(["harmless", "doubtful", "defect"]), reason: sentence });
const tried = z.array(z.object({ input: sentence, result: sentence })).max(MAX_ITEMS);
const caveats = z.array(sentence).max(MAX_ITEMS);

/** A released grade has only the first three fields. */
export const gradeSchema = core.extend({
  criteria: z.array(onCriterion.extend({ criterion: z.string() })).optional(),
  /** On the lines that the proof flagged or found unnoticed, each in the proof's own words. */
  marks: z.array(onMark.extend({ mark: z.string() })).optional(),
  /** The grader's own tests. No rule reads them, since such tests are often wrong. */
  tried: tried.optional(),
  caveats: caveats.optional(),
  lessons: lessonsSchema.optional(),
});
export type Grade = z.infer<typeof gradeSchema>;

/** What the assignment lists under numbers, which start at 1. */
export interface Agenda {
  criteria: readonly string[];
  marks: readonly string[];
}

const numbers = z.array(z.int().min(1)).min(1).max(MAX_RULED);
// Codex's strict output needs every property required.
const answerSchema = z.object({
  tried,
  criteria: z.array(onCriterion.extend({ number: z.int().min(1) })).max(MAX_RULED),
  marks: z.array(onMark.extend({ numbers })).max(MAX_RULED),
  findings: core.shape.findings,
  caveats,
  noticed: noticedSchema.default([]),
  lessons: lessonsSchema.default([]),
  summary: core.shape.summary,
  verdict: core.shape.verdict,
});
type Answer = z.infer<typeof answerSchema>;

/** Takes only an answer that rules once on everything in `agenda`, and whose verdict follows its rulings. */
export function gradeAnswerSchema(agenda: Agenda, { isRevision = false } = {}): z.ZodType<Answer> {
  return answerSchema.superRefine(({ verdict, criteria, marks }, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    const ruled = { criteria: criteria.map(({ number }) => number), marks: marks.flatMap((mark) => mark.numbers) };
    for (const field of ["criteria", "marks"] as const) {
      const count = agenda[field].length;
      const given = ruled[field].toSorted((one, other) => one - other);
      if (given.length === count && given.every((number, index) => number === index + 1)) continue;
      const wanted = count === 0 ? "Leave this empty." : `Rule once on each number from 1 to ${count}.`;
      refuse(field, `${wanted} You ruled on: ${given.join(", ") || "none"}.`);
    }
    if (!isRevision && criteria.some(({ ruling }) => ruling === "overruled"))
      refuse("criteria", "Only the operator's review notes can overrule a criterion, and this assignment has none.");
    if (verdict === "pass" && [...criteria, ...marks].some(({ ruling }) => ruling === "not_met" || ruling === "defect"))
      refuse("verdict", "A pass cannot have a criterion that is not met, or a mark that is a defect.");
  });
}

export function gradeFrom({ criteria, marks, noticed, ...rest }: Answer, agenda: Agenda): Grade {
  return {
    ...rest,
    criteria: criteria
      .toSorted((one, other) => one.number - other.number)
      .map(({ number, ...ruled }) => ({ criterion: agenda.criteria[number - 1] ?? "", ...ruled })),
    marks: marks.flatMap(({ numbers: all, ...ruled }) =>
      all.map((number) => ({ mark: agenda.marks[number - 1] ?? "", ...ruled })),
    ),
  };
}
