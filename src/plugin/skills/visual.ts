import { z } from "zod";
import rules from "../../../config/plugin/skills.json" with { type: "json" };

const lines = z.array(z.string().trim().min(1)).max(100);

export const visualSchema = z
  .object({
    score: z.int().min(0).max(100),
    category_match: z.boolean(),
    differences: lines,
    suggestions: lines,
    reasoning: z.string().trim().min(1),
  })
  .refine(
    ({ score, category_match }) => category_match || score < rules.visual.revise,
    `Another kind of screen scores below ${rules.visual.revise}.`,
  )
  .refine(
    ({ score, differences, suggestions }) =>
      score >= rules.visual.pass || (differences.length > 0 && suggestions.length > 0),
    `A score below ${rules.visual.pass} needs differences and suggestions.`,
  );

export function visualVerdict({ score, ...findings }: z.output<typeof visualSchema>): object {
  return {
    score,
    verdict: score >= rules.visual.pass ? "pass" : score >= rules.visual.revise ? "revise" : "fail",
    ...findings,
  };
}
