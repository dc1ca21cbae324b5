// When the model ends a turn: verify what changed, then start the next turn or leave the floor to the user.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { guidance } from "../content.ts";
import { baselineNews } from "../project/baseline.ts";
import { runChecks } from "../project/checks.ts";
import type { Project } from "../project/project.ts";
import { sealOf } from "../project/seal.ts";
import { describeProgress } from "../session/describe.ts";
import { markOf, obstacleOf, shortfall } from "../session/progress.ts";
import { needPassingChecks } from "../session/stages.ts";
import type { CheckRun, Session } from "../session/state.ts";
import type { HookEvent, Reply } from "./event.ts";

const AWAITING_USER = /\[awaiting[ _-]user\\?\]/i;

export async function onStop(project: Project, event: HookEvent): Promise<Reply> {
  const { halted, conversation } = project.session();
  if (halted || event.busy || (conversation && event.conversation !== conversation)) return null;
  const { session: before, tree } = await project.look();
  const run = await checkIfDue(project, before, tree);
  if (run && !run.passed && before.stage !== "executing") {
    project.changeSession((session) => needPassingChecks(session, tree)?.events ?? []);
  }
  const session = project.session();
  if (session.stage === "done") return null;
  if (awaitsUser(session, event.lastMessage))
    return { kind: "note", text: guidance(project.host, "waiting", { shortfall: shortfall(session) }) };
  return nextTurn(project, tree, run ? run.report : await baselineNews(project));
}

async function nextTurn(project: Project, tree: string, findings: string): Promise<Reply> {
  const { host } = project;
  const session = project.session();
  const { turnCount, maxIterations, hardMaxIterations } = session;
  const extended = turnCount >= maxIterations && maxIterations < hardMaxIterations;
  const cap = extended ? Math.min(maxIterations + defaults.turns.extension, hardMaxIterations) : maxIterations;
  const after = project.changeSession((now) => [{ type: "turn-ended", tree, maxIterations: cap, mark: markOf(now) }]);
  const { idleTurns = 0 } = after;
  if (idleTurns >= defaults.turns.idleHalt) return halt(project, tree, obstacleOf(after));
  if (after.turnCount > hardMaxIterations) return halt(project, tree);
  const isUnchanged = session.stage === "executing" && tree === (session.turnTree ?? session.seal?.tree);
  const left = defaults.turns.idleHalt - idleTurns;
  const parts = [
    guidance(host, "not-done", { shortfall: shortfall(after) }),
    isUnchanged && guidance(host, "no-change"),
    findings,
    extended && guidance(host, "soft-cap", { turns: turnCount, cap, hard: hardMaxIterations }),
    stageGuidance(project, after),
    idleTurns === defaults.turns.idleAdvice
      ? guidance(host, "no-progress", { turns: idleTurns, left })
      : guidance(host, "continue"),
  ];
  return { kind: "continue", text: parts.filter(Boolean).join("\n\n") };
}

export function stageGuidance({ host }: Project, session: Session): string {
  const team = session.teamName && session.stage === "executing" ? [guidance(host, "team")] : [];
  const approval =
    session.stage === "planning" && session.planApproval !== "unneeded" ? [guidance(host, "plan-approval")] : [];
  const heading = `[OMS] Stage: ${session.stage}, turn ${session.turnCount}`;
  return [`${heading}\n${describeProgress(session)}`, guidance(host, session.stage), ...team, ...approval].join("\n\n");
}

/** A failure is repeated on every turn for as long as the tree stays the same. */
async function checkIfDue(project: Project, session: Session, tree: string): Promise<CheckRun | null> {
  if (session.stage === "planning") return null;
  const seal = await sealOf(project, session, tree);
  const untouched = tree === seal.tree && session.checkRun?.tree !== tree && session.stage !== "verifying";
  // An imported session that was finished long ago has no verified tree to have left.
  if (untouched || (session.stage === "done" && !session.checkRun)) return null;
  return runChecks(project, project.session(), tree);
}

function awaitsUser(session: Session, lastMessage: string): boolean {
  const { stage, planApproval, rejections, checkRun, baseline, awaitsTeamTools } = session;
  if (
    AWAITING_USER.test(lastMessage) ||
    (awaitsTeamTools && stage === "executing" && session.tree === session.seal?.tree)
  )
    return true;
  if ([checkRun, baseline].some((asked) => asked?.question && lastMessage.includes(asked.question.code))) return true;
  if (stage === "planning") return planApproval !== "unneeded" || /[?？]\W*$/.test(lastMessage.slice(-200));
  return rejections.some(({ key }) => rejections.filter((other) => other.key === key).length >= defaults.maxRejections);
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
