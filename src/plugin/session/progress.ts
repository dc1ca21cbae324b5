// Whether a session is getting anywhere, and what it still lacks. Both come from its state, never from a model's words.
import { sha256 } from "../../platform/digest.ts";
import { oneLine, plural } from "../../platform/text.ts";
import { gatesBeforeDone, standing } from "./stages.ts";
import type { Session } from "./state.ts";

/** A digest of the files, the tasks and the results. Ids and times are left out, since a repeated step renews them. */
export function markOf(session: Session): string {
  const { tree, stage, tasks, prd, ledger, checkRun } = session;
  const stories = prd?.stories.map(({ id, passes, acceptanceCriteria }) => [id, passes, acceptanceCriteria]);
  const gates = Object.keys(ledger)
    .sort()
    .map((key) => [key, standing(session, key, tree)]);
  return sha256(JSON.stringify([tree, stage, tasks, stories, gates, checkRun?.passed])).slice(0, 16);
}

/** Why the session is not done, as one clause. */
export function shortfall(session: Session): string {
  const { stage, tree, tasks, prd, checkRun } = session;
  const open = tasks.filter(({ completed }) => !completed).length;
  const stories = prd?.stories.filter(({ passes }) => !passes).length ?? 0;
  const gate = gatesBeforeDone(session).find((each) => standing(session, each, tree) !== "approved");
  const run = checkRun?.tree === tree ? checkRun : null;
  const checks = run?.blocked ? "the checks cannot run" : run ? "the checks fail" : "OMS has not verified these files";
  const reasons = [
    stage === "planning" && "it is still in planning",
    open > 0 && `it has ${plural(open, "open task")}`,
    stories > 0 && `${stories} of its stories do not pass`,
    !run?.passed && checks,
    gate && `the ${gate} gate is ${standing(session, gate, tree)}`,
  ];
  return reasons.filter(Boolean).join(", ") || "it has not been moved to done";
}

/** The shortfall, and the last thing that went wrong. */
export function obstacleOf(session: Session): string {
  const { checkRun, lastGateFailure, tree } = session;
  const cause = checkRun?.tree === tree && !checkRun.passed ? checkRun.report : lastGateFailure?.summary;
  return `${shortfall(session)}.${typeof cause === "string" ? ` The last failure: ${oneLine(cause, 500)}` : ""}`;
}
