// The one step that comes next, from the state alone. Every reply and hook takes its instruction from here.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { awaitsApproval, hasPlan, planCode } from "./plan.ts";
import { nextStory } from "./prd.ts";
import { openReview } from "./reviews.ts";
import { gatesBeforeDone, standing } from "./stages.ts";
import { type CheckRun, ledgerKey, type Question, type Review, type Session } from "./state.ts";

export interface Step {
  /** Its words are in skills/plugin/guidance/next-<kind>.md. */
  kind:
    | "halted"
    | "paused"
    | "done"
    | "confirm"
    | "cannot-run"
    | "supply"
    | "consent"
    | "waive"
    | "approve-plan"
    | "rejected-too-often"
    | "team-tools"
    | "plan"
    | "record-plan"
    | "work"
    | "fix"
    | "findings"
    | "prove-story"
    | "review-story"
    | "mark-story"
    | "stage"
    | "reconcile"
    | "request-review"
    | "review"
    | "file-review";
  values?: Record<string, string | number>;
  /** Set when only the user can take the session further. It identifies the question, and is its code if it has one. */
  asks?: string;
}

const CANNOT_RUN: Step = { kind: "cannot-run", asks: "cannot-run" };

const askFor = (kind: Step["kind"], { code }: Question): Step => ({ kind, values: { code }, asks: code });
const toStage = (stage: string): Step => ({ kind: "stage", values: { stage } });

export function nextStep(session: Session): Step {
  if (session.halted) return { kind: "halted", asks: "halted" };
  if (session.stage === "done") return { kind: "done" };
  if (session.pause === "stopped") return { kind: "paused", asks: "paused" };
  return earlyQuestion(session) ?? workStep(session);
}

/** What the checks need is asked before the work. After any answer the work goes on, and the code stays valid. */
export function earlyQuestion(session: Session): Step | undefined {
  const { prerequisites = [], baseline, answered = [] } = session;
  const isUntried = !currentRun(session);
  const steps = [
    ...prerequisites.map(
      ({ question: { code }, text }): Step => ({ kind: "confirm", values: { code, text }, asks: code }),
    ),
    isUntried && baseline?.cannotStart && CANNOT_RUN,
    isUntried && baseline?.question?.supplied?.length && askFor("supply", baseline.question),
  ];
  return steps.flatMap((step) => step || []).find(({ asks = "" }) => !answered.includes(asks));
}

/** The next step of the work itself. */
export function workStep(session: Session): Step {
  if (session.stage === "done") return { kind: "done" };
  if (session.stage === "planning") return planningStep(session);
  const { rejections } = session;
  if (rejections.some(({ key }) => rejections.filter((other) => other.key === key).length >= defaults.maxRejections))
    return { kind: "rejected-too-often", asks: "rejected-too-often" };
  const run = currentRun(session);
  if (run?.question) return questionStep(run.question);
  if (run?.blocked) return CANNOT_RUN;
  const review = openReview(session);
  if (review) return reviewStep(review);
  return session.stage === "executing" ? executingStep(session) : verifyingStep(session);
}

function planningStep(session: Session): Step {
  if (session.planApproval === "unneeded") return { kind: "plan" };
  if (!awaitsApproval(session)) return toStage("executing");
  if (!hasPlan(session)) return { kind: "record-plan" };
  const code = planCode(session);
  return { kind: "approve-plan", values: { code }, asks: code };
}

function executingStep(session: Session): Step {
  const { tree, tasks, prd, seal } = session;
  if (session.awaitsTeamTools && tree === seal?.tree) return { kind: "team-tools", asks: "team-tools" };
  const isComplete = standing(session, "task-complete", tree) === "approved";
  const story = isComplete ? null : storyStep(session);
  if (story) return story;
  const open = tasks.filter(({ completed }) => !completed).map(({ id }) => id);
  const hasWork = tasks.length > 0 || (prd?.refined && prd.stories.length > 0);
  const values = { fields: hasWork ? `"taskIds":${JSON.stringify(open)}` : '"noTasksReason":"…"' };
  if (currentRun(session)?.passed === false) return { kind: "fix", values };
  if (wasRejected(session)) return { kind: "findings", values };
  const wasReconciled = session.ledger["task-reconcile"]?.status !== "rejected";
  return isComplete && wasReconciled ? toStage("verifying") : { kind: "work", values };
}

function storyStep(session: Session): Step | null {
  const { prd, tree } = session;
  const approved = prd?.stories.find(
    ({ id, passes }) => !passes && standing(session, `story:${id}`, tree) === "approved",
  );
  if (approved) return { kind: "mark-story", values: { storyId: approved.id } };
  const story = prd && nextStory(prd);
  if (!story) return null;
  const index = story.acceptanceCriteria.findIndex(({ verified }) => !verified);
  return { kind: index < 0 ? "review-story" : "prove-story", values: { storyId: story.id, index } };
}

function verifyingStep(session: Session): Step {
  const gate = gatesBeforeDone(session).find((each) => standing(session, each, session.tree) !== "approved");
  if (gate === "task-complete" || wasRejected(session) || currentRun(session)?.passed === false)
    return toStage("executing");
  if (gate === "task-reconcile") return { kind: "reconcile" };
  return gate ? { kind: "request-review", values: { scope: gate } } : toStage("done");
}

function reviewStep(review: Review): Step {
  const { requestId, scope, witnessed } = review;
  const reviewer = witnessed[0]?.agent ?? review.reviewer ?? (scope === "completion" ? "oms_critic" : "oms_reviewer");
  return {
    kind: witnessed.length > 0 ? "file-review" : "review",
    values: { requestId, reviewer, subject: ledgerKey(review) },
  };
}

/** The model can spare the user a waiver or a consent, by fixing the tests or undoing its change. */
function questionStep(question: Question): Step {
  const { code, unsealed, approved, knownFlakes, settings, waived = [] } = question;
  if (waived.length > 0) return { kind: "waive", values: { code } };
  const weakensChecks = settings || [unsealed, approved, knownFlakes].flat().length > 0;
  return weakensChecks ? { kind: "consent", values: { code } } : askFor("supply", question);
}

export function openQuestions({ checkRun, baseline, prerequisites = [] }: Session): Question[] {
  return [checkRun, baseline, ...prerequisites].flatMap((asked) => asked?.question ?? []);
}

export const currentRun = ({ checkRun, tree }: Session): CheckRun | null => (checkRun?.tree === tree ? checkRun : null);

/** Whether a final review has rejected the files as they are. */
function wasRejected({ rejections, tree }: Session): boolean {
  return rejections.some((each) => each.tree === tree && !each.key.startsWith("story:"));
}
