import { join } from "node:path";
import { type Plan, planSchema } from "../campaign/verification.ts";
import { commandLine, isolated } from "../campaign/verification-text.ts";
import { sha256 } from "../platform/digest.ts";
import { OmsError } from "../platform/errors.ts";
import { leadsOutside } from "../platform/files.ts";
import { validateSettings } from "../platform/settings-file.ts";
import { oneLine } from "../platform/text.ts";
import { INCLUDE_FILE, ignoredIn, includedFiles } from "../workspace/included.ts";
import { isInstalled } from "./access/copies.ts";
import { trackedLinks } from "./access/own-files.ts";
import { kindOf } from "./planning/check-kind.ts";
import { filesIn } from "./planning/checkout.ts";
import { detect } from "./planning/detect.ts";
import type { Step, Steps } from "./planning/steps.ts";
import { checkSettings, command, DEFAULT_TIMEOUT_SECONDS, readSettings, SETTINGS_FILE } from "./settings.ts";

const COMMAND_CHARS = 120;

/** `.oms.json`, with what it leaves out detected from the checkout. .worktreeinclude adds files of `ignoredFrom`. */
export async function readPlan(checkout: string, ignoredFrom = checkout): Promise<Plan> {
  const leaving = [SETTINGS_FILE, INCLUDE_FILE].filter((name) => leadsOutside(checkout, join(checkout, name)));
  const link = leaving.length > 0 && (await trackedLinks(checkout)).find((path) => leaving.includes(path));
  if (link)
    throw new OmsError(`${link} is a committed link that leads out of the repository.`, "Commit the file itself.");
  const { plan } = explainPlan(checkout, await ignoredIn(checkout));
  return { ...plan, copy: [...plan.copy, ...(await includedFiles(checkout, ignoredFrom, isInstalled))] };
}

/** The plan, and where each of its steps came from. */
export function explainPlan(checkout: string, ignored: readonly string[] = []): { plan: Plan; steps: Steps } {
  const settings = readSettings(checkout);
  const given = settings.checks?.map(({ run, cwd = "." }) => ({ run, cwd, source: SETTINGS_FILE }));
  const steps = detect(filesIn(checkout, ignored), given);
  if (settings.setup !== undefined)
    steps.setup = settings.setup ? [{ run: settings.setup, cwd: ".", source: SETTINGS_FILE }] : [];
  const checks = settings.checks ?? steps.checks.map(({ source, ...found }) => checkSettings.parse(found));
  if (settings.checks) {
    steps.checks = checks.map((own) => ({
      name: own.name,
      run: own.run,
      cwd: own.cwd ?? ".",
      kind: kindOf(own),
      source: SETTINGS_FILE,
    }));
    steps.outsideCi = [];
  }
  const plan = {
    setup: steps.setup.map(isolated).join(" && ") || null,
    // What goes without saying is left out, so that a plan keeps its digest.
    checks: checks.map(({ timeout_seconds, cwd = ".", kind, ...rest }) => ({
      ...rest,
      timeoutSeconds: timeout_seconds,
      ...(cwd === "." ? {} : { cwd }),
      ...(kind && (settings.checks || kind !== kindOf(rest)) ? { kind } : {}),
      ...(steps.outsideCi?.includes(rest.name) && { isOutsideCi: true }),
    })),
    protected: settings.protected,
    format: settings.format,
    env: settings.env,
    copy: settings.copy.map((path) => join(path).replace(/\/$/, "")),
    forwardPorts: settings.forward_ports,
    ...(settings.pass_env.length > 0 && { passEnv: settings.pass_env }),
    ...(settings.read_home.length > 0 && { readHome: settings.read_home }),
    knownFailures: settings.known_failures,
    ...(settings.accept.length > 0 && { accept: settings.accept }),
    maxParallel: settings.max_parallel,
    ...(settings.proof && { proof: settings.proof }),
    ...(steps.leftOut.length > 0 && {
      notRun: steps.leftOut.map((step) => ({ step: shortCommand(step), reason: step.reason })),
    }),
    ...(settings.limits && { limits: settings.limits }),
  };
  return { plan, steps };
}

/** The plan with `run` as its check named "test". */
export function planWithCheck(plan: Plan, run: string): Plan {
  const test = {
    name: "test",
    run: validateSettings("The test command", run, command).trim(),
    timeoutSeconds: DEFAULT_TIMEOUT_SECONDS,
  };
  return { ...plan, checks: [...plan.checks.filter(({ name }) => name !== "test"), test] };
}

export function describePlan(plan: Plan): string[] {
  const list = (label: string, items: readonly (string | number)[]): string[] =>
    items.length > 0 ? [`${label}: ${items.join(", ")}`] : [];
  return [
    `Setup (has the network): ${plan.setup ?? "none"}`,
    ...plan.checks.map((check) => `Check ${check.name}: ${commandLine(check)} (at most ${check.timeoutSeconds} s)`),
    ...(plan.checks.length === 0 ? ["Checks: none found"] : []),
    ...list("Format", plan.format ? [plan.format] : []),
    ...list("Also sealed", plan.protected),
    ...list("Variables", Object.keys(plan.env)),
    ...list("Variables that checks get from your environment", plan.passEnv ?? []),
    ...list("Readable by checks, in your home folder", plan.readHome ?? []),
    ...list("Copied, never committed", plan.copy),
    ...list("Host ports that checks may reach", plan.forwardPorts),
    ...list("Known failures", plan.knownFailures),
    ...list("Findings that are accepted", plan.accept ?? []),
    ...list("Proof", plan.proof ? [plan.proof] : []),
    ...list(
      "Limits",
      Object.entries(plan.limits ?? {}).map((limit) => limit.join(" ")),
    ),
  ].map((line) => oneLine(line, 1000));
}

const shortCommand = (step: Step): string => oneLine(commandLine(step), COMMAND_CHARS);

/** For `oms doctor`: the source of each step, and why others were left out. */
export function describeSources({ setup, checks, leftOut }: Steps): string[] {
  const steps = [...setup.map((step) => ({ ...step, name: "setup" })), ...checks];
  const namesFrom = (source: string): string[] =>
    steps.filter((step) => step.source === source).map(({ name }) => name);
  return [
    ...[...new Set(steps.map(({ source }) => source))].map(
      (source) => `From ${source}: ${[...new Set(namesFrom(source))].join(", ")}`,
    ),
    ...leftOut.map((step) => `Left out, since it ${step.reason}: ${shortCommand(step)} (${step.source})`),
  ].map((line) => oneLine(line, 1000));
}

/** What is left out changes no run, so it is no part of the digest. */
export function planDigest({ notRun, ...plan }: Plan): string {
  return sha256(JSON.stringify(planSchema.parse(plan)));
}
