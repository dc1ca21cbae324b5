import { guidance } from "../content.ts";
import { HOSTS } from "../hosts/index.ts";
import { Project } from "../project/project.ts";
import { adoptSettings, SETTINGS_FILE } from "../project/seal.ts";
import type { Event } from "../session/reducer.ts";
import { witness } from "../session/reviews.ts";
import type { Session } from "../session/state.ts";
import type { Handler } from "./entry.ts";
import type { HookEvent, Reply } from "./event.ts";
import { onStop, stageGuidance } from "./stop.ts";

/** Every hook that needs the journal. */
export const handleHook: Handler = (host, hook, event) =>
  Project.during(event.root, HOSTS[host], (project) => {
    if (!project.state().session) return null;
    if (hook === "stop") return onStop(project, event);
    return hook === "user-message" ? onUserMessage(project, event) : onResult(project, event);
  });

/** `look` records a changed tree, and the stop hook then verifies it. */
async function onResult(project: Project, { report, userText, drives, conversation }: HookEvent): Promise<Reply> {
  const moment = await project.look();
  project.changeSession((session) => {
    if (report) return witness(session, report.agent, report.text, moment);
    if (userText !== null) return [{ type: "user-spoke", tree: moment.tree }];
    return drives && conversation && conversation !== session.conversation
      ? [{ type: "conversation-took-over", conversation }]
      : [];
  });
  return null;
}

async function onUserMessage(project: Project, { userText }: HookEvent): Promise<Reply> {
  if (userText === null) return null;
  const { session: before, tree } = await project.look();
  let consent: Event[] = [];
  const session = project.changeSession((known) => {
    consent = consentIn(userText, known);
    return [{ type: "user-spoke", tree }, ...consent];
  });
  // The settings that the user was asked about are those of the tree that was checked.
  const isAsAsked = consent.length > 0 && before.checkRun?.tree === tree;
  if (isAsAsked && session.consent.unsealed.includes(SETTINGS_FILE)) await adoptSettings(project, session);
  if (session.halted) return { kind: "inform", text: guidance(project.host, "halted") };
  const granted = consent.length > 0 ? [guidance(project.host, "consent-given")] : [];
  return { kind: "inform", text: [...granted, stageGuidance(project, session)].join("\n\n") };
}

/** The whole message must be the approval, so that text which only quotes it gives none. */
function consentIn(userText: string, { checkRun }: Session): Event[] {
  const code = /^`?oms approve (\w+)`?$/i.exec(userText.trim())?.[1];
  return checkRun?.question && checkRun.question.code === code
    ? [{ type: "consent-given", consent: checkRun.question }]
    : [];
}
