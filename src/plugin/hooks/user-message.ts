import { oneLine } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { isLeft } from "../guard/left.ts";
import type { Project } from "../project/project.ts";
import { adoptSettings } from "../project/seal.ts";
import { restoreTeamSetting } from "../project/team.ts";
import type { Question, Session } from "../session/state.ts";
import { approvalCodeIn } from "../session/wording.ts";
import type { HookEvent, Reply } from "./event.ts";
import { stageGuidance } from "./stop.ts";

export async function onUserMessage(project: Project, { userText, conversation }: HookEvent): Promise<Reply> {
  if (userText === null) return null;
  const before = project.session();
  const code = approvalCodeIn(userText);
  const question = openQuestions(before).find((each) => each.code === code);
  const isOther = project.host.name === "claude" && before.conversation && conversation !== before.conversation;
  if (!question && (isOther || isLeft(before, conversation))) return offerToResume(project, before, conversation);

  const { tree } = await project.look();
  const session = project.changeSession(() => [
    { type: "user-spoke", tree },
    ...(question ? [{ type: "consent-given", consent: question } as const] : []),
  ]);
  if (question?.settings) await adoptSettings(project, session, question.settings);
  const answer = code && guidance(project.host, question ? "consent-given" : "consent-unknown");
  const next = session.halted ? guidance(project.host, "halted") : stageGuidance(project, project.session());
  return { kind: "inform", text: [answer, next].filter(Boolean).join("\n\n") };
}

function openQuestions({ checkRun, baseline }: Session): Question[] {
  return [checkRun?.question, baseline?.question].flatMap((question) => question ?? []);
}

/** Once in each conversation, and never for a session that is finished. */
function offerToResume(project: Project, session: Session, conversation: string | null): Reply {
  const { stage, goal, updatedAt } = session;
  if (stage === "done" || (conversation && project.state().offeredIn === conversation)) return null;
  project.change(() => [{ type: "offered", conversation }]);
  if (isLeft(session, conversation)) restoreTeamSetting(project);
  return { kind: "inform", text: guidance(project.host, "left", { stage, goal: oneLine(goal, 300), updatedAt }) };
}
