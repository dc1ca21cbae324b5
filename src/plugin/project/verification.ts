// Runs the verifier on one snapshot of the project.
import { join } from "node:path";
import { describeNeed } from "../../campaign/checks/needs.ts";
import type { Plan } from "../../campaign/verification.ts";
import { Evidence } from "../../journal/evidence.ts";
import { OmsError } from "../../platform/errors.ts";
import { probeSandbox } from "../../sandbox/bubblewrap.ts";
import { unconfined } from "../../sandbox/unconfined.ts";
import { createVerifier, type Verifier } from "../../verify/verifier.ts";
import { statePath } from "../places.ts";
import type { CheckRun, Seal, Session } from "../session/state.ts";
import { projectFolder } from "./folder.ts";
import type { Project } from "./project.ts";
import { describeRun } from "./report.ts";
import { gainedChecks } from "./seal.ts";

export async function verifyTree(project: Project, session: Session, seal: Seal, tree: string): Promise<CheckRun> {
  const { root, files, host } = project;
  const { git, top } = await files.layout();
  const sandboxed = (await sandboxFault()) === null;
  const evidence = new Evidence([statePath(root, "evidence")]);
  const verifierOf = (plan: Plan): Verifier =>
    createVerifier({
      gitDir: git.gitDir,
      checkout: top,
      folder: join(projectFolder(root), "verify"),
      plan,
      saveEvidence: (text) => evidence.save(text),
      ...(sandboxed ? {} : { sandbox: unconfined }),
    });
  const commits = { base: seal.commit, candidate: await files.commit(tree, seal.commit) };
  const gained = await gainedChecks(project, seal);
  const result = await verifierOf(seal.plan).verify({
    ...commits,
    ...session.consent,
    waived: [],
    tolerateBaseFailures: false,
    gained,
  });
  const needs = result.failed?.length ? await verifierOf(seal.plan).diagnose(seal.commit) : [];
  const lacks = needs.map(describeNeed);
  const checks = [...seal.plan.checks, ...gained.checks];
  return { tree, sandboxed, ...describeRun(host, session.consent, { result, checks, lacks, sandboxed }) };
}

/** Why bubblewrap does not work here, or null when it does. */
export async function sandboxFault(): Promise<string | null> {
  try {
    await probeSandbox();
    return null;
  } catch (error) {
    if (error instanceof OmsError) return error.problem;
    throw error;
  }
}
