// The conductor's four tools: all that it can do.
import { z } from "zod";
import { newest } from "../campaign/attachment/state.ts";
import type { Order } from "../campaign/events.ts";
import { type Tool, tool } from "../engines/tools.ts";
import type { Services } from "../runtime/services.ts";
import { goalRequest, startOrQueue } from "./accept.ts";
import { readAttachments } from "./attachments.ts";
import { receipt, ticketBriefing } from "./briefing.ts";
import { goalForNoticed } from "./noticed.ts";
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
  continue_pull_request: z.number().int().optional().describe("The number of OMS's pull request to go on with."),
  question: z.boolean().optional().describe("The operator wants only an answer about the code, and no change."),
  review_branch: z.string().min(1).max(500).optional().describe("A branch to review, with no change. HEAD for theirs."),
  review_against: z.string().min(1).max(500).optional().describe("What to compare it with, if not the default branch."),
  noticed: z.string().max(100).optional().describe("The id of a noticed fault, which becomes the goal."),
  approve_plan: z.boolean().optional().describe("The operator wants to see the plan before work starts."),
  start_from: z
    .enum(["head", "uncommitted", "last_result"])
    .optional()
    .describe(
      "head by default; uncommitted to include their uncommitted files; last_result to build on the last campaign.",
    ),
});

async function goalOrder(services: Services, input: z.infer<typeof goalSchema>, voice: OperatorVoice): Promise<Order> {
  // A wrong id is refused first, so that it does not use up the operator's words.
  const fault = input.noticed === undefined ? null : goalForNoticed(services, input.noticed);
  const { review_branch: branch, review_against: against } = input;
  const isQuestion = input.question === true || branch !== undefined;
  const { earlier, ...message } = await voice.take();
  // What is attached comes from the operator's own words, never from the model's account of them.
  const said = [...(input.goal ? earlier : []), message];
  // Each message is read by itself, so that a quote or a fence that one leaves open does not change the next.
  const named = await Promise.all(said.map((one) => readAttachments(services, one, services.repository.root)));
  const request = goalRequest({
    goal: fault ?? input.goal ?? message.words,
    words: message.words,
    label: isQuestion ? null : (input.queue_label ?? null),
    pullRequest: !isQuestion && input.pull_request === true,
    ...(isQuestion && { question: { branch, against } }),
    resumesPull: input.continue_pull_request,
    approvePlan: input.approve_plan ?? false,
    startFrom: input.start_from ?? "head",
    attachments: newest(named.flat()),
  });
  return startOrQueue(services, request);
}

/** `brief` gives the model its account of the campaign as it stands. */
export function conductorTools(
  services: Services,
  router: Router,
  voice: () => OperatorVoice,
  brief: () => object,
): Tool[] {
  const { facts } = services;
  const advance = async (prepare: () => Promise<Order | null>): Promise<string> => {
    let order: Order | null = null;
    const reached = await router.advance(async () => {
      order = await prepare();
      return order;
    });
    // The session takes the steps that are left.
    const boundary = reached === "step_limit" && facts.state().routineWakes ? "wait" : reached;
    return JSON.stringify({ boundary, ...receipt(facts.state(), order), ...brief() });
  };

  return [
    tool(
      "accept_goal",
      "Start a campaign on what the operator has just asked for, or queue it behind the one that runs.",
      goalSchema,
      (input) => advance(() => goalOrder(services, input, voice())),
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
      () => advance(async () => ({ type: "campaign.stopped", words: (await voice().take()).words })),
    ),
  ];
}
