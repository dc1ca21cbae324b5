import { TrustNeeded } from "../../verify/access/gate.ts";
import { guidance } from "../content.ts";
import type { CheckRun, Seal, Session } from "../session/state.ts";
import { askForAccess } from "./prerequisites.ts";
import type { Project } from "./project.ts";
import { sealOf } from "./seal.ts";
import { verifyTree } from "./verification.ts";

/** Verifies `tree` and records the result. A failure is run again only on request, for its cause may lie outside the tree. */
export async function runChecks(
  project: Project,
  session: Session,
  tree: string,
  { retry = false } = {},
): Promise<CheckRun> {
  const seal = await sealOf(project, session, tree);
  const last = seal === session.seal ? session.checkRun : null;
  const obstacle = await obstacleToChecks(project, seal);
  if (!obstacle && last?.tree === tree && (last.passed || !retry)) return last;
  const run = obstacle
    ? { tree, passed: false, sandboxed: false, report: obstacle, question: null }
    : await verifyTree(project, project.session(), seal, tree).catch(async (error): Promise<CheckRun> => {
        if (!(error instanceof TrustNeeded)) throw error;
        await askForAccess(project, error.wishes);
        const report = guidance(project.host, "awaits-access");
        return { tree, passed: false, blocked: true, sandboxed: false, report, question: null };
      });
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "checks-ran", run }] : []));
  return run;
}

async function obstacleToChecks({ files, host }: Project, seal: Seal): Promise<string | null> {
  if (seal.plan.checks.length === 0) return guidance(host, "no-checks");
  const paths = (await files.changedSubmodules()).join(", ");
  return paths ? guidance(host, "changed-submodules", { paths }) : null;
}
