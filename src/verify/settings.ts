// What a repository may say in `.oms.json`.
import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { ACCEPTABLE_KINDS, checkKindSchema, PROOF_MODES } from "../campaign/verification.ts";
import { messageOf } from "../platform/errors.ts";
import { readSettingsFile } from "../platform/settings-file.ts";

export const SETTINGS_FILE = ".oms.json";
export const DEFAULT_TIMEOUT_SECONDS = 600;
const DEFAULT_MAX_PARALLEL = 3;

const text = (maxChars: number): z.ZodString =>
  z
    .string()
    .max(maxChars)
    .regex(/^[^\0]*$/, "must hold no NUL character");
export const command = text(10_000).regex(/\S/, "must be a command");
const innerPath = text(1000)
  .min(1)
  .refine(
    (path) =>
      !isAbsolute(path) && !path.split("/").some((part) => part === ".." || part === ".git") && !/^[./]*$/.test(path),
    "must be a path inside the repository",
  );

export const checkSettings = z.strictObject({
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
    .array(checkSettings)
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
    .describe("Ports on this machine's loopback that set-up and checks may reach."),
  known_failures: z
    .array(text(2000).min(1))
    .max(10_000)
    .default([])
    .describe("Failures that you waive: a check's name, or that name, a colon and a test's name."),
  accept: z
    .array(z.enum(ACCEPTABLE_KINDS))
    .max(100)
    .default([])
    .describe("Kinds of finding that are notes in this repository, and no question."),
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

export function readSettings(checkout: string): z.infer<typeof settingsSchema> {
  return readSettingsFile(join(checkout, SETTINGS_FILE), settingsSchema) ?? settingsSchema.parse({});
}

export function mistakeInSettings(checkout: string): string | null {
  try {
    readSettings(checkout);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}
