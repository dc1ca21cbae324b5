import { join } from "node:path";
import { withSupplied } from "../../campaign/checks/needs.ts";
import type { Plan } from "../../campaign/verification.ts";
import { Evidence } from "../../journal/evidence.ts";
import { OmsError } from "../../platform/errors.ts";
import { probeSandbox } from "../../sandbox/bubblewrap.ts";
import { unconfined } from "../../sandbox/unconfined.ts";
import { createVerifier, type Verifier } from "../../verify/verifier.ts";
import { dropEditableFromPath } from "../../workspace/editable.ts";
import { statePath } from "../places.ts";
import type { Session } from "../session/state.ts";
import { projectFolder } from "./folder.ts";
import { trustOf } from "./grants.ts";
import type { Project } from "./project.ts";

/** The campaign's verifier for any plan, with what the user has let the checks have. */
export async function verifiersFor(
  project: Project,
  session: Session,
): Promise<{ sandboxed: boolean; verifierOf(plan: Plan): Verifier }> {
  const { root, files } = project;
  const { git, top } = await files.layout();
  const sandboxed = (await sandboxFault()) === null;
  const evidence = new Evidence([statePath(root, "evidence")]);
  const trust = await trustOf(project, session);
  const verifierOf = (plan: Plan): Verifier =>
    createVerifier({
      gitDir: git.gitDir,
      checkout: top,
      folder: join(projectFolder(root), "verify"),
      plan: withSupplied(plan, session.consent.supplied ?? []),
      trust,
      saveEvidence: (text) => evidence.save(text),
      ...(sandboxed ? {} : { sandbox: unconfined }),
    });
  return { sandboxed, verifierOf };
}

/** Why bubblewrap does not work here, or null when it does. */
export async function sandboxFault(): Promise<string | null> {
  dropEditableFromPath(process.cwd());
  try {
    await probeSandbox();
    return null;
  } catch (error) {
    if (error instanceof OmsError) return error.problem;
    throw error;
  }
}
