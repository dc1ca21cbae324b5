// The plan of a session that waits for the user's approval.
import { sha256 } from "../../platform/digest.ts";
import type { Session } from "./state.ts";

export const hasPlan = ({ tasks, prd }: Session): boolean => tasks.length > 0 || Boolean(prd?.stories.length);

/** What the user types to approve the plan. Any change to the goal, a task or a story gives another code. */
export function planCode({ sessionId, goal, tasks, prd }: Session): string {
  const stories = prd?.stories.map(({ title, acceptanceCriteria }) => [
    title,
    acceptanceCriteria.map(({ criterion }) => criterion),
  ]);
  return sha256(JSON.stringify([sessionId, goal, tasks.map(({ description }) => description), stories])).slice(0, 6);
}

export function awaitsApproval(session: Session): boolean {
  return (
    session.stage === "planning" && session.planApproval !== "unneeded" && session.approvedPlan !== planCode(session)
  );
}

export const hasOnlyPlanned = ({ stageHistory }: Session): boolean =>
  stageHistory.every(({ stage }) => stage === "planning");
