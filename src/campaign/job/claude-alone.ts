// Going on without Codex. `codexObstacle` in retries.ts says when that is offered.
import { type Campaign, closeQuestions } from "../state.ts";
import { lastAttempt } from "../ticket/state.ts";
import { lacksCodex } from "./retries.ts";
import { release, restart, restartAndCloseQuestion } from "./rules.ts";
import { NO_TOKENS } from "./state.ts";

/** Claude takes over each of Codex's jobs in a new conversation. A worker's files stay, and so does its attempt. */
export function goOnAlone(campaign: Campaign): void {
  campaign.rules.claudeOnly = true;
  closeQuestions(campaign, ({ kind }) => kind === "alone");
  for (const job of campaign.jobs.filter(({ engine, status }) => engine === "codex" && status !== "finished")) {
    Object.assign(job, { engine: "claude", session: null, tokens: NO_TOKENS, reminders: 0 });
    // What a blocked worker has asked still needs its answer.
    if (job.status === "waiting" && job.interruption?.cause === "blocked") release(campaign, job);
    else restartAndCloseQuestion(campaign, job);
  }
  for (const ticket of campaign.tickets) {
    const phase = ticket.phase.name === "ruling" ? ticket.phase.resume : ticket.phase;
    if (phase.name !== "working" || phase.engine !== "codex") continue;
    phase.engine = "claude";
    lastAttempt(ticket).engine = "claude";
  }
}

/** The operator may have installed Codex, or logged in. If not, they are asked again. */
export function tryCodexAgain(campaign: Campaign): void {
  closeQuestions(campaign, ({ kind }) => kind === "alone");
  for (const job of campaign.jobs.filter(lacksCodex)) restart(campaign, job);
}
