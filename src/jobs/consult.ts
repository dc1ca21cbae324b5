// The read-only roles. Each starts fresh, in a clean worktree of the commit that it is asked about.
import type { z } from "zod";
import {
  type Advice,
  askingAdviceSchema,
  oneTicketAdviceSchema,
  reflectionSchema,
  rulingSchema,
  splittingAdviceSchema,
  type Unseal,
} from "../campaign/answers.ts";
import { gradeAnswerSchema, gradeFrom } from "../campaign/grade.ts";
import { maySplit } from "../campaign/ticket/replanning.ts";
import { latestFiles, nextAttempt } from "../campaign/ticket/state.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { headFor } from "../runtime/real-world.ts";
import { assignmentFor, mayAsk } from "./assignment.ts";
import { imageTools } from "./attachments.ts";
import { commandTool } from "./command-tool.ts";
import type { JobContext, Runner } from "./context.ts";
import { conversationFor, engineOf } from "./conversation.ts";
import { agendaOf } from "./evidence-text.ts";

async function consult<Answer>(context: JobContext, skill: string, schema: z.ZodType<Answer>): Promise<Answer> {
  const { services, campaign, ticket, job } = context;
  const attempt = ticket.attempts.at(-1);
  const worktree = jobWorktree(services.repository, campaign, job);
  const next = nextAttempt(ticket)?.startPoint;
  const commit = next?.start ?? (attempt ? latestFiles(attempt) : headFor(campaign, ticket));
  const base = (next ?? attempt?.startPoint)?.base ?? commit;
  await worktree.fill(commit);
  const [conversation, assignment] = await Promise.all([
    conversationFor(context, worktree, skill),
    assignmentFor(context),
  ]);
  const runCommand = commandTool((command, limits) =>
    context.busy("Running a command", () => context.verifier.run(commit, command, base, { ...limits, showBase: true })),
  );
  const answer = await engineOf(context).consult(conversation, assignment, schema, [
    runCommand,
    ...imageTools(context),
  ]);
  await worktree.recycle();
  return answer;
}

function named({ services, campaign, job }: JobContext, unseal: readonly Unseal[]): Unseal[] {
  const worktree = jobWorktree(services.repository, campaign, job);
  return unseal.map(({ path, reason }) => ({ path: worktree.nameOf(path), reason }));
}

export const advise: Runner = async (context) => {
  const { campaign, ticket } = context;
  const planning = maySplit(ticket) ? splittingAdviceSchema : oneTicketAdviceSchema;
  const advice = await consult<Advice>(context, "advisor", mayAsk(campaign, ticket) ? askingAdviceSchema : planning);
  const tickets = advice.tickets.map((brief) => ({ ...brief, unseal: named(context, brief.unseal) }));
  return { type: "advice.given", advice: { ...advice, tickets } };
};

export const rule: Runner = async (context) => {
  const { unseal, explanation } = await consult(context, "ruling", rulingSchema);
  return { type: "unseal.ruled", ruling: { unseal: named(context, unseal), explanation } };
};

export const grade: Runner = async (context) => {
  const agenda = agendaOf(context.ticket);
  return { type: "grade.given", grade: gradeFrom(await consult(context, "grader", gradeAnswerSchema(agenda)), agenda) };
};

export const reflect: Runner = async (context) => ({
  type: "reflection.given",
  ...(await consult(context, "reflection", reflectionSchema)),
});
