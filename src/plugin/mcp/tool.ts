import { z } from "zod";
import { OmsError } from "../../platform/errors.ts";
import { parseJson } from "../../platform/text.ts";
import { describeNext, paragraphs } from "../guide.ts";
import type { Project } from "../project/project.ts";
import { fieldsOf, textOf } from "../shapes.ts";

export interface Tool {
  schema: z.ZodObject;
  call(project: Project, input: unknown): Promise<string> | string;
}

/** Arguments that hold JSON as text. Models and hosts often send the value itself. */
const JSON_TEXT = ["scorecard", "data", "patterns"];

export function tool<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (project: Project, args: z.output<z.ZodObject<Shape>>) => Promise<string> | string,
): Tool {
  const schema = z.object(shape);
  return {
    schema,
    call(project, input) {
      const given = Object.entries(fieldsOf(input))
        .filter(([, value]) => value !== null)
        .map(([key, value]) => [key, normalised(key, value)]);
      return run(project, checked(schema, Object.fromEntries(given), "The arguments"));
    },
  };
}

/** Ends the reply of a call that moves the session with its next step. */
export function withNext(project: Project, ...parts: Parameters<typeof paragraphs>): string {
  const session = project.changeSession(({ untold }) => (untold ? [{ type: "news-kept", text: null }] : []));
  return paragraphs(...parts, describeNext(project.host, session));
}

function normalised(key: string, value: unknown): unknown {
  if (JSON_TEXT.includes(key) && typeof value === "object") return JSON.stringify(value);
  // The lead copies the verdict as the reviewer wrote it.
  const verdict = key === "verdict" && /^[\W_]*(?:verdict[\W_]*)?(approv|reject)(?:ed?)?[^\w?]*$/i.exec(textOf(value));
  return verdict ? `${verdict[1]?.toLowerCase()}ed` : value;
}

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new OmsError(
    `${what} cannot be used:\n${z.prettifyError(result.error).slice(0, 2000)}`,
    "Correct that, and call again.",
  );
}

/** For an argument that only some of a tool's actions need. */
export function needed<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new OmsError(`This action needs ${name}.`, "Call again with it.");
  return value;
}

export function parsed(text: string, name: string): unknown {
  const value = parseJson(text);
  if (value === undefined) throw new OmsError(`${name} is not valid JSON.`, "Correct it, and call again.");
  return value;
}

export const words = (maxChars: number): z.ZodString => z.string().trim().min(1).max(maxChars);
