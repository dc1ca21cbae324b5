import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { GATES } from "../session/state.ts";
import { words } from "./tool.ts";

const story = {
  title: words(500),
  acceptanceCriteria: z.array(words(2000)).min(1).max(50),
  priority: z.int().positive(),
};

/** The arguments of every action of the prd tool. Each action reads the ones that it needs. */
export const prdArguments = {
  task: words(defaults.limits.goalChars).optional(),
  stories: z.array(z.object(story)).min(1).max(100).optional(),
  ...z.object(story).partial().shape,
  storyId: z.string().max(50).optional(),
  criterionIndex: z.int().min(0).optional(),
  verified: z.boolean().optional(),
  message: words(5000).optional(),
  scope: z.enum(["story", ...GATES]).optional(),
  scorecard: z
    .string()
    .max(20_000)
    .optional()
    .describe(
      "JSON: {pass, summary, evidence[], taskIds?[], goalMet?, deferred?[{id,reason}], noTasksReason?, diffStat?}",
    ),
  requestId: z.string().max(100).optional(),
  verdict: z.enum(["approved", "rejected"]).optional(),
  feedback: z.string().max(10_000).optional(),
  reviewerAgentId: z.string().max(200).optional(),
  criticTier: z.string().max(100).optional(),
};
export type PrdArgs = z.output<z.ZodObject<typeof prdArguments>>;
