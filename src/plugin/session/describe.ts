import { commandLine } from "../../campaign/verification-text.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { standing } from "./stages.ts";
import { GATES, ledgerKey, type Prd, type Session, type Story, type Task } from "./state.ts";

export function describeTasks(tasks: readonly Task[]): string {
  return (
    tasks
      .map(({ id, description, completed }) => `[${completed ? "x" : " "}] ${id}: ${oneLine(description, 2000)}`)
      .join("\n") || "(none)"
  );
}

export function storyLine({ id, title, priority, passes, rejected }: Story): string {
  return `[${passes ? "x" : " "}] ${id} (priority ${priority}${rejected ? ", rejected" : ""}): ${oneLine(title, 500)}`;
}

export function describeStory(story: Story): string {
  const criteria = story.acceptanceCriteria.map(
    ({ criterion, verified }, at) => `  ${at}. [${verified ? "x" : " "}] ${criterion}`,
  );
  return [storyLine(story), ...criteria].join("\n");
}

export function prdSummary({ stories, refined }: Prd): string {
  return `PRD stories ${stories.filter(({ passes }) => passes).length}/${stories.length} pass${refined ? "" : " (not refined)"}`;
}

export function describeDeferrals(session: Session): string {
  const deferred = session.ledger["task-complete"]?.scorecard?.deferred ?? [];
  return deferred.map(({ id, reason }) => `${id} (${oneLine(reason, 500)})`).join("; ") || "nothing";
}

export function describeChecks({ seal }: Session): string {
  return seal?.plan.checks.map(commandLine).join(", ") || "none found yet";
}

function describeBaseline({ baseline, consent }: Session): string {
  if (!baseline) return "not taken yet";
  if (baseline.cannotStart) return `the checks cannot start. ${oneLine(baseline.cannotStart, 1000)}`;
  const failures = baseline.failures.map((id) => (consent.waived?.includes(id) ? `${id} (waived)` : id));
  const question = baseline.question ? `. The user can settle that with: oms approve ${baseline.question.code}` : "";
  return failures.length > 0 ? `failing: ${oneLine(failures.join("; "), 1000)}${question}` : "the checks passed";
}

export function isVerificationPending({ stage, changedAfterDone, tree, seal, checkRun }: Session): boolean {
  if (stage === "done" && !changedAfterDone) return false;
  return tree !== null && tree !== (checkRun?.tree ?? seal?.tree);
}

export function describeVerification(session: Session): string {
  const run = session.checkRun;
  if (isVerificationPending(session)) return "scheduled, because the files changed";
  if (run?.blocked) return "could not run";
  return run ? `${run.passed ? "passed" : "failed"}, ${run.sandboxed ? "sandboxed" : "NOT sandboxed"}` : "not run";
}

function describeWithheld({ stage, prerequisites = [], answered = [] }: Session): string[] {
  return prerequisites
    .filter(({ question }) => stage !== "done" && answered.includes(question.code))
    .map(({ question, text }) => `Not allowed so far (oms approve ${question.code}): ${text}`);
}

/** Where the work stands, short enough to send on every turn. */
export function describeProgress(session: Session, maxGoalChars = 2000): string {
  const { goal, tasks, prd, lastGateFailure, review, teamName } = session;
  const open = tasks.filter(({ completed }) => !completed);
  // A finished session is described by the files that it finished with.
  const tree =
    session.stage === "done" && !session.changedAfterDone ? (session.checkRun?.tree ?? session.tree) : session.tree;
  const failure = session.stage === "done" ? null : lastGateFailure;
  return [
    `Goal: ${clip(goal, maxGoalChars)}${goal.length > maxGoalChars ? " (get-state has all of it)" : ""}`,
    `Tasks: ${tasks.length - open.length}/${tasks.length} complete`,
    ...(open.length > 0 ? [clip(describeTasks(open), 1500)] : []),
    ...(prd ? [prdSummary(prd)] : []),
    ...(teamName ? [`Team: ${oneLine(teamName, 200)}`] : []),
    ...describeWithheld(session),
    `Verification: ${describeVerification(session)}`,
    `Gate ledger: ${GATES.map((gate) => `${gate} ${standing(session, gate, tree)}`).join(", ")}`,
    ...(tree === session.tree ? [] : ["The files have changed since it finished. Those changes are not verified."]),
    ...(review?.status === "pending" && review.tree === tree
      ? [`Open review: ${ledgerKey(review)}, request ${review.requestId}`]
      : []),
    `Last gate failure: ${failure ? oneLine(`${failure.scope}: ${failure.summary ?? failure.reason}`, 1200) : "none"}`,
  ].join("\n");
}

export function describeSession(session: Session): string {
  const { sessionId, stage, halted, turnCount, maxIterations, hardMaxIterations, gatesRequired, logs, tasks } = session;
  return [
    `Session: ${sessionId}`,
    `Stage: ${stage}${halted ? " (halted; see /oms:resume)" : ""}`,
    `Turns: ${turnCount} (soft cap ${maxIterations}, hard cap ${hardMaxIterations})`,
    `gatesRequired: ${gatesRequired}`,
    `Checks: ${describeChecks(session)}`,
    describeProgress(session, session.goal.length),
    `Baseline: ${describeBaseline(session)}`,
    `Deferred: ${describeDeferrals(session)}`,
    `All tasks:\n${describeTasks(tasks)}`,
    `Snapshots: ${session.snapshots.map(({ key }) => key).join(", ") || "none"}`,
    "Recent logs:",
    ...logs.slice(-10).map((line) => oneLine(typeof line === "string" ? line : JSON.stringify(line), 300)),
  ].join("\n");
}
