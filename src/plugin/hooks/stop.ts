// When the model ends a turn: verify what changed, then start the next turn or leave the floor to the user.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { guidance } from "../content.ts";
import { describeNext, describeStage, paragraphs } from "../guide.ts";
import { baselineNews } from "../project/baseline.ts";
import { runChecks } from "../project/checks.ts";
import { notePrerequisites } from "../project/prerequisites.ts";
import type { Project } from "../project/project.ts";
import { sealOf } from "../project/seal.ts";
import { describeProgress, describeStory, describeTasks } from "../session/describe.ts";
import { nextStep, openQuestions } from "../session/next.ts";
import { markOf, obstacleOf, shortfall } from "../session/progress.ts";
import { needPassingChecks } from "../session/stages.ts";
import type { CheckRun, Session } from "../session/state.ts";
import type { HookEvent, Reply } from "./event.ts";
import { tellLead } from "./report.ts";

const AWAITING_USER = /\[awaiting[ _-]user\\?\]/i;

export async function onStop(project: Project, event: HookEvent): Promise<Reply> {
  const { halted, conversation, stage, untold, pause, changedAfterDone } = project.session();
  if (halted || event.busy || (conversation && event.conversation !== conversation)) return null;
  // After done, only what the model itself has changed is the session's business.
  if (stage === "done" && !changedAfterDone)
    return untold && !pause ? tellLead(project, "continue") : yieldToUser(project);
  const { session: before, tree } = await project.look();
  if (isPaused(before)) return yieldToUser(project);
  const mistake = await notePrerequisites(project);
  const run = await checkIfDue(project, before, tree);
  if (run && !run.passed && before.stage !== "executing") {
    project.changeSession((session) => needPassingChecks(session, tree)?.events ?? []);
  }
  const session = project.session();
  if (session.stage === "done" || awaitsUser(session, event.lastMessage)) return yieldToUser(project);
  return nextTurn(project, tree, paragraphs(untold, mistake, run ? run.report : await baselineNews(project)));
}

function isPaused({ pause, stage, tree, turnTree, unwatched }: Session): boolean {
  if (stage === "done") return pause === "stopped";
  return (
    pause === "stopped" || (pause === "listening" && (stage !== "executing" || unwatched === true || tree === turnTree))
  );
}

/** What a code stands for is shown in OMS's own words, on a host that can, and not only in the model's. */
function yieldToUser(project: Project): Reply {
  const { host } = project;
  const session = project.changeSession(({ unwatched }) => (unwatched ? [] : [{ type: "yielded" }]));
  if (session.stage === "done") return null;
  const { kind, values = {} } = nextStep(session);
  const plan = [describeTasks(session.tasks), ...(session.prd?.stories.map(describeStory) ?? [])].join("\n");
  const subject = kind === "approve-plan" ? `The plan:\n${plan}` : kind === "confirm" && String(values.text);
  const question = subject && `${subject}\n${guidance(host, "to-approve", values)}`;
  // Snow shows only a warning, and what leaves the sandbox must not depend on how the model puts it.
  return {
    kind: kind === "confirm" ? "warn" : "note",
    text: paragraphs(guidance(host, "waiting", { shortfall: shortfall(session) }), question),
  };
}

async function nextTurn(project: Project, tree: string, findings: string): Promise<Reply> {
  const { host } = project;
  const session = project.session();
  const { turnCount, maxIterations, hardMaxIterations } = session;
  const { asks, values } = nextStep(session);
  const extended = turnCount >= maxIterations && maxIterations < hardMaxIterations;
  const cap = extended ? Math.min(maxIterations + defaults.turns.extension, hardMaxIterations) : maxIterations;
  const after = project.changeSession((now) => [
    { type: "turn-ended", tree, maxIterations: cap, mark: markOf(now), prompted: asks && asks + markOf(now) },
  ]);
  const { idleTurns = 0 } = after;
  if (idleTurns >= defaults.turns.idleHalt) return halt(project, tree, obstacleOf(after));
  if (after.turnCount > hardMaxIterations) return halt(project, tree);
  const isUnchanged = session.stage === "executing" && tree === (session.turnTree ?? session.seal?.tree);
  const left = defaults.turns.idleHalt - idleTurns;
  const advice =
    idleTurns === defaults.turns.idleAdvice
      ? guidance(host, "no-progress", { turns: idleTurns, left })
      : !values?.code && guidance(host, "continue");
  const text = paragraphs(
    guidance(host, "not-done", { shortfall: shortfall(after) }),
    !asks && isUnchanged && guidance(host, "no-change"),
    findings,
    extended && guidance(host, "soft-cap", { turns: turnCount, cap, hard: hardMaxIterations }),
    describeStage(host, after),
    !asks && advice,
    describeNext(host, after),
  );
  return { kind: "continue", text };
}

/** A failure is repeated on every turn for as long as the tree stays the same. */
async function checkIfDue(project: Project, session: Session, tree: string): Promise<CheckRun | null> {
  if (session.stage === "planning") return null;
  const seal = await sealOf(project, session, tree);
  const untouched = tree === seal.tree && session.checkRun?.tree !== tree && session.stage === "executing";
  return untouched ? null : runChecks(project, project.session(), tree);
}

/** A question that the model has not passed on gets one turn in which to ask it. */
function awaitsUser(session: Session, lastMessage: string): boolean {
  const { stage, planApproval, prompted } = session;
  const { kind, asks } = nextStep(session);
  if (AWAITING_USER.test(lastMessage) || kind === "rejected-too-often" || kind === "team-tools") return true;
  if (asks && asks + markOf(session) === prompted) return true;
  if (openQuestions(session).some(({ code }) => lastMessage.includes(code))) return true;
  return stage === "planning" && (planApproval !== "unneeded" || /[?？]\W*$/.test(lastMessage.slice(-200)));
}

/** The report goes to the model for one last turn, because Snow shows nothing of a hook that lets the turn end. */
async function halt(project: Project, tree: string, stuck?: string): Promise<Reply> {
  const gitAnchor = { head: await project.files.head(), tree, capturedAt: new Date().toISOString() };
  project.changeSession(() => [{ type: "halted", gitAnchor, stuck }]);
  const session = project.session();
  const why = stuck
    ? guidance(project.host, "stuck", { turns: session.idleTurns ?? 0, obstacle: stuck })
    : guidance(project.host, "out-of-turns", { hard: session.hardMaxIterations });
  return { kind: "continue", text: guidance(project.host, "hard-stop", { why, progress: describeProgress(session) }) };
}
