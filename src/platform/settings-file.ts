import { statSync } from "node:fs";
import { closest } from "fastest-levenshtein";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { messageOf, OmsError } from "./errors.ts";
import { readUnicode } from "./files.ts";

const MAX_BYTES = 1024 * 1024;

/** Reads a JSON file that a person wrote, and validates it. Null when there is no such file. */
export function readSettingsFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile() || stats.size > MAX_BYTES) {
    throw new OmsError(
      `${path} is not a file of at most 1 MiB.`,
      "Replace it with a JSON settings file, or remove it.",
    );
  }
  return validateSettings(path, parseLeniently(path, readText(path)), schema);
}

export function validateSettings<Schema extends z.ZodType>(
  path: string,
  value: unknown,
  schema: Schema,
): z.output<Schema> {
  for (const issue of schema.safeParse(value).error?.issues ?? []) mendChoice(value, issue);
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const mistakes = result.error.issues.slice(0, 10).map((issue) => `  ${explain(issue, schema)}`);
  throw new OmsError(`${path} has a mistake:\n${mistakes.join("\n")}`, "Correct the file, then try again.");
}

/** One of a fixed set of words means the same in any letter case. */
function mendChoice(settings: unknown, issue: z.core.$ZodIssue): void {
  const key = issue.path.at(-1);
  if (issue.code !== "invalid_value" || key === undefined) return;
  type Table = Record<PropertyKey, unknown>;
  const table = issue.path.slice(0, -1).reduce((outer: Table, step) => outer?.[step] as Table, settings as Table);
  const given = table?.[key];
  const meant = typeof given === "string" && issue.values.find((choice) => choice === given.trim().toLowerCase());
  if (meant) table[key] = meant;
}

function readText(path: string): string {
  try {
    return readUnicode(path);
  } catch (error) {
    throw new OmsError(`${path} cannot be read: ${messageOf(error)}`, "Make it readable, and save it as UTF-8.");
  }
}

function parseLeniently(path: string, text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value === undefined ? {} : value;
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const where = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new OmsError(
    `${path} is not valid JSON at ${where}: ${printParseErrorCode(first.error)}.`,
    "Correct that line. Comments and trailing commas are fine; keys and text need straight double quotes.",
  );
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType): string {
  if (issue.code !== "unrecognized_keys") return `${z.core.toDotPath(issue.path) || "the top level"}: ${issue.message}`;
  const valid = keysAt(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), issue.path);
  return issue.keys
    .map((key) => {
      const hint = valid.length > 0 ? ` The nearest valid key is "${closest(key, valid)}".` : "";
      return `${z.core.toDotPath([...issue.path, key])}: unknown key.${hint}`;
    })
    .join("\n  ");
}

function keysAt(node: unknown, path: readonly PropertyKey[]): string[] {
  if (typeof node !== "object" || node === null) return [];
  const { anyOf, oneOf, properties, items, additionalProperties } = node as z.core.JSONSchema.JSONSchema;
  const choices = anyOf ?? oneOf;
  if (choices) return choices.flatMap((choice) => keysAt(choice, path));
  const [step, ...rest] = path;
  if (step === undefined) return Object.keys(properties ?? {});
  return keysAt(typeof step === "number" ? items : (properties?.[String(step)] ?? additionalProperties), rest);
}
