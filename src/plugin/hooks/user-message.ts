import { oneLine } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { isLeft } from "../guard/left.ts";
import { describeNext, describeStage, paragraphs } from "../guide.ts";
import { grant } from "../project/grants.ts";
import { adoptUsersSettings, notePrerequisites } from "../project/prerequisites.ts";
import type { Project } from "../project/project.ts";
import { adoptSettings } from "../project/seal.ts";
import { restoreTeamSetting } from "../project/team.ts";
import { earlyQuestion, nextStep, openQuestions } from "../session/next.ts";
import { awaitsApproval, hasPlan, planCode } from "../session/plan.ts";
import type { Event } from "../session/reducer.ts";
import type { Session } from "../session/state.ts";
import { approvalCodeIn, pauseFor, planCodeIn } from "../session/wording.ts";
import type { HookEvent, Reply } from "./event.ts";

export async function onUserMessage(project: Project, { userText, conversation }: HookEvent): Promise<Reply> {
  if (userText === null) return null;
  const { host } = project;
  const code = approvalCodeIn(userText);
  // A code counts only for a question as OMS would put it now.
  if (code) await notePrerequisites(project);
  const before = project.session();
  const question = openQuestions(before).find((each) => each.code === code);
  const approvesPlan = approves(userText, before);
  const isYes = question !== undefined || approvesPlan;
  const isOther = host.name === "claude" && before.conversation && conversation !== before.conversation;
  if (!isYes && (isOther || isLeft(before, conversation))) return offerToResume(project, before, conversation);

  if (question) await grant(project, before, question);
  const { tree } = await project.look();
  const pause = isYes ? undefined : pauseFor(userText);
  const spoke = project.changeSession((session): Event[] => [
    { type: "user-spoke", tree, pause, answered: isYes ? undefined : earlyQuestion(session)?.asks },
    ...(question ? [{ type: "consent-given", consent: question } as const] : []),
    ...(approves(userText, session)
      ? ([
          { type: "plan-approved", code: planCode(session) },
          { type: "stage-set", stage: "executing" },
        ] as const)
      : []),
  ]);
  if (approvesPlan && isOther && conversation)
    project.changeSession(() => [{ type: "conversation-took-over", conversation }]);
  if (question?.settings) await adoptSettings(project, spoke, question.settings);
  const adopted = (await adoptUsersSettings(project)) && guidance(host, "settings-adopted");
  const mistake = await notePrerequisites(project);
  const session = project.session();
  const answer = approvesPlan
    ? "plan-approved"
    : question
      ? "consent-given"
      : planCodeIn(userText) && "consent-unknown";
  const { kind, asks } = nextStep(session);
  const text = paragraphs(
    answer && guidance(host, answer),
    adopted,
    mistake,
    describeStage(host, session),
    pause === "listening" && !asks && kind !== "done" && guidance(host, "listen"),
    describeNext(host, session),
  );
  return { kind: "inform", text };
}

function approves(message: string, session: Session): boolean {
  return awaitsApproval(session) && hasPlan(session) && planCodeIn(message) === planCode(session);
}

/** Once in each conversation, and never for a session that is finished. */
function offerToResume(project: Project, session: Session, conversation: string | null): Reply {
  const { stage, goal, updatedAt } = session;
  if (stage === "done" || (conversation && project.state().offeredIn === conversation)) return null;
  project.change(() => [{ type: "offered", conversation }]);
  if (isLeft(session, conversation)) restoreTeamSetting(project);
  return { kind: "inform", text: guidance(project.host, "left", { stage, goal: oneLine(goal, 300), updatedAt }) };
}
