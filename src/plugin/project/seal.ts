// Which checks a session must pass, and against which files' tests.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { commandLine, isolated } from "../../campaign/verification-text.ts";
import { sha256 } from "../../platform/digest.ts";
import { must } from "../../platform/errors.ts";
import { readIfPresent, readUnicode } from "../../platform/files.ts";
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
  const seal = { ...known, tree: base, commit: await files.commit(base, null), plan, settings: session.seal?.settings };
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "sealed", seal }] : []));
  return seal;
}

/** Empty when there is none. */
export async function readSettings({ files }: Project): Promise<string> {
  const path = join((await files.layout()).top, SETTINGS_FILE);
  return existsSync(path) ? readUnicode(path).replaceAll("\r\n", "\n").trim() : "";
}

export interface SettingsChange {
  digest: string;
  /** The lines that went and came. */
  diff: string;
}

/** How `.oms.json` differs from the one that was sealed. It is read from the folder, since Git may ignore it. */
export async function settingsChange(project: Project, seal: Seal): Promise<SettingsChange | null> {
  const { git } = await project.files.layout();
  const sealed = seal.settings ?? (await git.optional(["cat-file", "blob", `${seal.tree}:${SETTINGS_FILE}`])) ?? "";
  const text = await readSettings(project);
  const [before = [], after = []] = [sealed, text].map((each) => each.trim().split(/\r?\n/).filter(Boolean));
  if (before.join("\n") === after.join("\n")) return null;
  // A file with a mistake is refused before the user is asked about it.
  await planFor(project, "");
  // Lines may only have moved, so all from the first difference to the last is shown.
  while (before.length > 0 && before[0] === after[0]) for (const lines of [before, after]) lines.shift();
  while (before.length > 0 && before.at(-1) === after.at(-1)) for (const lines of [before, after]) lines.pop();
  const diff = [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)].join("\n");
  return { digest: sha256(text), diff };
}

/** Makes the plan of an approved `.oms.json` the session's, unless it has changed again. The tests stay as sealed. */
export async function adoptSettings(project: Project, { sessionId, seal }: Session, digest: string): Promise<void> {
  const settings = await readSettings(project);
  if (!seal || sha256(settings) !== digest) return;
  const plan = await planFor(project, "");
  const checks = [...plan.checks, ...seal.plan.checks.filter(({ name }) => name === GIVEN_CHECK)];
  project.changeSession((now) =>
    now.sessionId === sessionId ? [{ type: "sealed", seal: { ...seal, plan: { ...plan, checks }, settings } }] : [],
  );
}

/** Where the change under review starts: before any work that was uncommitted when the session began. */
export async function reviewBase({ files }: Project, { committed, tree }: Seal): Promise<string> {
  return committed && (await files.has(committed)) ? committed : tree;
}

/** The checks that the project has gained since it was sealed, such as its first tests. They can only add to the gate. */
export async function gainedChecks(project: Project, { plan }: Seal): Promise<Plan> {
  const current = await planFor(project, "");
  const checks = current.checks.filter(
    (check) => !plan.checks.some((old) => old.name === check.name || commandLine(old) === commandLine(check)),
  );
  return { ...plan, setup: plan.setup ?? current.setup, checks };
}
