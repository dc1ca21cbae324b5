import { join } from "node:path";
import type { Plan, Verification } from "../../campaign/verification.ts";
import { Evidence } from "../../journal/evidence.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { probeSandbox } from "../../sandbox/bubblewrap.ts";
import { unconfined } from "../../sandbox/unconfined.ts";
import { tailOf } from "../../verify/logs.ts";
import { createVerifier, type Verifier } from "../../verify/verifier.ts";
import { guidance } from "../content.ts";
import { statePath } from "../places.ts";
import type { CheckRun, Consent, Seal, Session } from "../session/state.ts";
import { projectFolder } from "./folder.ts";
import type { Project } from "./project.ts";
import { gainedChecks, SETTINGS_FILE, sealOf } from "./seal.ts";

const MAX_EXCERPT_CHARS = 3500;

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
    : await verify(project, session, seal, tree);
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "checks-ran", run }] : []));
  return run;
}

async function obstacleToChecks({ files, host }: Project, seal: Seal): Promise<string | null> {
  if (seal.plan.checks.length === 0) return guidance(host, "no-checks");
  const paths = (await files.changedSubmodules()).join(", ");
  return paths ? guidance(host, "changed-submodules", { paths }) : null;
}

async function verify(project: Project, session: Session, seal: Seal, tree: string): Promise<CheckRun> {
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
  const result = await verifierOf(seal.plan).verify({
    ...commits,
    ...session.consent,
    waived: [],
    tolerateBaseFailures: false,
  });
  const gained = result.verdict === "pass" ? await gainedChecks(project, seal) : { ...seal.plan, checks: [] };
  const failures: string[] = [];
  for (const { run } of gained.checks) {
    const { exit, output } = await verifierOf(gained).run(commits.candidate, run, commits.base);
    if (exit !== 0) failures.push(`--- ${run}, which is new in this session, failed\n${tailOf(output)}`);
  }
  const passed = result.verdict === "pass" && failures.length === 0;
  const question = result.verdict === "pass" ? null : questionFor(result, session.consent);
  const items = question && [
    ...question.unsealed.map((path) => `- the change to the sealed file ${path}`),
    ...question.knownFlakes.map((id) => `- ${id} as a known flake`),
    ...(result.approval ? [`- this change to how the checks run:\n${clip(result.approval.diff, 1200)}`] : []),
    ...(result.uncovered?.paths ?? []).map((path) => `- the change to ${path}, which no test reached`),
  ];
  const report = [
    `Verification ${passed ? "passed" : "FAILED"}, ${sandboxed ? "sandboxed" : "NOT sandboxed"}: ${[...seal.plan.checks, ...gained.checks].map(({ run }) => run).join(", ")}`,
    clip([...result.problems, ...result.notes].join("\n"), 1500),
    passed ? "" : clip(failures.join("\n") || result.excerpt, MAX_EXCERPT_CHARS),
    question && items ? guidance(host, "consent", { code: question.code, items: clip(items.join("\n"), 2000) }) : "",
  ];
  return { tree, passed, sandboxed, report: report.filter(Boolean).join("\n"), question };
}

function questionFor(
  { sealedChanges, approval, flaky, uncovered }: Verification,
  given: Consent,
): CheckRun["question"] {
  const consent = {
    unsealed: sealedChanges
      .filter(
        ({ path, change, unsealed }) =>
          (change !== "added" || path === SETTINGS_FILE) && !unsealed && !given.unsealed.includes(path),
      )
      .map(({ path }) => path),
    approved: [approval, uncovered].flatMap((change) => change?.id ?? []),
    knownFlakes: flaky,
  };
  return Object.values(consent).flat().length > 0
    ? { ...consent, code: sha256(JSON.stringify(consent)).slice(0, 6) }
    : null;
}
