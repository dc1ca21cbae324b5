// One ticket's road, top to bottom: baseline, advice, attempts, landing. Null means that it is waiting.
import { must } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import { hasRoom } from "./decide-job.ts";
import type { EngineName, Ground, JobKind } from "./events.ts";
import { MAX_ATTEMPTS, MAX_FOLLOW_UPS } from "./limits.ts";
import {
  failureOf,
  goalTicket,
  integrationHead,
  isSplit,
  jobsOf,
  partsOf,
  passed,
  resumption,
  ticketOf,
} from "./queries.ts";
import { questions } from "./questions.ts";
import { advisorEngine, graderEngine, REFLECTION_ENGINE, workerEngine } from "./roster.ts";
import type { Attempt, Ticket } from "./state.ts";
import { ask, type Moment, type Step } from "./steps.ts";

export function decideTicket(moment: Moment, ticket: Ticket): Step | null {
  const { campaign } = moment;
  if (ticket.unsealRequest) return run(moment, ticket, "ruling", advisorEngine(campaign));
  const attempt = ticket.attempts.at(-1);
  if (!attempt) return prepare(moment, ticket);
  if (ticket.next) return tryAgain(moment, ticket, ticket.next.ground, true, ticket.next.feedback ?? "");

  if (!attempt.forfeit && !attempt.grade) return judge(moment, ticket, attempt);
  const worker = jobsOf(campaign, ticket).find(({ kind }) => kind === "work");
  if (worker) return { effect: { do: "stop", job: worker } };
  if (passed(attempt)) return ticket.kind === "part" ? land(moment, ticket, attempt) : deliver(moment, ticket, attempt);
  if (attempt.reflection === null) return run(moment, ticket, "reflect", REFLECTION_ENGINE);
  return tryAgain(moment, ticket, resumption(ticket).ground, attempt.followUp, failureOf(attempt));
}

/** Null when the job is already under way. */
function run(
  { state, campaign }: Moment,
  ticket: Ticket,
  kind: JobKind,
  engine: EngineName | null = null,
): Step | null {
  if (jobsOf(campaign, ticket).some((job) => job.kind === kind)) return null;
  return {
    record: { type: "job.requested", job: `${campaign.id}-${state.seq + 1}`, ticket: ticket.key, kind, engine },
  };
}

function end(ticket: Ticket, outcome: "done" | "blocked", reason: string | null = null): Step {
  return { record: { type: "ticket.ended", ticket: ticket.key, outcome, reason } };
}

function start(ticket: Ticket, engine: EngineName | null, ground: Ground, followUp: boolean): Step {
  return { record: { type: "attempt.started", ticket: ticket.key, engine, ground, followUp } };
}

/** Everything before the first attempt. No worker spends quota until the checks are known to start. */
function prepare(moment: Moment, ticket: Ticket): Step | null {
  const { state, campaign } = moment;
  if (ticket.kind !== "part" && !ticket.baseline) return run(moment, ticket, "baseline");
  if (ticket.baseline?.cannotStart) return ask(moment, questions.cannotStart(ticket.baseline.cannotStart));
  if (!ticket.brief) return run(moment, ticket, "advice", advisorEngine(campaign));

  const owner = ticket.kind === "part" ? must(goalTicket(campaign), "goal for a part") : ticket;
  const ruled = new Set([...state.waived, ...campaign.notWaived]);
  const unruled = owner.unrelated.filter((failure) => !ruled.has(failure));
  if (unruled.length > 0) return ask(moment, questions.waive(unruled));
  if (campaign.awaitsPlanApproval) return ask(moment, questions.plan(campaign, owner));
  if (isSplit(campaign, ticket) && !ticket.next) return checkWhole(moment, ticket);
  if (!ticket.base) return startPart(moment, ticket);
  const ground = ticket.next?.ground ?? { base: ticket.base, parents: [ticket.base], start: ticket.base };
  return tryAgain(moment, ticket, ground, false, "");
}

function startPart({ campaign }: Moment, part: Ticket): Step | null {
  const before = part.after.map((key) => ticketOf(campaign, key));
  const failed = before.find(({ outcome }) => outcome && outcome.kind !== "done");
  if (failed) return end(part, "blocked", `It depends on ${failed.key}, which is ${failed.outcome?.kind}.`);
  if (before.some(({ outcome }) => !outcome) || !hasRoom(campaign, part.key)) return null;
  return { record: { type: "ticket.started", ticket: part.key, base: integrationHead(campaign) } };
}

/** Once its parts are in, a split goal is verified and graded as one candidate, against the original base. */
function checkWhole({ campaign }: Moment, goal: Ticket): Step | null {
  const parts = partsOf(campaign);
  if (parts.some(({ outcome }) => !outcome)) return null;
  const blocked = parts.filter(({ outcome }) => outcome?.kind === "blocked").map(({ key }) => key);
  if (blocked.length === 0 && goal.head) {
    return start(goal, null, { base: campaign.base, parents: [goal.head], start: goal.head }, true);
  }
  const done = parts.filter(({ outcome }) => outcome?.kind === "done").length;
  const kept = goal.head ? ` The partial result is on ${campaign.branch}.` : "";
  return end(
    goal,
    "blocked",
    `${done} of ${parts.length} tickets are done; blocked: ${blocked.join(", ") || "none"}.${kept}`,
  );
}

function tryAgain(moment: Moment, ticket: Ticket, ground: Ground, followUp: boolean, why: string): Step | null {
  const used = ticket.attempts.filter((attempt) => attempt.engine && attempt.followUp === followUp).length;
  if (used >= (followUp ? MAX_FOLLOW_UPS : MAX_ATTEMPTS)) {
    return end(
      ticket,
      "blocked",
      `${ticket.key} is blocked after ${used} ${followUp ? "follow-ups" : "attempts"}. ${oneLine(why, 500)}`,
    );
  }
  if (!ticket.advised) return run(moment, ticket, "advice", advisorEngine(moment.campaign));
  return start(ticket, workerEngine(moment.campaign, must(ticket.brief, "brief").lane), ground, followUp);
}

/** A candidate is graded even when its checks failed, so that the retry learns from both. */
function judge(moment: Moment, ticket: Ticket, attempt: Attempt): Step | null {
  const { verification } = attempt;
  if (attempt.engine && attempt.summary === null) return run(moment, ticket, "work", attempt.engine);
  if (!verification) return run(moment, ticket, "verify");
  if (verification.verdict === "flaky") return ask(moment, questions.flake(ticket, verification.flaky));
  if (verification.verdict === "uncovered") return ask(moment, questions.uncovered(ticket, verification));
  if (verification.verdict === "needs_approval") {
    return ask(moment, questions.approve(ticket, must(verification.approval, "change to approve")));
  }
  return run(moment, ticket, "grade", graderEngine(moment.campaign, attempt));
}

/** Parts land one at a time. A part that was verified on the present head needs no second look. */
function land(moment: Moment, part: Ticket, attempt: Attempt): Step | null {
  const { campaign } = moment;
  if (attempt.delivered) return end(part, "done");
  if (attempt.merged) return ask(moment, questions.uncovered(part, attempt.merged.verification));
  if (campaign.jobs.some(({ kind }) => kind === "integrate")) return null;
  if (attempt.ground.base !== integrationHead(campaign)) return run(moment, part, "integrate");
  return { record: { type: "ticket.landed", ticket: part.key, commit: must(attempt.commit, "commit that passed") } };
}

function deliver(moment: Moment, ticket: Ticket, attempt: Attempt): Step | null {
  const { campaign, now } = moment;
  if (!attempt.delivered) {
    if (campaign.push === "ask") return ask(moment, questions.push(campaign, ticket));
    if (campaign.push === "allowed" || campaign.rules.signs) return run(moment, ticket, "deliver");
    return {
      record: { type: "ticket.landed", ticket: ticket.key, commit: must(attempt.commit, "commit that passed") },
    };
  }
  const { pull } = ticket;
  if (pull && pull.feedback.length > 0) return run(moment, ticket, "refresh");
  if (pull?.checks !== "pending") return end(ticket, "done");
  if (now < pull.pushedAt + campaign.rules.checksWaitMs || campaign.pollTrouble) return null;
  return end(ticket, "done", "GitHub's checks were still pending when OMS stopped waiting.");
}
