// What a model is told about its ticket. Every role's assignment comes from one template, skills/campaign/assignment.md.

import { join } from "node:path";
import { mayAnswer } from "../campaign/goal/answer.ts";
import type { AdvisorOptions, CommitMessage } from "../campaign/replies.ts";
import { type Campaign, isSplit, originalBase, ownerOf, partsOf, waivedFor } from "../campaign/state.ts";
import { needsProof } from "../campaign/ticket/gate.ts";
import { inheritedMessage, titleOf } from "../campaign/ticket/message.ts";
import { maySplit } from "../campaign/ticket/replanning.ts";
import { type Attempt, nextAttempt, type Planned, type Ticket } from "../campaign/ticket/state.ts";
import { renderSkill } from "../config/skills.ts";
import { describeMessageRule } from "../github/message-rules.ts";
import { clip, fenced } from "../platform/text.ts";
import { readNotes } from "../runtime/notes.ts";
import { scratchFolder } from "../runtime/paths.ts";
import { describePlan } from "../verify/plan.ts";
import { type Convention, readConvention } from "../workspace/convention.ts";
import { describeAttachments } from "./attachments.ts";
import { changedFiles } from "./changed-files.ts";
import type { JobContext } from "./context.ts";
import { describeDiff } from "./diff.ts";
import { describeGrade, describeVerification, listed, numbered, quoted } from "./evidence-text.ts";
import { describeLastGoal } from "./last-goal.ts";

const MAX_LOG_CHARS = 20_000;

export async function assignmentFor(context: JobContext): Promise<string> {
  const { services, state, campaign, ticket, job } = context;
  const current = job.kind === "advice" ? undefined : ticket.attempts.at(-1);
  const judging = job.kind === "grade" || job.kind === "reflect";
  const owner = ownerOf(campaign, ticket);
  const parts = isSplit(campaign, ticket) ? partsOf(campaign) : [];
  const isFresh = job.kind === "grade" || job.kind === "ruling";
  const earlier = isFresh ? [] : lineage(campaign, ticket).filter((attempt) => attempt !== current);
  const issue = ticket.issue ? { title: ticket.title, body: ticket.issue.body } : campaign.resumes?.issue;
  return renderSkill("assignment", {
    key: ticket.key,
    attempt: current?.number ?? ticket.attempts.length + 1,
    ...(job.kind === "advice" && advisorOptions(context)),
    goal: quoted(issue ? `${issue.title}\n\n${services.evidence.read(issue.body) ?? ""}` : campaign.goal),
    branch: await describeBranch(context),
    noticed: listed(campaign.noticed),
    attachments: describeAttachments(context),
    last: describeLastGoal(context),
    repositoryNotes: (job.kind === "advice" || job.kind === "answer") && quoted(readNotes(services)),
    replan: ticket.phase.name === "planning" &&
      ticket.phase.before && {
        before: quoted(ticket.phase.before.map(describePlanned).join("\n")),
        hasLanded: ticket.phase.before.some(({ hasLanded }) => hasLanded),
        hasWork: ticket.attempts.length > 0 && parts.length === 0,
      },
    fromIssue: Boolean(issue),
    words: isSaidElsewhere(campaign) ? null : quoted(campaign.words),
    revision: campaign.revision !== undefined,
    part: ticket.kind === "part" && { title: quoted(ticket.title), others: listed(titlesBeside(campaign, ticket)) },
    criteria: numbered(ticket.brief?.criteria ?? []),
    needsProof: needsProof(campaign, ticket),
    exempt: ticket.brief?.proof?.required === false && quoted(ticket.brief.proof.reason),
    // The grader judges the result, and should not be anchored to one way of getting there.
    approach: job.kind === "grade" ? null : quoted(ticket.brief?.approach),
    notes: [...new Set([ticket, ...parts, owner])].flatMap(({ notes }) => notes.map(fenced)),
    plan: listed(describePlan(campaign.plan)),
    baseFailures: listed(owner.baseline?.failures ?? []),
    // A later attempt's own logs say more, and a judge has the candidate's.
    baseExcerpt: !judging && job.kind !== "ruling" && earlier.length === 0 && quoted(owner.baseline?.excerpt),
    waived: listed(waivedFor(state, ticket)),
    unsealed: listed(
      [ticket, ...parts].flatMap(({ unsealed }) => unsealed.map(({ path, reason }) => `${path}: ${reason}`)),
    ),
    feedback: quoted((nextAttempt(ticket) ?? ticket.attempts.at(-1))?.feedback),
    review: (ticket.reviewNotes ?? []).map(({ place, line, text }, index) => ({
      number: index + 1,
      note: quoted([place, line, text].filter(Boolean).join("\n\n")),
      answer: judging && quoted(current?.answers?.[index]?.answer),
    })),
    // The files are the last attempt's, so the logs of those before it are about code that is gone.
    earlier: earlier.map((attempt) =>
      attemptView(attempt === earlier.at(-1) && !judging ? attempt : withoutLogs(attempt)),
    ),
    candidate: judging &&
      current && {
        ...attemptView(current),
        message: quotedMessage(current.message),
        screenshot: quoted(current.preview?.screenshot),
        diff: await diffOf(context, current.startPoint.base, current.commit),
      },
    commits: (job.kind === "advice" || job.kind === "work") && (await commitsOf(context, current)),
    request:
      job.kind === "ruling" && ticket.phase.name === "ruling" && quoted(JSON.stringify(ticket.phase.request, null, 2)),
    rejected: job.kind !== "work" && job.interruption?.cause === "silent" && quoted(job.interruption.message),
  });
}

function isSaidElsewhere({ words, goal, revision }: Campaign): boolean {
  return words === goal || words === revision?.notes.map(({ text }) => text).join("\n");
}

export function conventionOf({ services, campaign, ticket }: JobContext): Promise<Convention> {
  return readConvention(services.git, originalBase(campaign, ticket));
}

async function commitsOf(context: JobContext, current: Attempt | undefined): Promise<object> {
  const { examples, prefix, maxSubjectChars } = await conventionOf(context);
  return {
    examples: listed(examples),
    rule: [prefix?.rule, ...(context.campaign.rules.messageRules ?? []).map(describeMessageRule)].join("\n").trim(),
    maxSubjectChars,
    title: current && !context.campaign.revision && quoted(titleOf(context.ticket)),
    inherited: current && quotedMessage(inheritedMessage(context.ticket, current)),
  };
}

function quotedMessage(message: CommitMessage | null | undefined): string | null {
  return quoted(message && `${message.subject}\n\n${message.body}`);
}

export function advisorOptions({ campaign, ticket }: JobContext): AdvisorOptions {
  const mayAsk = maySplit(campaign, ticket) && !campaign.advisorHasAsked;
  return { maySplit: maySplit(campaign, ticket), mayAsk, mayAnswer: mayAnswer(campaign, ticket) };
}

/** The branch that the operator wants reviewed. */
async function describeBranch(context: JobContext): Promise<object | null> {
  const { base, question } = context.campaign;
  if (!question?.branch) return null;
  const { name, commit } = question.branch;
  const options = ["--no-show-signature", "--reverse", "--format=%h %B"];
  const log = await context.services.git.text(["log", ...options, `${base}..${commit}`]);
  return { name: quoted(name), log: quoted(clip(log, MAX_LOG_CHARS)), diff: await diffOf(context, base, commit) };
}

function describePlanned({ key, title, criteria, hasLanded }: Planned): string {
  const heading = `${key}${hasLanded ? " (landed)" : ""}: ${title}`;
  return [heading, ...criteria.map((criterion, index) => `  ${index + 1}. ${criterion}`)].join("\n");
}

function titlesBeside(campaign: Campaign, part: Ticket): string[] {
  return partsOf(campaign).flatMap(({ key, title, superseded }) =>
    key === part.key || superseded ? [] : [`${key}: ${title}`],
  );
}

/** A revived ticket also learns from the last attempt of the one that it revives. */
function lineage(campaign: Campaign, ticket: Ticket): Attempt[] {
  const revived = campaign.tickets.find(({ key }) => key === ticket.revives);
  return [...(revived?.attempts.slice(-1) ?? []), ...ticket.attempts];
}

function withoutLogs(attempt: Attempt): Attempt {
  return { ...attempt, verification: attempt.verification && { ...attempt.verification, excerpt: "" } };
}

function attemptView({ number, summary, forfeit, verification, grade, reflection, superseded }: Attempt): object {
  return {
    number,
    superseded,
    summary: quoted(summary),
    forfeit,
    verification: verification && describeVerification(verification),
    grade: grade && quoted(describeGrade(grade)),
    reflection: quoted(reflection),
  };
}

async function diffOf({ services, job }: JobContext, base: string, commit: string | null): Promise<string | null> {
  if (!commit) return null;
  const folder = join(scratchFolder(services.repository, job.id), "diff");
  return describeDiff(await changedFiles(services.git, base, commit), folder);
}
