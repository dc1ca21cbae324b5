// Which checks a session must pass, and against which files' tests.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { commandLine, isolated } from "../../campaign/verification-text.ts";
import { must } from "../../platform/errors.ts";
import { readIfPresent } from "../../platform/files.ts";
import { partsOf } from "../../verify/dependencies/steps.ts";
import { planWithCheck, readPlan } from "../../verify/plan.ts";
import { holds } from "../../verify/planning/projects.ts";
import { statePath } from "../places.ts";
import { GIVEN_CHECK, type Seal, type Session } from "../session/state.ts";
import type { Project } from "./project.ts";

export const SETTINGS_FILE = ".oms.json";

/** A command that was given runs beside the project's own checks, so that naming an easy one hides nothing. */
export async function planFor({ root, files }: Project, verifyCommand: string): Promise<Plan> {
  const { top, inner } = await files.layout();
  const cwd = join(inner, ".").replace(/\/$/, "");
  const here = (run: string): string => commandLine({ run, cwd });
  const whole = await readPlan(top);
  const isConfigured = existsSync(join(top, SETTINGS_FILE));
  const part = inner && !isConfigured ? await readPlan(root) : null;
  const isInstalled = whole.setup !== null && partsOf(whole.setup).some(({ folder }) => holds(folder, cwd));
  const found = part?.checks.length
    ? {
        ...part,
        setup: isInstalled ? whole.setup : part.setup && isolated({ run: part.setup, cwd }),
        checks: part.checks.map((check) => ({ ...check, cwd: join(cwd, check.cwd ?? ".") })),
      }
    : whole;
  const written = readIfPresent(statePath(root, "verify.cmd"))
    ?.replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trim();
  const dotnet = found.checks.length === 0 && readdirSync(root).some((name) => /\.(csproj|sln)$/.test(name));
  const beside = (plan: Plan, name: string, command: string | undefined): Plan => {
    if (!command || plan.checks.some((check) => commandLine(check) === here(command))) return plan;
    const check = must(planWithCheck(plan, here(command)).checks.at(-1), "check");
    return { ...plan, checks: [...plan.checks, { ...check, name }] };
  };
  // oh-my-snow 0.4 left its last session's command in that file, so it replaces nothing, and the user's settings outrank it.
  const usual = (!(isConfigured && found.checks.length > 0) && written) || (dotnet ? "dotnet build" : "");
  return beside(beside(found, written ? "verify.cmd" : "build", usual), GIVEN_CHECK, verifyCommand);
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

/** Once the user has approved a change to `.oms.json`, its checks are the session's. The tests stay as they were sealed. */
export async function adoptSettings(project: Project, { sessionId, seal }: Session): Promise<void> {
  if (!seal) return;
  const plan = await planFor(project, "");
  const checks = [...plan.checks, ...seal.plan.checks.filter(({ name }) => name === GIVEN_CHECK)];
  project.changeSession((now) =>
    now.sessionId === sessionId ? [{ type: "sealed", seal: { ...seal, plan: { ...plan, checks } } }] : [],
  );
}

/** The checks that the project has gained since it was sealed, such as its first tests. They can only add to the gate. */
export async function gainedChecks(project: Project, { plan }: Seal): Promise<Plan> {
  const current = await planFor(project, "");
  const checks = current.checks.filter(
    (check) => !plan.checks.some((old) => old.name === check.name || commandLine(old) === commandLine(check)),
  );
  return { ...plan, setup: plan.setup ?? current.setup, checks };
}
