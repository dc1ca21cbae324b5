// What the checks may have from this machine. A repository can bring a journal of its own, so nothing in the journal
// counts as a grant, and a model can write untracked files, so those get no benefit of the doubt.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Wish } from "../../campaign/checks/wishes.ts";
import { sha256 } from "../../platform/digest.ts";
import { writeAtomic } from "../../platform/files.ts";
import { wishesOf } from "../../verify/access/access.ts";
import { type Trust, wishFor } from "../../verify/access/gate.ts";
import { Grants } from "../../verify/access/grants.ts";
import type { Question, Session } from "../session/state.ts";
import { projectFolder } from "./folder.ts";
import type { Project } from "./project.ts";

const grantsOf = async ({ files }: Project): Promise<Grants> => new Grants((await files.layout()).top);
const markerOf = ({ root }: Project, { sessionId }: Session): string =>
  join(projectFolder(root), "sessions", sha256(sessionId));

/** A question that the user has answered with anything but its code is a no, and the checks go on without. */
export async function trustOf(project: Project, { prerequisites = [], answered = [] }: Session): Promise<Trust> {
  const refused = prerequisites.filter(({ question }) => answered.includes(question.code));
  return {
    grants: await grantsOf(project),
    declined: refused.flatMap(({ question }) => question.wishes ?? []).map(({ id }) => id),
  };
}

/** Each id is derived again from the words, so that a yes covers nothing but what is shown. */
export async function ungranted(project: Project, wishes: readonly Wish[]): Promise<Wish[]> {
  if (wishes.length === 0) return [];
  const grants = await grantsOf(project);
  return wishes.map(({ what, givenTo }) => wishFor(what, givenTo)).filter(({ id }) => !grants.has(id));
}

export function markStartedHere(project: Project, session: Session): void {
  writeAtomic(markerOf(project, session), "");
}

/** What a session from elsewhere says that its checks lack is not granted here. The verifier then asks for it by name. */
export async function grant(
  project: Project,
  session: Session,
  { wishes = [], supplied = [] }: Question,
): Promise<void> {
  const { top } = await project.files.layout();
  const needs = existsSync(markerOf(project, session)) ? wishesOf(supplied, top) : [];
  new Grants(top).add([...wishes, ...needs].map(({ id }) => id));
}
