// Runs the verifier on one snapshot of the project.
import { OmsError } from "../../platform/errors.ts";
import { TrustNeeded } from "../../verify/access/gate.ts";
import type { CheckRun, Seal, Session } from "../session/state.ts";
import { baselineOf } from "./baseline.ts";
import type { Project } from "./project.ts";
import { describeBlocked, describeRun } from "./report.ts";
import { gainedChecks, SETTINGS_FILE, type SettingsChange, settingsChange } from "./seal.ts";
import { verifiersFor } from "./verifier.ts";

/** A fault of the machine or the settings gives a blocked run, so that the user is asked and the loop goes on. */
export async function verifyTree(project: Project, session: Session, seal: Seal, tree: string): Promise<CheckRun> {
  const { files, host } = project;
  const { sandboxed, verifierOf } = await verifiersFor(project, session);
  let settings: SettingsChange | null = null;
  try {
    settings = await settingsChange(project, seal);
    const baseline = await baselineOf(project, session, seal);
    // The user approves `.oms.json` as the source of the plan, so the verifier is not shown it as a second change.
    const candidate = await files.commit(await files.withFilesOf(tree, seal.tree, [SETTINGS_FILE]), seal.commit);
    const { consent } = session;
    const { unsealed, approved, knownFlakes } = consent;
    const waived = baseline.failures.filter((id) => consent.waived?.includes(id));
    const base = seal.commit;
    const request = { base, candidate, unsealed, approved, knownFlakes, waived, tolerateBaseFailures: false };
    const verifier = verifierOf(seal.plan);
    const gained = await gainedChecks(project, seal);
    const result = await verifier.verify({ ...request, gained });
    const checks = [...seal.plan.checks, ...gained.checks];
    const findings = { result, checks, baseline, waived, settings, sandboxed };
    return { tree, sandboxed, ...describeRun(host, consent, findings) };
  } catch (error) {
    if (!(error instanceof OmsError) || error instanceof TrustNeeded) throw error;
    return { tree, sandboxed, passed: false, blocked: true, ...describeBlocked(host, error.message, settings) };
  }
}
