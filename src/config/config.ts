// The operator's own settings, in ~/.oms/config/oms-config.json. What the file leaves out is as shipped.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import shipped from "../../config/oms-config.json" with { type: "json" };
import { OmsError } from "../platform/errors.ts";
import { writeAtomic } from "../platform/files.ts";
import { omsHome, packagePath } from "../platform/package.ts";
import { readSettingsFile, validateSettings } from "../platform/settings-file.ts";

export type RoleName = keyof typeof shipped.roles;
const ROLE_NAMES = Object.keys(shipped.roles) as RoleName[];

export interface Model {
  id: string;
  effort: string | null;
}

const positive = (max: number) => z.number().positive().max(max);
const domain = z
  .string()
  .regex(/^(\*\.)?[a-z0-9]([a-z0-9.-]{0,250}[a-z0-9])?$/i, "expected a host name such as example.com");

const fileSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(shipped.version).default(shipped.version),
  deadline_hours: positive(24 * 30).default(shipped.deadline_hours),
  poll_seconds: positive(86_400).default(shipped.poll_seconds),
  watchdog_minutes: positive(1440).default(shipped.watchdog_minutes),
  stall_minutes: positive(1440).default(shipped.stall_minutes),
  idle_seconds: positive(86_400).default(shipped.idle_seconds),
  retry_seconds: z.array(z.number().min(0).max(86_400)).max(20).default(shipped.retry_seconds),
  token_budget: z.int().positive().nullable().default(shipped.token_budget),
  notify_command: z.string().min(1).max(4000).nullable().default(shipped.notify_command),
  conductor_turns: z.enum(["when_needed", "every_wake"]).prefault(shipped.conductor_turns as "when_needed"),
  claude_only: z.boolean().default(shipped.claude_only),
  personal_instructions: z.boolean().default(shipped.personal_instructions),
  allowed_domains: z.array(domain).max(200).default(shipped.allowed_domains),
  github: z
    .strictObject({
      push_without_asking: z.boolean().default(shipped.github.push_without_asking),
      shared_queue: z.boolean().default(shipped.github.shared_queue),
      checks_wait_minutes: z.number().min(0).max(1440).default(shipped.github.checks_wait_minutes),
    })
    .prefault({}),
  credit_billed_allowed: z.literal(false, "must be false: OMS never spends credits").default(false),
  models: z.record(z.string(), z.unknown()).default({}),
  roles: z.record(z.string(), z.unknown()).default({}),
});

export type Config = Omit<z.output<typeof fileSchema>, "models" | "roles"> & {
  models: Record<RoleName, Model>;
  warnings: string[];
};

export function isShippedModel(id: string): boolean {
  return Object.values(shipped.models).some((model) => model.id === id);
}

/** The ids of the models that an engine's roles use. */
export function modelsOf({ models }: Config, engine: string): string[] {
  return [
    ...new Set(ROLE_NAMES.filter((role) => shipped.roles[role].engine === engine).map((role) => models[role].id)),
  ];
}

export function configPath(): string {
  return join(omsHome(), "config", "oms-config.json");
}

export function writeConfigIfMissing(): void {
  if (!existsSync(configPath())) writeAtomic(configPath(), readFileSync(packagePath("config", "oms-config.json")));
}

export function loadConfig(path = configPath()): Config {
  return resolve(path, readSettingsFile(path, fileSchema) ?? fileSchema.parse({}));
}

export function defaultConfig(): Config {
  return resolve(configPath(), fileSchema.parse({}));
}

function resolve(path: string, file: z.output<typeof fileSchema>): Config {
  const models: Record<string, unknown> = { ...shipped.models, ...file.models };
  const used = new Set(Object.keys(shipped.models));
  const roster = ROLE_NAMES.map((role): [RoleName, Model] => {
    const key = modelKey(path, role, file.roles[role] ?? {}, Object.keys(models));
    used.add(key);
    return [role, readModel(path, key, models[key], shipped.roles[role].engine)];
  });
  const warnings = [
    ...Object.keys(file.roles)
      .filter((role) => !Object.hasOwn(shipped.roles, role))
      .map((role) => `roles.${role} is kept, but never runs. The nearest role is ${closest(role, ROLE_NAMES)}.`),
    ...Object.keys(file.models)
      .filter((key) => !used.has(key))
      .map((key) => `models.${key} is kept, but no role uses it.`),
  ];
  const { roles: _, ...settings } = file;
  return { ...settings, models: Object.fromEntries(roster) as Record<RoleName, Model>, warnings };
}

/** Only a role's model is the operator's choice. Its other keys state what OMS does, and must say so. */
function modelKey(path: string, role: RoleName, value: unknown, known: string[]): string {
  const fixed = Object.entries(shipped.roles[role]).map(([key, only]) => [key, z.literal(only).optional()]);
  const entry = z.strictObject({ ...Object.fromEntries(fixed), model_id: z.string().optional() });
  const { roles } = validateSettings(
    path,
    { roles: { [role]: value } },
    z.object({ roles: z.record(z.string(), entry) }),
  );
  const key = String(roles[role]?.model_id ?? shipped.roles[role].model_id).replace(/^models\./, "");
  if (known.includes(key)) return key;
  throw new OmsError(
    `${path} has a mistake:\n  roles["${role}"].model_id: there is no model "${key}".`,
    `The nearest is "models.${closest(key, known)}". Name that, or add yours under "models".`,
  );
}

function readModel(path: string, key: string, value: unknown, engine: string): Model {
  const effort = z.enum(["low", "medium", "high", "xhigh", "max", "ultra"]);
  const entry = z.strictObject({
    engine: z.literal(engine, `must be "${engine}", because a role of that engine uses this model`),
    id: z.string().regex(/^\w[\w.:/[\]-]{0,99}$/, "expected a model's name, such as sonnet or gpt-5.6-sol"),
    reasoning_effort: (engine === "codex" ? effort : z.never("only a Codex model has this")).optional(),
  });
  const { models } = validateSettings(
    path,
    { models: { [key]: value } },
    z.object({ models: z.record(z.string(), entry) }),
  );
  const [model] = Object.values(models) as [z.output<typeof entry>];
  return { id: model.id, effort: model.reasoning_effort ?? null };
}
