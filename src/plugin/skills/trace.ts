import { z } from "zod";

/** 1 is a controlled reproduction, and 6 an intuition. */
const tiers = z.array(z.int().min(1).max(6)).max(100).default([]);
const NO_EVIDENCE = 7;

export const traceSchema = z.object({
  hypotheses: z
    .array(z.object({ name: z.string(), for: tiers, against: tiers }))
    .min(1)
    .max(50),
});

/** The strongest evidence decides, however much weaker evidence there is on the other side. */
export function rankHypotheses({ hypotheses }: z.output<typeof traceSchema>): object {
  const ranking = hypotheses
    .map(({ name, for: support, against }) => {
      const [best, worst] = [Math.min(NO_EVIDENCE, ...support), Math.min(NO_EVIDENCE, ...against)];
      const standing = worst < best ? "refuted" : worst === best && best < NO_EVIDENCE ? "contested" : "standing";
      return { name, standing, bestTier: best };
    })
    .sort((one, other) => order(one.standing) - order(other.standing) || one.bestTier - other.bestTier);
  const [first, second] = ranking;
  const tied = second?.standing === first?.standing && second?.bestTier === first?.bestTier;
  const tier = first?.standing === "standing" && !tied ? first.bestTier : NO_EVIDENCE;
  return { ranking, confidence: tier <= 2 ? "high" : tier <= 4 ? "medium" : "low" };
}

const order = (standing: string): number => ["standing", "contested", "refuted"].indexOf(standing);
