// The conductor's four tools: all that it can do.
import { z } from "zod";
import type { Order } from "../campaign/events.ts";
import { MAX_GOAL_CHARS } from "../campaign/limits.ts";
import { type Tool, tool } from "../engines/tools.ts";
import { OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { acceptance } from "./accept.ts";
import { acceptedLines, ticketBriefing } from "./briefing.ts";
import type { OperatorVoice } from "./operator-voice.ts";
import { orderFrom, steeringSchema } from "./orders.ts";
import type { Router } from "./router.ts";

const goalSchema = z.object({
  goal: z
    .string()
    .min(1)
    .optional()
    .describe("Leave out to use the operator's last message as it is. Give it only to join several messages."),
  queue_label: z
    .string()
    .min(1)
    .optional()
    .describe("Work through the GitHub issues with this label, not a single goal."),
  pull_request: z.boolean().optional().describe("The operator asked for a draft pull request."),
  approve_plan: z.boolean().optional().describe("The operator wants to see the plan before work starts."),
  start_from: z
    .enum(["head", "uncommitted", "last_result"])
    .optional()
    .describe(
      "head by default; uncommitted to include their uncommitted files; last_result to build on the last campaign.",
    ),
});

/** `brief` gives the model its account of the campaign as it stands. */
export function conductorTools(
  services: Services,
  router: Router,
  voice: () => OperatorVoice,
  brief: () => object,
): Tool[] {
  const { facts } = services;
  const advance = async (prepare: () => Promise<Order | null>, more = (): object => ({})): Promise<string> => {
    const reached = await router.advance(prepare);
    // The session takes the steps that are left.
    const boundary = reached === "step_limit" && facts.state().routineWakes ? "wait" : reached;
    return JSON.stringify({ boundary, ...more(), ...brief() });
  };

  return [
    tool(
      "accept_goal",
      "Start a campaign on what the operator has just asked for, and take its first steps.",
      goalSchema,
      (input) =>
        advance(
          () => {
            const words = voice().words();
            const goal = input.goal ?? words;
            if (Math.max(goal.length, words.length) > MAX_GOAL_CHARS) {
              throw new OmsError(
                `A goal holds at most ${MAX_GOAL_CHARS} characters.`,
                "Commit the details as a file, and name it in the goal.",
              );
            }
            const {
              queue_label: label = null,
              pull_request: pullRequest = false,
              approve_plan: approvePlan = false,
            } = input;
            return acceptance(services, {
              goal,
              words,
              label,
              pullRequest,
              approvePlan,
              startFrom: input.start_from ?? "head",
            });
          },
          () => ({ accepted: acceptedLines(facts.state()) }),
        ),
    ),
    tool(
      "read_status",
      "Read where the campaign stands, or one ticket's evidence: what it changed, and why each attempt failed. Changes nothing.",
      z.object({ ticket: z.string().optional() }),
      ({ ticket }) => JSON.stringify(ticket === undefined ? brief() : ticketBriefing(facts.state(), ticket)),
    ),
    tool(
      "advance_campaign",
      "Take every step that the campaign can take now, and name the boundary reached. With `order`, first pass on what the operator has just typed.",
      z.object({ order: steeringSchema.optional() }),
      ({ order }) => advance(async () => (order ? orderFrom(services, order, voice()) : null)),
    ),
    tool(
      "request_stop",
      "End the campaign for good, because the operator asked. Branches and worktrees are kept.",
      z.object({}),
      () => advance(async () => ({ type: "campaign.stopped", words: voice().words() })),
    ),
  ];
}
