import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { checkKindSchema, type Plan, PROOF_MODES, planSchema } from "../campaign/verification.ts";
import { sha256 } from "../platform/digest.ts";
import { readSettingsFile, validateSettings } from "../platform/settings-file.ts";
import { oneLine } from "../platform/text.ts";
import { detect, filesIn } from "./detect.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;
const DEFAULT_MAX_PARALLEL = 3;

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
  name: z.string().regex(/^(?!.*: )[^\p{Cc}]{1,60}$/u, 'must be 1 to 60 characters on one line, without ": "'),
  run: command,
  kind: checkKindSchema.optional(),
  covers: z.array(innerPath).max(100).optional(),
  timeout_seconds: z.number().positive().max(86_400).default(DEFAULT_TIMEOUT_SECONDS),
});

const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  setup: command.nullable().optional(),
  checks: z
    .array(check)
    .max(50)
    .refine((checks) => new Set(checks.map(({ name }) => name)).size === checks.length, "each check needs its own name")
    .optional(),
  protected: z
    .array(innerPath.regex(/^[^!]/, "cannot exclude: a glob only adds to the sealed files"))
    .max(1000)
    .default([]),
  format: command.nullable().default(null),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w{0,199}$/, "must be a variable's name"), text(32_000))
    .refine((env) => Object.keys(env).length <= 200, "must have at most 200 variables")
    .default({}),
  copy: z.array(innerPath).max(100).default([]),
  forward_ports: z
    .array(z.int().min(1024, "must be 1024 or more, since a check has no privileges").max(65_535))
    .max(32)
    .default([]),
  known_failures: z.array(text(2000).min(1)).max(10_000).default([]),
  max_parallel: z.int().min(1).max(32).default(DEFAULT_MAX_PARALLEL),
  proof: z.enum(PROOF_MODES).optional(),
});

/** `.oms.json`, with what it leaves out detected from the checkout. */
export async function readPlan(checkout: string): Promise<Plan> {
  const settings = readSettingsFile(join(checkout, ".oms.json"), settingsSchema) ?? settingsSchema.parse({});
  const detected = detect(filesIn(checkout));
  const checks = settings.checks ?? detected.checks.map((found) => check.parse(found));
  return {
    setup: settings.setup === undefined ? detected.setup : settings.setup,
    checks: checks.map(({ timeout_seconds, ...rest }) => ({ ...rest, timeoutSeconds: timeout_seconds })),
    protected: settings.protected,
    format: settings.format,
    env: settings.env,
    copy: settings.copy.map((path) => join(path).replace(/\/$/, "")),
    forwardPorts: settings.forward_ports,
    knownFailures: settings.known_failures,
    maxParallel: settings.max_parallel,
    ...(settings.proof && { proof: settings.proof }),
  };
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
    ...plan.checks.map(({ name, run, timeoutSeconds }) => `Check ${name}: ${run} (at most ${timeoutSeconds} s)`),
    ...(plan.checks.length === 0 ? ["Checks: none found"] : []),
    ...list("Format", plan.format ? [plan.format] : []),
    ...list("Also sealed", plan.protected),
    ...list("Variables", Object.keys(plan.env)),
    ...list("Copied, never committed", plan.copy),
    ...list("Host ports that checks may reach", plan.forwardPorts),
    ...list("Known failures", plan.knownFailures),
    ...list("Proof", plan.proof ? [plan.proof] : []),
  ].map((line) => oneLine(line, 1000));
}

export function planDigest(plan: Plan): string {
  return sha256(JSON.stringify(planSchema.parse(plan)));
}
