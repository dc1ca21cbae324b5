// The journal's newest events, in words. Bookkeeping has none, and is left out.
import type { CampaignEvent, Dated } from "../campaign/events.ts";
import type { JobKind } from "../campaign/job/events.ts";
import { oneLine, plural } from "../platform/text.ts";

const LISTED = 6;

/** What a ticket is doing while a job of each kind runs: in a word for the board, and in full. */
export const JOB_WORDS: Record<JobKind, readonly [short: string, long: string]> = {
  baseline: ["checking", "running the checks on the starting commit"],
  propose: ["planning", "looking for checks that can run"],
  advice: ["planning", "planning the work"],
  answer: ["answering", "looking for the answer"],
  work: ["writing", "writing the change"],
  ruling: ["ruling", "deciding whether an existing test may change"],
  verify: ["checking", "running the checks on the change"],
  grade: ["grading", "grading the change"],
  reflect: ["diagnosing", "finding out why the attempt failed"],
  integrate: ["merging", "merging it with the other tickets"],
  deliver: ["delivering", "delivering the change"],
  refresh: ["fetching", "reading the pull request's feedback"],
};

type Sentences = { [Event in CampaignEvent as Event["type"]]?: (event: Event) => string };

const VERDICTS: Record<string, string> = { pass: "passed", fail: "failed" };

const SENTENCES: Sentences = {
  "campaign.accepted": ({ revision }) => (revision ? "Your review was accepted." : "The goal was accepted."),
  "campaign.stopped": () => "You stopped the campaign.",
  "campaign.ended": ({ ending }) => `The campaign ended: ${ending}.`,
  "goal.queued": () => "You queued a goal.",
  "goal.cancelled": () => "You cancelled a queued goal.",
  "goal.held": ({ reason }) => `A queued goal could not start. ${reason}`,
  "deadline.extended": () => "You extended the deadline.",
  "session.started": () => "OMS was opened.",
  "engine.parked": ({ engine }) => `The quota of ${engine} ran out.`,
  "conductor.interrupted": ({ message }) => `The conductor was interrupted: ${message}`,
  "question.asked": () => "OMS asked you a question.",
  "question.answered": () => "You answered.",
  "issue.admitted": ({ issue }) => `Issue #${issue.number} was taken on.`,
  "job.requested": ({ kind }) => `Began ${JOB_WORDS[kind][1]}.`,
  "job.active": ({ action }) => action,
  "job.interrupted": ({ message }) => `The work was interrupted: ${message}`,
  "baseline.recorded": ({ baseline: { cannotStart, failures } }) =>
    cannotStart ? "The checks could not start." : `The starting commit has ${plural(failures.length, "failure")}.`,
  "advice.given": ({ advice }) =>
    advice.questions?.length ? "The advisor had questions." : "The advisor gave its plan.",
  "answer.given": () => "The advisor gave its answer.",
  "job.noticed": ({ noticed }) => `Noticed, outside the goal: ${noticed.join(" ")}`,
  "unseal.requested": () => "The worker asked to change an existing test.",
  "worker.reported": () => "The worker finished.",
  "candidate.empty": () => "The worker changed nothing.",
  "candidate.verified": ({ verification }) => `The checks ${VERDICTS[verification.verdict] ?? "need your ruling"}.`,
  "grade.given": ({ grade }) => `The grader ${VERDICTS[grade.verdict]} the change.`,
  "candidate.delivered": ({ pull }) => (pull ? `The change was pushed to ${pull.url}` : "The change was delivered."),
  "pull.feedback": ({ kind }) => `The pull request has a new ${kind === "check" ? "failed check" : kind}.`,
  "follow_up.answered": () => "The worker found nothing to change.",
  "branch.moved": ({ commit }) => `The branch now holds ${commit.slice(0, 12)}.`,
  "ticket.guided": () => "You gave guidance.",
  "ticket.replanned": () => "You asked for another plan.",
  "ticket.dropped": () => "You dropped the ticket.",
  "ticket.revived": ({ key }) => `You revived the ticket as ${key}.`,
  "ticket.ended": ({ outcome }) => `The ticket is ${outcome}.`,
};

/** Of a job's small steps, only one that is the last word from that job is told. */
export function happenings(
  events: readonly Dated<CampaignEvent>[],
  withTickets: boolean,
): { at: string; text: string }[] {
  const tickets = new Map(
    events.flatMap((event) => (event.type === "job.requested" ? [[event.job, event.ticket]] : [])),
  );
  const lastWords = new Map(events.flatMap((event) => ("job" in event ? [[event.job, event]] : [])));
  return events
    .filter((event) => SENTENCES[event.type] && (event.type !== "job.active" || lastWords.get(event.job) === event))
    .slice(-LISTED)
    .map((event) => {
      const key = "ticket" in event ? event.ticket : "job" in event && tickets.get(event.job);
      const sentence = (SENTENCES[event.type] as (event: CampaignEvent) => string)(event);
      return {
        at: new Date(event.at).toISOString(),
        text: oneLine(key && withTickets ? `${key}: ${sentence}` : sentence, 200),
      };
    });
}
