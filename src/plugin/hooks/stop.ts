// When the model ends a turn: verify what changed, then start the next turn or leave the floor to the user.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { oneLine } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { runChecks } from "../project/checks.ts";
import type { Project } from "../project/project.ts";
import { sealOf } from "../project/seal.ts";
import { describeProgress } from "../session/describe.ts";
import { needPassingChecks } from "../session/stages.ts";
import type { CheckRun, Session } from "../session/state.ts";
import { falseClaim } from "./claims.ts";
import type { HookEvent, Reply } from "./event.ts";

const AWAITING_USER = /\[awaiting user\]/i;

export async function onStop(project: Project, event: HookEvent): Promise<Reply> {
  const { halted, conversation } = project.session();
  if (halted || event.busy || (conversation && event.conversation !== conversation)) return null;
  const { session: before, tree } = await project.look();
  const run = await checkIfDue(project, before, tree);
  if (run && !run.passed && before.stage !== "executing") {
    project.changeSession((session) => needPassingChecks(session, tree)?.events ?? []);
  }
  const session = project.session();
  if (session.stage === "done" || awaitsUser(session, event.lastMessage)) return null;

  const notices = [await callOut(project, before, tree, event.lastMessage), run?.report];
  const { turnCount, maxIterations, hardMaxIterations } = session;
  const extended = turnCount >= maxIterations && maxIterations < hardMaxIterations;
  const cap = extended ? Math.min(maxIterations + defaults.turns.extension, hardMaxIterations) : maxIterations;
  const after = project.changeSession(() => [{ type: "turn-ended", tree, maxIterations: cap }]);
  if (after.turnCount > hardMaxIterations) return halt(project, tree);
  if (extended) notices.push(guidance(project.host, "soft-cap", { turns: turnCount, cap, hard: hardMaxIterations }));
  return {
    kind: "continue",
    text: [...notices.filter(Boolean), stageGuidance(project, after), guidance(project.host, "continue")].join("\n\n"),
  };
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

function awaitsUser({ stage, planApproval, rejections, checkRun }: Session, lastMessage: string): boolean {
  if (AWAITING_USER.test(lastMessage)) return true;
  if (stage === "planning") return planApproval !== "unneeded" || /[?？]\W*$/.test(lastMessage.slice(-200));
  if (checkRun?.question && lastMessage.includes(checkRun.question.code)) return true;
  return rejections.some(({ key }) => rejections.filter((other) => other.key === key).length >= defaults.maxRejections);
}

async function callOut(project: Project, session: Session, tree: string, lastMessage: string): Promise<string | null> {
  if (session.stage !== "executing") return null;
  const base = (await sealOf(project, project.session(), tree)).tree;
  const claim = falseClaim(lastMessage, {
    inTurn: tree !== (session.turnTree ?? base),
    paths: await project.files.changed(base, tree),
    isFile: (name) => existsSync(resolve(project.root, name)),
  });
  return claim && guidance(project.host, "false-claim", { claim: oneLine(claim, 300) });
}

/** The report goes to the model for one last turn, because Snow shows nothing of a hook that lets the turn end. */
async function halt(project: Project, tree: string): Promise<Reply> {
  const gitAnchor = { head: await project.files.head(), tree, capturedAt: new Date().toISOString() };
  project.changeSession(() => [{ type: "halted", gitAnchor }]);
  const session = project.session();
  return {
    kind: "continue",
    text: guidance(project.host, "hard-stop", { hard: session.hardMaxIterations, progress: describeProgress(session) }),
  };
}
