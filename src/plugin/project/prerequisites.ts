// What the user is asked before the checks run.
import { isDeepStrictEqual } from "node:util";
import { describeWishes, type Wish } from "../../campaign/checks/wishes.ts";
import { OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { hasOnlyPlanned } from "../session/plan.ts";
import type { Prerequisite, Question, Session } from "../session/state.ts";
import { ungranted } from "./grants.ts";
import type { Project } from "./project.ts";
import { questionFor } from "./questions.ts";
import { adoptSettings, type SettingsChange, settingsChange } from "./seal.ts";

const MAX_DIFF_CHARS = 3000;

/** Records the questions that are due. Returns what is wrong with `.oms.json`, or "". */
export async function notePrerequisites(project: Project): Promise<string> {
  const session = project.session();
  const { change, mistake } = await plannedSettings(project, session);
  const wishes = await ungranted(project, session.wishes ?? []);
  const ask = (question: Question | null, text: string): Prerequisite[] => (question ? [{ question, text }] : []);
  const diff = clip(change?.diff ?? "", MAX_DIFF_CHARS);
  const prerequisites = [
    ...ask(questionFor({ settings: change?.digest }), guidance(project.host, "settings-changed", { diff })),
    ...ask(questionFor({ wishes }), describeWishes(wishes)),
  ];
  if (!isDeepStrictEqual(session.prerequisites ?? [], prerequisites))
    project.changeSession(() => [{ type: "prerequisites-found", prerequisites }]);
  return mistake;
}

/** Puts what the verifier has asked for to the user, together with whatever they have not granted before. */
export async function askForAccess(project: Project, wanted: readonly Wish[]): Promise<void> {
  project.changeSession(({ wishes = [] }) => [
    {
      type: "access-wanted",
      wishes: [...wishes, ...wanted.filter(({ id }) => !wishes.some((known) => known.id === id))],
    },
  ]);
  await notePrerequisites(project);
}

/** While the model has only read, a change to `.oms.json` is the user's own and needs no question. */
export async function adoptUsersSettings(project: Project): Promise<boolean> {
  const session = project.session();
  if (session.mayHaveWritten !== false || !hasOnlyPlanned(session)) return false;
  const { change } = await plannedSettings(project, session);
  if (change) await adoptSettings(project, session, change.digest);
  return change !== null;
}

/** In the later stages a verification finds the change, and asks about it together with all else. */
async function plannedSettings(
  project: Project,
  { stage, seal }: Session,
): Promise<{ change: SettingsChange | null; mistake: string }> {
  try {
    return { change: stage === "planning" && seal ? await settingsChange(project, seal) : null, mistake: "" };
  } catch (error) {
    if (error instanceof OmsError) return { change: null, mistake: error.message };
    throw error;
  }
}
