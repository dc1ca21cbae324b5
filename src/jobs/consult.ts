// The read-only roles. Each starts fresh, in a clean worktree of the commit that it is asked about.
import { z } from "zod";
import { gradeAnswerSchema, gradeFrom } from "../campaign/grade.ts";
import {
  advisorReplySchema,
  draftAnswerSchema,
  noticedSchema,
  reflectionSchema,
  rulingSchema,
  type Unseal,
} from "../campaign/replies.ts";
import { latestFiles, nextAttempt } from "../campaign/ticket/state.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { headFor } from "../runtime/real-world.ts";
import { confirmAnswer, type Subject } from "./answer.ts";
import { advisorOptions, assignmentFor } from "./assignment.ts";
import { imageTools } from "./attachments.ts";
import { commandTool } from "./command-tool.ts";
import type { JobContext, Runner } from "./context.ts";
import { conversationFor, engineOf } from "./conversation.ts";
import { registryTool } from "./dependency-tools.ts";
import { agendaOf } from "./evidence-text.ts";

function subjectOf({ campaign, ticket }: JobContext): Subject {
  const reviewed = campaign.question?.branch;
  if (reviewed) return { commit: reviewed.commit, base: campaign.base, ran: new Map() };
  const attempt = ticket.attempts.at(-1);
  const next = nextAttempt(ticket)?.startPoint;
  const commit = next?.start ?? (attempt ? latestFiles(attempt) : headFor(campaign, ticket));
  return { commit, base: (next ?? attempt?.startPoint)?.base ?? commit, ran: new Map() };
}

async function consult<Answer>(
  context: JobContext,
  skill: string,
  schema: z.ZodType<Answer>,
  { commit, base, ran }: Subject = subjectOf(context),
): Promise<Answer> {
  const { services, campaign, job } = context;
  const worktree = jobWorktree(services.repository, campaign, job);
  await worktree.fill(commit);
  const [conversation, assignment] = await Promise.all([
    conversationFor(context, worktree, skill),
    assignmentFor(context),
  ]);
  const runCommand = commandTool((command, limits) =>
    context.busy("Running a command", async () => {
      const result = await context.verifier.run(commit, command, base, { ...limits, showBase: true });
      ran.set(command, result);
      return result;
    }),
  );
  const answer = await engineOf(context).consult(conversation, assignment, schema, [
    runCommand,
    ...(job.kind === "advice" || job.kind === "answer" ? [registryTool(context, base, () => commit)] : []),
    ...imageTools(context),
  ]);
  await worktree.recycle();
  return answer;
}

function withRepositoryPaths({ services, campaign, job }: JobContext, unseal: readonly Unseal[]): Unseal[] {
  const worktree = jobWorktree(services.repository, campaign, job);
  return unseal.map(({ path, reason }) => ({ path: worktree.nameOf(path), reason }));
}

export const advise: Runner = async (context) => {
  const subject = subjectOf(context);
  const schema = advisorReplySchema(advisorOptions(context));
  const { answer, noticed, ...advice } = await consult(context, "advisor", schema, subject);
  context.notice(noticed);
  if (answer) return { type: "answer.given", answer: await confirmAnswer(context, subject, answer) };
  const tickets = advice.tickets.map((brief) => ({ ...brief, unseal: withRepositoryPaths(context, brief.unseal) }));
  return { type: "advice.given", advice: { ...advice, tickets } };
};

export const answerQuestion: Runner = async (context) => {
  const subject = subjectOf(context);
  const schema = z.object({ answer: draftAnswerSchema, noticed: noticedSchema.default([]) });
  const { answer, noticed } = await consult(context, "answerer", schema, subject);
  context.notice(noticed);
  return { type: "answer.given", answer: await confirmAnswer(context, subject, answer) };
};

export const rule: Runner = async (context) => {
  const { unseal, explanation } = await consult(context, "ruling", rulingSchema);
  return { type: "unseal.ruled", ruling: { unseal: withRepositoryPaths(context, unseal), explanation } };
};

export const grade: Runner = async (context) => {
  const agenda = agendaOf(context.ticket);
  const isRevision = context.campaign.revision !== undefined;
  const answer = await consult(context, "grader", gradeAnswerSchema(agenda, { isRevision }));
  context.notice(answer.noticed);
  return { type: "grade.given", grade: gradeFrom(answer, agenda) };
};

export const reflect: Runner = async (context) => {
  const { noticed, ...reflection } = await consult(context, "reflection", reflectionSchema);
  context.notice(noticed);
  return { type: "reflection.given", ...reflection };
};
