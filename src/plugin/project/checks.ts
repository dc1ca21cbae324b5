import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { must, OmsError } from "../../base/errors.ts";
import { readIfPresent } from "../../base/files.ts";
import { clip, shellWord } from "../../base/text.ts";
import { Evidence } from "../../journal/evidence.ts";
import { planWithCheck, readPlan } from "../../verify/plan.ts";
import type { Plan, Verification } from "../../verify/results.ts";
import { probeSandbox, unconfined } from "../../verify/sandbox.ts";
import { createVerifier } from "../../verify/verifier.ts";
import { guidance } from "../content.ts";
import { statePath } from "../places.ts";
import { type CheckRun, GIVEN_CHECK, type Seal, type Session } from "../session/state.ts";
import { projectFolder } from "./folder.ts";
import type { Project } from "./project.ts";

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

/** A command that was given runs beside the project's own checks, so that naming an easy one hides nothing. */
export async function planFor({ root, files }: Project, verifyCommand: string): Promise<Plan> {
  const { top, inner } = await files.layout();
  const here = (run: string): string => (inner ? `cd ${shellWord(inner)} && ${run}` : run);
  const whole = await readPlan(top);
  const isConfigured = existsSync(join(top, ".oms.json"));
  const part = inner && !isConfigured ? await readPlan(root) : null;
  const found = part?.checks.length
    ? {
        ...part,
        setup: whole.setup ?? (part.setup && here(part.setup)),
        checks: part.checks.map((check) => ({ ...check, run: here(check.run) })),
      }
    : whole;
  const written = readIfPresent(statePath(root, "verify.cmd"))
    ?.replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trim();
  const dotnet = found.checks.length === 0 && readdirSync(root).some((name) => /\.(csproj|sln)$/.test(name));
  // oh-my-snow 0.4 left its last session's command in that file, so the user's settings outrank it.
  const usual = (!(isConfigured && found.checks.length > 0) && written) || (dotnet ? "dotnet build" : "");
  const plan = usual ? planWithCheck(found, here(usual)) : found;
  if (!verifyCommand || plan.checks.some(({ run }) => run === here(verifyCommand))) return plan;
  const given = must(planWithCheck(plan, here(verifyCommand)).checks.at(-1), "check");
  return { ...plan, checks: [...plan.checks, { ...given, name: GIVEN_CHECK }] };
}

/** An imported session is sealed at the last commit. A project that had no check is sealed with the first it gains. */
export async function sealOf(project: Project, session: Session, tree: string): Promise<Seal> {
  const { files } = project;
  const known = session.seal && (await files.has(session.seal.commit)) ? session.seal : null;
  if (known && known.plan.checks.length > 0) return known;
  const plan = session.seal?.plan.checks.length ? session.seal.plan : await planFor(project, session.verifyCommand);
  if (known && plan.checks.length === 0) return known;
  const base = known?.tree ?? (await files.committedTree()) ?? tree;
  const seal = { tree: base, commit: await files.commit(base, null), plan };
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "sealed", seal }] : []));
  return seal;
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
  if (last?.tree === tree && (last.passed || !retry)) return last;
  const run =
    seal.plan.checks.length === 0
      ? { tree, passed: false, sandboxed: false, report: guidance(project.host, "no-checks"), question: null }
      : await verify(project, session, seal, tree);
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "checks-ran", run }] : []));
  return run;
}

async function verify({ root, files, host }: Project, session: Session, seal: Seal, tree: string): Promise<CheckRun> {
  const { git, top } = await files.layout();
  const sandboxed = (await sandboxFault()) === null;
  const evidence = new Evidence([statePath(root, "evidence")]);
  const result = await createVerifier({
    gitDir: git.gitDir,
    checkout: top,
    folder: join(projectFolder(root), "verify"),
    plan: seal.plan,
    saveEvidence: (text) => evidence.save(text),
    ...(sandboxed ? {} : { sandbox: unconfined }),
  }).verify({
    base: seal.commit,
    candidate: await files.commit(tree, seal.commit),
    ...session.consent,
    waived: [],
    tolerateBaseFailures: false,
  });
  const passed = result.verdict === "pass";
  const question = passed ? null : questionFor(result);
  const items = question && [
    ...question.unsealed.map((path) => `- the change to the existing test ${path}`),
    ...question.knownFlakes.map((id) => `- ${id} as a known flake`),
    ...(result.approval ? [`- this change to how the checks run:\n${clip(result.approval.diff, 1200)}`] : []),
  ];
  const report = [
    `Verification ${passed ? "passed" : "FAILED"}, ${sandboxed ? "sandboxed" : "NOT sandboxed"}: ${seal.plan.checks.map(({ run }) => run).join(", ")}`,
    clip([...result.problems, ...result.notes].join("\n"), 1500),
    passed ? "" : clip(result.excerpt, MAX_EXCERPT_CHARS),
    question && items ? guidance(host, "consent", { code: question.code, items: clip(items.join("\n"), 2000) }) : "",
  ];
  return { tree, passed, sandboxed, report: report.filter(Boolean).join("\n"), question };
}

function questionFor({ sealedChanges, approval, flaky }: Verification): CheckRun["question"] {
  const consent = {
    unsealed: sealedChanges.filter(({ change, unsealed }) => change !== "added" && !unsealed).map(({ path }) => path),
    approved: approval ? [approval.id] : [],
    knownFlakes: flaky,
  };
  return Object.values(consent).flat().length > 0
    ? { ...consent, code: sha256(JSON.stringify(consent)).slice(0, 6) }
    : null;
}
