import { join } from "node:path";
import { z } from "zod";
import rules from "../../../config/plugin/skills.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { readSettingsFile } from "../../platform/settings-file.ts";
import { claudePath, snowPath } from "../places.ts";

const { weights, rounds, ontologistAbove } = rules.interview;
const share = z.number().min(0).max(1);
const entity = z.object({ name: z.string(), type: z.string().default(""), fields: z.array(z.string()).default([]) });
type Entity = z.output<typeof entity>;

export const ambiguitySchema = z.object({
  round: z.int().min(0),
  existingCode: z.boolean(),
  components: z
    .array(z.object({ name: z.string(), goal: share, constraints: share, criteria: share, context: share.optional() }))
    .min(1)
    .max(50),
  entities: z.array(entity).max(500).default([]),
  previousEntities: z.array(entity).max(500).default([]),
  challengesUsed: z.array(z.enum(["contrarian", "simplifier", "ontologist"])).default([]),
});

const settingsSchema = z.object({
  oms: z.object({ interview: z.object({ ambiguityThreshold: share.optional() }).optional() }).optional(),
});

function thresholdFor(root: string): { threshold: number; thresholdSource: string } {
  for (const path of [
    join(root, ".snow", "settings.json"),
    join(root, ".claude", "settings.json"),
    snowPath("settings.json"),
    claudePath("settings.json"),
  ]) {
    const threshold = readSettingsFile(path, settingsSchema)?.oms?.interview?.ambiguityThreshold;
    if (threshold !== undefined) return { threshold, thresholdSource: path };
  }
  return { threshold: rules.interview.threshold, thresholdSource: "default" };
}

const rounded = (value: number): number => Math.round(value * 10_000) / 10_000;

/** A dimension is as clear as its least clear component, so that one well-described part cannot hide the others. */
export function ambiguity(root: string, input: z.output<typeof ambiguitySchema>): object {
  const { round, components, challengesUsed } = input;
  const dimensions = Object.entries(input.existingCode ? weights.existingCode : weights.newCode).map(
    ([dimension, weight]) => {
      const scores = components.map((component) => {
        const clarity = component[dimension as keyof typeof weights.existingCode];
        if (clarity === undefined)
          throw new OmsError(`${component.name} has no ${dimension} score.`, "Existing code needs all four.");
        return { component: component.name, clarity };
      });
      return { dimension, weight, ...scores.reduce((least, next) => (next.clarity < least.clarity ? next : least)) };
    },
  );
  const score = rounded(1 - dimensions.reduce((sum, { weight, clarity }) => sum + weight * clarity, 0));
  const setting = thresholdFor(root);
  const due = (["contrarian", "simplifier", "ontologist"] as const).filter(
    (name) =>
      round + 1 >= rounds[name] && !challengesUsed.includes(name) && (name !== "ontologist" || score > ontologistAbove),
  );
  return {
    ambiguity: score,
    ...setting,
    next:
      score <= setting.threshold
        ? "write-spec"
        : round >= rounds.cap
          ? "stop-at-cap"
          : round === rounds.warning
            ? "warn-then-ask"
            : "ask",
    weakest: dimensions.reduce((least, next) => (next.clarity < least.clarity ? next : least)),
    challenge: due[0] ?? null,
    mayExitEarly: round >= rounds.earlyExit,
    dimensions,
    stability: stability(input.entities, input.previousEntities),
  };
}

/** (stable + changed) / total. An entity with a new name is changed when its type and most of its fields stay. */
function stability(entities: readonly Entity[], previous: readonly Entity[]): number | null {
  if (entities.length === 0 || previous.length === 0) return null;
  const gone = previous.filter((old) => !entities.some(({ name }) => name === old.name));
  const carried = entities.filter(({ name, type, fields }) => {
    if (previous.some((old) => old.name === name)) return true;
    const at = gone.findIndex(
      (old) => old.type === type && fields.filter((field) => old.fields.includes(field)).length > fields.length / 2,
    );
    return at >= 0 && gone.splice(at, 1).length > 0;
  });
  return rounded(carried.length / entities.length);
}
