// Checks a worker's report before it is accepted: the answers to review notes, and the commit message.
import type { CommitMessage, Report } from "../campaign/replies.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { answersMistake, type Note } from "../campaign/ticket/notes.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { Interruption } from "../engines/engine.ts";
import { brokenMessageRule, describeMessageRule } from "../github/message-rules.ts";
import { treeOf } from "../workspace/commit.ts";
import { skipsCi, subjectMistake } from "../workspace/convention.ts";
import { conventionOf } from "./assignment.ts";
import { commitFor } from "./candidate.ts";
import type { JobContext } from "./context.ts";

/** Codex can end its work by marking its goal complete, which bypasses `vetReport`. It is then reminded to report. */
export function requireAnswers(notes: readonly Note[], report: Report): Report {
  const unanswered = report.status === "done" && answersMistake(notes, report.answers ?? []);
  if (unanswered) throw new Interruption("silent", unanswered);
  return report;
}

export function messageIn({ ticket }: JobContext, { summary, commit }: Report): CommitMessage {
  return commit ?? messageFor(ticket, { ...lastAttempt(ticket), summary });
}

export async function vetReport(context: JobContext, report: Report): Promise<void> {
  const unanswered = answersMistake(context.ticket.reviewNotes ?? [], report.answers ?? []);
  if (unanswered) throw new Error(`Not taken. ${unanswered} Report again, with one of \`answers\` for each note.`);
  const mistake = subjectMistake(messageIn(context, report).subject, await conventionOf(context));
  if (mistake) throw new Error(`Not taken. ${mistake} Report again, with such a \`commit.subject\`.`);
  if (context.campaign.remote && skipsCi(Object.values(messageIn(context, report)).join("\n")))
    throw new Error(
      "Not taken. The commit message would switch CI off. Report again, with a `commit` that has no such mark.",
    );
  const { messageRules = [] } = context.campaign.rules;
  if (messageRules.length === 0) return;
  // The rules are tried on a real commit, whose message is wrapped and may be signed off.
  const { git } = context.services;
  const { start, parents } = lastAttempt(context.ticket).startPoint;
  const commit = await commitFor(context, await treeOf(git, start), parents, messageIn(context, report));
  const broken = brokenMessageRule(messageRules, await git.text(["log", "-1", "--format=%B", commit]));
  if (broken) throw new Error(`Not taken. ${describeMessageRule(broken)}\nReport again, with such a \`commit\`.`);
}
