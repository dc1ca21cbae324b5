import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { checkKindSchema, type Plan, PROOF_MODES, planSchema } from "../campaign/verification.ts";
import { commandLine, isolated } from "../campaign/verification-text.ts";
import { sha256 } from "../platform/digest.ts";
import { readSettingsFile, validateSettings } from "../platform/settings-file.ts";
import { oneLine } from "../platform/text.ts";
import { includedFiles } from "../workspace/included.ts";
import { kindOf } from "./check-kind.ts";
import { isInstalled } from "./copies.ts";
import { detect } from "./detect.ts";
import { filesIn } from "./planning/checkout.ts";
import type { Step, Steps } from "./planning/steps.ts";

const SOURCE = ".oms.json";
const DEFAULT_TIMEOUT_SECONDS = 600;
const DEFAULT_MAX_PARALLEL = 3;
const COMMAND_CHARS = 120;

const text = (maxChars: number): z.ZodString =>
  z
    .string()
    .max(maxChars)
    .regex(/^[^\0]*$/, "must hold no NUL character");
const command = text(10_000).regex(/\S/, "must be a command");
const innerPath = text(1000)
  .min(1)
  .refine(
    (path) =>
      !isAbsolute(path) && !path.split("/").some((part) => part === ".." || part === ".git") && !/^[./]*$/.test(path),
    "must be a path inside the repository",
  );

const check = z.strictObject({
  name: z
    .string()
    .regex(/^(?!.*: )[^\p{Cc}]{1,60}$/u, 'must be 1 to 60 characters on one line, without ": "')
    .describe("The check's name, which no other has."),
  run: command.describe("A Bash command that exits with 0 when the check passes."),
  cwd: z
    .union([z.string().regex(/^\.\/?$/), innerPath], "must be a folder inside the repository")
    .transform((path) => join(path).replace(/\/$/, ""))
    .optional()
    .describe("The folder in which it runs, from the root."),
  kind: checkKindSchema.optional().describe("Guessed from the name when left out."),
  covers: z
    .array(innerPath)
    .max(100)
    .optional()
    .describe("Globs of code that this check tests, beside what OMS can see."),
  timeout_seconds: z
    .number()
    .positive()
    .max(86_400)
    .default(DEFAULT_TIMEOUT_SECONDS)
    .describe("The check is ended, and fails, after this long."),
});

/** config/oms.schema.json is made from this. */
export const settingsSchema = z.strictObject({
  $schema: z.string().optional().describe("For your editor. OMS ignores it."),
  setup: command
    .nullable()
    .optional()
    .describe("Installs dependencies, with the network. Null for none. Detected when left out."),
  checks: z
    .array(check)
    .max(50)
    .refine((checks) => new Set(checks.map(({ name }) => name)).size === checks.length, "each check needs its own name")
    .optional()
    .describe("They run in order, with no network. Detected when left out."),
  protected: z
    .array(innerPath.regex(/^[^!]/, "cannot exclude: a glob only adds to the sealed files"))
    .max(1000)
    .default([])
    .describe("Globs or folders to seal like tests."),
  format: command.nullable().default(null).describe("Runs on each candidate before it is committed."),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w{0,199}$/, "must be a variable's name"), text(32_000))
    .refine((env) => Object.keys(env).length <= 200, "must have at most 200 variables")
    .default({})
    .describe("Variables for set-up, checks and workers. They are journaled, so name secrets in pass_env."),
  copy: z
    .array(innerPath)
    .max(100)
    .default([])
    .describe("Ignored files that checks and workers get. They are never committed."),
  pass_env: z
    .array(z.string().regex(/^[A-Za-z_]\w{0,199}$/, "must be a variable's name"))
    .max(200)
    .default([])
    .describe("Variables that checks get from your environment."),
  read_home: z
    .array(
      text(1000)
        .transform((path) => join(path.replace(/^~(\/|$)/, "")).replace(/\/$/, ""))
        .refine(
          (path) => !/^(\/|\.?$|\.\.(\/|$))/.test(path),
          "must be a path inside your home folder, such as .cache/Cypress",
        ),
    )
    .max(32)
    .default([])
    .describe("Paths in your home folder that checks may read."),
  forward_ports: z
    .array(z.int().min(1024, "must be 1024 or more, since a check has no privileges").max(65_535))
    .max(32)
    .default([])
    .describe("Ports on this machine's loopback that checks may reach."),
  known_failures: z
    .array(text(2000).min(1))
    .max(10_000)
    .default([])
    .describe("Failures that you waive: a check's name, or that name, a colon and a test's name."),
  max_parallel: z
    .int()
    .min(1)
    .max(32)
    .default(DEFAULT_MAX_PARALLEL)
    .describe("How many tickets are worked on at once."),
  proof: z
    .enum(PROOF_MODES)
    .optional()
    .describe("Whether a change of behaviour needs a test that goes from red to green. The default is gate."),
  limits: z
    .strictObject({
      memory_mb: z.int().min(1),
      processes: z.int().min(1),
      disk_mb: z.int().min(1),
      file_mb: z.int().min(1).max(100, "must be at most 100, since GitHub refuses a larger file. Use Git LFS"),
    })
    .partial()
    .optional()
    .describe("The most that a check or a worker may use."),
});

/** `.oms.json`, with what it leaves out detected from the checkout. .worktreeinclude adds files of `ignoredFrom`. */
export async function readPlan(checkout: string, ignoredFrom = checkout): Promise<Plan> {
  const { plan } = explainPlan(checkout);
  return { ...plan, copy: [...plan.copy, ...(await includedFiles(checkout, ignoredFrom, isInstalled))] };
}

/** The plan, and where each of its steps came from. */
export function explainPlan(checkout: string): { plan: Plan; steps: Steps } {
  const settings = readSettingsFile(join(checkout, SOURCE), settingsSchema) ?? settingsSchema.parse({});
  const isWhole = settings.checks && settings.setup !== undefined;
  const steps: Steps = isWhole ? { setup: [], checks: [], leftOut: [] } : detect(filesIn(checkout));
  if (settings.setup !== undefined)
    steps.setup = settings.setup ? [{ run: settings.setup, cwd: ".", source: SOURCE }] : [];
  const checks = settings.checks ?? steps.checks.map(({ source, ...found }) => check.parse(found));
  if (settings.checks) {
    steps.checks = checks.map((own) => ({
      name: own.name,
      run: own.run,
      cwd: own.cwd ?? ".",
      kind: kindOf(own),
      source: SOURCE,
    }));
    steps.leftOut = [];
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
    maxParallel: settings.max_parallel,
    ...(settings.proof && { proof: settings.proof }),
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
    ...list("Proof", plan.proof ? [plan.proof] : []),
    ...list(
      "Limits",
      Object.entries(plan.limits ?? {}).map((limit) => limit.join(" ")),
    ),
  ].map((line) => oneLine(line, 1000));
}

/** A workflow's variables can fill the line, and it is the command that tells the steps apart. */
function shortCommand(step: Step): string {
  const isLong = commandLine(step).length > COMMAND_CHARS;
  const run = isLong ? step.run.replace(/^(\w+=('[^']*'|"[^"]*"|[^\s'"])* )+/, "… ") : step.run;
  return oneLine(commandLine({ ...step, run }), COMMAND_CHARS);
}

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

export function planDigest(plan: Plan): string {
  return sha256(JSON.stringify(planSchema.parse(plan)));
}
